// Draw a chart from components/saved_charts.py as one picture: title, subtitle, figure, legend and note.
// Text is wrapped here, because only the browser can measure it in the font that it is drawn in.
(() => {
  const INK = "#1b2330", MUTED = "#5b6678";
  // In pixels: the picture's margin, a legend's mark with the gap after it, and the gap between its columns.
  const MARGIN = 4, MARK = 19, GUTTER = 12;
  const LEAST_FIGURE = 60, PIXELS_PER_INCH = 96;
  const TITLE = { size: 13, weight: "bold", fill: INK };
  const SUBTITLE = { size: 11, weight: "normal", fill: MUTED };
  const ENTRY = { size: 11, weight: "normal", fill: INK };
  const NOTE = { size: 10, weight: "normal", fill: MUTED };
  const LINE = { x1: 0, x2: 14, y1: 0, y2: 0, "stroke-width": 1.5 };
  const MARKS = {
    square: (fill) => element("rect", { x: 2, y: -5, width: 10, height: 10, fill }),
    dot: (fill) => element("circle", { cx: 7, r: 4.5, fill }),
    ring: (stroke) => element("circle", { cx: 7, r: 3.5, fill: "white", stroke, "stroke-width": 1.5 }),
    tick: (stroke) => element("line", { x1: 7, x2: 7, y1: -6, y2: 6, stroke, "stroke-width": 2.5 }),
    line: (stroke) => element("line", { ...LINE, stroke }),
    dotted: (stroke) => element("line", { ...LINE, stroke, "stroke-dasharray": "2 2" }),
  };

  function element(name, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) {
      // Drawing programs do not read rgba(), so its opacity gets an attribute of its own.
      const [, rgb, opacity] = String(value).match(/^rgba\((.*),\s*([\d.]+)\)$/) ?? [];
      made.setAttribute(key, rgb ? `rgb(${rgb})` : value);
      if (rgb) made.setAttribute(`${key}-opacity`, opacity);
    }
    made.append(...children);
    return made;
  }

  const moved = (x, y, ...children) => element("g", { transform: `translate(${x} ${y})` }, ...children);

  // Each part of the picture is a block: { node, height }.
  class Typesetter {
    constructor(family) {
      this.family = family;
      this.context = document.createElement("canvas").getContext("2d");
    }

    // Other programs space letters slightly differently, so allow a little more.
    measure(words, style) {
      this.context.font = `${style.weight} ${10 * style.size}px ${this.family}`;
      return 0.103 * this.context.measureText(words).width;
    }

    lines(words, style, width) {
      const fits = (text) => this.measure(text.trimEnd(), style) <= width;
      const pieces = (words.match(/\S+\s*/g) ?? []).flatMap((word) => (fits(word) ? [word] : [...word]));
      const lines = [];
      for (const piece of pieces) {
        if (lines.length && fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
        else lines.push(piece);
      }
      return lines.map((line) => line.trimEnd());
    }

    paragraph(words, style, width) {
      const { size, weight, fill } = style, pitch = Math.round(1.25 * size);
      const lines = this.lines(words, style, width).map((line, i) => element("text", { y: size + i * pitch }, line));
      const font = { "font-family": this.family, "font-size": size, "font-weight": weight, fill };
      return { node: element("g", font, ...lines), height: lines.length * pitch };
    }

    // Entries run down columns. As many columns are used as leave most entries on one line.
    legend(entries, width) {
      const widths = entries.map((entry) => this.measure(entry.label, ENTRY) + MARK + GUTTER).sort((a, b) => a - b);
      const fitting = Math.floor((width + GUTTER) / widths[Math.floor(0.75 * widths.length)]);
      const rows = Math.ceil(entries.length / Math.max(fitting, 1));
      const pitch = Math.min((width + GUTTER) / Math.ceil(entries.length / rows), Math.ceil(widths.at(-1)) + 6);
      const columns = [];
      entries.forEach(({ label, color, mark }, i) => {
        const { node, height } = this.paragraph(label, ENTRY, pitch - MARK - GUTTER);
        const entry = element("g", {}, moved(0, 7, MARKS[mark](color)), moved(MARK, 0, node));
        (columns[Math.floor(i / rows)] ??= []).push({ node: entry, height: height + 2 });
      });
      const stacks = columns.map((blocks) => stack(blocks, 0));
      return {
        node: element("g", {}, ...stacks.map(({ node }, i) => moved(i * pitch, 0, node))),
        height: Math.max(0, ...stacks.map((it) => it.height)),
      };
    }
  }

  function stack(blocks, gap) {
    const node = element("g", {});
    let height = 0;
    for (const block of blocks.filter((it) => it.height)) {
      height += height ? gap : 0;
      node.append(moved(0, height, block.node));
      height += block.height;
    }
    return { node, height };
  }

  // Return the picture as an <svg>. Without a `height`, the figure has the height that suits it.
  async function draw(chart, height) {
    const { data, layout } = chart, width = layout.width, room = width - 2 * MARGIN;
    const type = new Typesetter(layout.font.family);
    const head = stack([type.paragraph(chart.title, TITLE, room), type.paragraph(chart.subtitle, SUBTITLE, room)], 2);
    const heading = type.paragraph(chart.legend_title, { ...ENTRY, weight: "bold" }, room);
    const foot = stack([heading, type.legend(chart.legend, room), type.paragraph(chart.note, NOTE, room)], 3);
    const top = MARGIN + head.height + 8, around = top + 4 + foot.height + MARGIN;
    height ||= around + layout.height;
    if (height < around + Math.min(LEAST_FIGURE, layout.height)) {
      throw new Error(`The title and legend need more room. Give a height of at least ${around + LEAST_FIGURE} pixels.`);
    }
    const options = { format: "svg", width, height: height - around, imageDataOnly: true };
    const figure = new DOMParser().parseFromString(await Plotly.toImage({ data, layout }, options), "image/svg+xml");
    // Programs disagree on the size of a pixel, but not of a point.
    const points = (pixels) => `${(72 * pixels) / PIXELS_PER_INCH}pt`;
    return element(
      "svg",
      { width: points(width), height: points(height), viewBox: `0 0 ${width} ${height}` },
      element("title", {}, `${chart.title}. ${chart.subtitle}`),
      element("rect", { width, height, fill: "white" }),
      moved(0, top, ...figure.documentElement.childNodes),
      moved(MARGIN, MARGIN, head.node),
      moved(MARGIN, height - MARGIN - foot.height, foot.node),
    );
  }

  const asSvg = (picture) => new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });

  // Large pictures get 300 dpi, because browsers limit the size of a canvas.
  async function asPng(picture) {
    const [width, height] = picture.getAttribute("viewBox").split(" ").slice(2).map(Number);
    const dpi = width * height <= 400_000 ? 600 : 300;
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [width, height].map((side) => Math.round((side * dpi) / PIXELS_PER_INCH));
    const copy = picture.cloneNode(true), image = new Image();
    for (const side of ["width", "height"]) copy.setAttribute(side, canvas[side]);
    image.src = `data:image/svg+xml,${encodeURIComponent(await asSvg(copy).text())}`;
    await image.decode();
    const context = canvas.getContext("2d");
    context.fillStyle = "white";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0);
    const png = await new Promise((done) => canvas.toBlob(done));
    if (!png) throw new Error("The browser cannot make a PNG of this size. Choose a smaller size, or SVG.");
    // The resolution goes after the signature and the header, which have 33 bytes.
    return new Blob([png.slice(0, 33), resolutionChunk(dpi), png.slice(33)], { type: "image/png" });
  }

  // PNG's pHYs chunk, from which a journal's checks read the resolution.
  function resolutionChunk(dpi) {
    const bytes = new Uint8Array(21), view = new DataView(bytes.buffer);
    view.setUint32(0, 9);
    bytes.set(new TextEncoder().encode("pHYs"), 4);
    for (const at of [8, 12]) view.setUint32(at, Math.ceil(dpi / 0.0254));
    bytes[16] = 1;
    let crc = ~0;
    for (const byte of bytes.subarray(4, 17)) {
      crc ^= byte;
      for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    view.setUint32(17, ~crc);
    return bytes;
  }

  alto.picture = { draw, svg: asSvg, png: asPng };
})();
