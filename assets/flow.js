// Finishes a flow from `painted_flow` in figures/sankey.py, of which Plotly draws only the blocks.
// This script draws the ribbons and the chosen model, so a click never waits for Plotly, and it
// finds what lies under the pointer, because Plotly knows only the distance to a point.

alto.addSvg = (parent, tag, attributes) => {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
};

(() => {
  // How near, in pixels, the pointer must come to a block or to a thin ribbon.
  const REACH = 3;
  // Where ribbons cross, the thickest is chosen. A line of descent counts this many times over.
  const MAIN_COUNTS = 4;
  const states = new WeakMap();
  const plain = (markup) => new DOMParser().parseFromString(markup, "text/html").body.textContent;

  // The chart's blocks and ribbons, in pixels, with the chosen model's column open.
  function measure(chart, { column }) {
    const [toX, toY] = alto.internals.axes(chart).map((axis) => (value) => axis.offset + axis.toPixels(value));
    const { x, y, base, width, meta, marker } = chart.data[0];
    const opened = (at) => at + (at > column ? meta.gap : 0);
    const blocks = x.map((at, i) => ({
      x0: toX(opened(at) - width / 2),
      x1: toX(opened(at + 0.5) - 0.5 + width / 2),
      y0: toY(base[i]),
      y1: toY(base[i] + y[i]),
      color: marker.color[i],
      path: meta.paths[i],
    }));
    const { source, target, main, left, right, thickness } = meta.ribbons;
    const ribbons = source.map((from, index) => ({
      index,
      from,
      to: target[index],
      main: main[index],
      x0: blocks[from].x1,
      x1: blocks[target[index]].x0,
      y0: toY(left[index]),
      y1: toY(right[index]),
      height: toY(thickness[index]) - toY(0),
    }));
    return { toX, toY, opened, blocks, ribbons, blockWidth: toX(width) - toX(0) };
  }

  function outline({ x0, x1, y0, y1, height }) {
    const [a, b] = [(2 * x0 + x1) / 3, (x0 + 2 * x1) / 3];
    const [low0, low1] = [y0 + height, y1 + height];
    return `M${x0},${y0}C${a},${y0} ${b},${y1} ${x1},${y1}V${low1}C${b},${low1} ${a},${low0} ${x0},${low0}Z`;
  }

  function draw(chart) {
    const { internals, addSvg } = alto;
    const state = states.get(chart);
    const { meta, x } = chart.data?.[0] ?? {};
    if (!meta?.ribbons || !internals.axes(chart)) return;
    const { column, shapes, annotations, lit, dimmed } = state.emphasis;
    const { toX, toY, opened, blocks, ribbons, blockWidth } = (state.marks = measure(chart, state.emphasis));
    const brightness = (path) => (lit === null || lit === path ? 1 : dimmed);
    for (const old of chart.querySelectorAll(".emphasis")) old.remove();
    const [below, above] = internals.layers(chart).map((layer) => addSvg(layer, "g", { class: "emphasis" }));

    for (const { x0, x1, y0, y1, layer, fillcolor, line, name } of shapes) {
      const box = { x: toX(x0), y: toY(y0), width: toX(x1) - toX(x0), height: toY(y1) - toY(y0) };
      const look = { fill: fillcolor, stroke: line.color ?? "none", "stroke-width": line.width, rx: 2 };
      const rect = addSvg(layer === "below" ? below : above, "rect", { ...box, ...look });
      if (name) rect.dataset.topic = name;
    }

    // As in `ribbon_shapes`, ribbons that look alike share one SVG path.
    const groups = new Map([["", { fill: meta.crossTalk, opacity: brightness(0), d: "" }]]);
    for (const ribbon of ribbons) {
      const { color, path } = blocks[ribbon.to];
      const opacity = meta.opacity * brightness(path);
      const key = ribbon.main ? color + opacity : "";
      if (!groups.has(key)) groups.set(key, { fill: color, opacity, d: "" });
      groups.get(key).d += outline(ribbon);
    }
    for (const { fill, opacity, d } of groups.values()) addSvg(below, "path", { class: "ribbons", d, fill, "fill-opacity": opacity });

    // Move Plotly's blocks and dots aside for the open column, and repeat its blocks at its far end.
    for (const { group, points } of internals.traces(chart)) {
      for (const { element, index, isBar } of internals.marks(group)) {
        const { x: at, y } = points[index];
        const [across, down] = [toX(opened(at)) - toX(isBar ? at : chart.layout.xaxis.range[0]), toY(y) - toY(chart.layout.yaxis.range[1])];
        element.setAttribute("transform", `translate(${across},${isBar ? 0 : down})`);
        if (isBar) element.style.opacity = brightness(meta.paths[index]);
      }
    }
    for (const { x1, y0, y1, color, path } of blocks.filter((_, i) => x[i] === column)) {
      addSvg(above, "rect", { x: x1 - blockWidth, y: y0 - 0.5, width: blockWidth, height: y1 - y0 + 1, fill: color, opacity: brightness(path) });
    }

    const anchors = { left: "start", center: "middle", right: "end" };
    for (const { x, y, text, xanchor, font } of annotations) {
      const look = { fill: font.color, "font-size": font.size, "font-weight": font.weight, "text-anchor": anchors[xanchor] };
      addSvg(above, "text", { x: toX(x), y: toY(y), ...look }).textContent = text.includes("&") ? plain(text) : text;
    }
    state.outline = addSvg(above, "path", { class: "pointed" });
  }

  // The ribbon that holds this point, or failing that, one that passes within `reach` of it.
  function ribbonAt(ribbons, x, y, reach) {
    const holds = ({ x0, x1, y0, y1, height }) => {
      const t = (x - x0) / (x1 - x0);
      const top = y0 + (y1 - y0) * t * t * (3 - 2 * t);
      return t >= 0 && t <= 1 && y >= top - reach && y <= top + height + reach;
    };
    const size = ({ height, main }) => height * (main ? MAIN_COUNTS : 1);
    return ribbons.filter(holds).sort((a, b) => size(b) - size(a))[0];
  }

  // What the pointer is on: the `link` that a click follows, and any hover `words` and outline `d`.
  function pointedAt(chart, event) {
    const { marks, emphasis } = states.get(chart);
    if (!marks) return undefined;
    const { toX, toY, opened, blocks, ribbons } = marks;
    const { meta, customdata, hovertext } = chart.data[0];
    const corner = chart.getBoundingClientRect();
    const [x, y] = [event.clientX - corner.x, event.clientY - corner.y];
    const away = (low, high, at) => Math.max(low - at, at - high, 0);
    const nearest = (items, distance) => items.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const topic = (i, { x0, x1, y0, y1 }) => ({ link: customdata[i], words: hovertext[i], d: `M${x0},${y0}H${x1}V${y1}H${x0}Z` });
    const model = nearest([...meta.models.keys()], (i) => away(toX(opened(i)), toX(opened(i + 0.5) - 0.5), x));
    if (y < toY(0) - REACH) return { link: meta.models[model] };

    const tiles = emphasis.shapes
      .filter(({ name }) => name)
      .map(({ name, x0, x1, y0, y1 }) => ({ name, x0: toX(x0), x1: toX(x1), y0: toY(y0), y1: toY(y1) }));
    const distance = ({ x0, x1, y0, y1 }) => Math.hypot(away(x0, x1, x), away(y0, y1, y));
    const [tile, block] = [nearest(tiles, distance), nearest(blocks, distance)];
    if (distance(tile) <= REACH) return topic(customdata.indexOf(tile.name), tile);
    const ribbon = meta.hover && (ribbonAt(ribbons, x, y, 0) ?? ribbonAt(ribbons, x, y, REACH));
    if (distance(block) <= (ribbon ? 1 : REACH)) return topic(blocks.indexOf(block), block);
    // The strip's ribbons are too small to aim at, so a click there chooses the nearest model.
    if (!ribbon) return meta.hover ? undefined : { link: meta.models[model] };

    const [from, link] = [ribbon.from, ribbon.to].map((i) => new URLSearchParams(customdata[i]));
    link.set("versus", `${from.get("model")}/${from.get("topic")}`);
    const values = [...meta.shares[ribbon.index], meta.titles[ribbon.from], meta.titles[ribbon.to]];
    return { link: `?${link}`, words: meta.hover.replace(/\{(\d)\}/g, (_, i) => values[i]), d: outline(ribbon) };
  }

  function hover(chart, event) {
    const found = event && pointedAt(chart, event);
    const { outline, tip } = states.get(chart);
    chart.style.cursor = found ? "pointer" : "";
    outline?.setAttribute("d", found?.d ?? "");
    if (!found?.words) return tip.remove();
    if (!tip.isConnected) chart.append(tip);
    // The server escaped users' text when it wrote this markup.
    tip.innerHTML = found.words;
    const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 4);
    Object.assign(tip.style, { left: `${Math.max(left, 4)}px`, top: `${event.clientY + 16}px` });
  }

  // Draw `emphasis` (see figures/flow_emphasis.py) now and whenever Plotly redraws the chart.
  // A click calls `follow` with the query that selects what was clicked.
  alto.paintFlow = (chart, emphasis, follow) => {
    if (!states.has(chart)) {
      const tip = Object.assign(document.createElement("div"), { className: "flow-tip" });
      states.set(chart, { tip });
      chart.classList.add("painted-flow");
      chart.on("plotly_afterplot", () => draw(chart));
      chart.addEventListener("pointermove", (event) => hover(chart, event));
      chart.addEventListener("pointerleave", () => hover(chart));
      chart.addEventListener("click", (event) => {
        const found = pointedAt(chart, event);
        hover(chart);
        if (found) follow(found.link);
      });
    }
    states.get(chart).emphasis = emphasis;
    draw(chart);
  };
})();
