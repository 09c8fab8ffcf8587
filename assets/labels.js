// Spares Plotly the labels that it is slowest at. It measures text by laying out the page, one label
// at a time, and then draws the chart again if the margins were too narrow. Saved charts are drawn
// without this script.
(() => {
  const { internals, addSvg } = alto;
  const AIR_PIXELS = 9;
  const TITLED_AXIS_PIXELS = 38;
  const ANCHORS = { "middle right": "start", "middle center": "middle", "middle left": "end" };
  // What `text` in figures/style.py escapes.
  const ESCAPED = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#123;": "{" };
  const ruler = document.createElement("canvas").getContext("2d");

  const plain = (label) => String(label).replace(/<[^>]*>/g, "").replace(/&[^;&]+;/g, (it) => ESCAPED[it] ?? it);

  function widthOf(label, { size, family }) {
    ruler.font = `${label.includes("<b>") ? "bold " : ""}${size}px ${family}`;
    return Math.max(...label.split("<br>").map((line) => ruler.measureText(plain(line)).width));
  }

  const namesRows = (axis) =>
    axis.ticktext?.length && axis.fixedrange && !axis.title && !axis.anchor &&
    ![axis.visible, axis.showticklabels, axis.automargin].includes(false);

  // The layout with margins that fit the names of its rows, and the title below them.
  function withMargins(layout) {
    const usual = layout.template?.layout;
    if (!usual?.margin || layout.xaxis?.domain) return layout;
    const margin = { ...usual.margin, ...layout.margin };
    const { title, side, showticklabels } = layout.xaxis ?? {};
    if (title && side !== "top" && showticklabels !== false) margin.b = Math.max(margin.b, TITLED_AXIS_PIXELS);
    const fitted = { ...layout, margin };
    for (const [name, axis] of Object.entries(layout)) {
      if (!name.startsWith("yaxis") || !namesRows(axis)) continue;
      const font = { ...usual.font, ...usual.yaxis.tickfont, ...axis.tickfont };
      const widest = Math.max(...axis.ticktext.map((label) => widthOf(String(label), font)));
      const side = axis.side === "right" ? "r" : "l";
      margin[side] = Math.max(margin[side], Math.ceil(widest) + (axis.ticklabelstandoff ?? 0) + AIR_PIXELS);
      fitted[name] = { ...axis, automargin: false };
    }
    return fitted;
  }

  // Hide a trace that `words_at` in figures/bars.py made, and keep its words for `paintWords`.
  function withoutWords(trace) {
    const { mode, hoverinfo, cliponaxis, text, textposition, textfont, meta } = trace;
    const anchor = ANCHORS[textposition];
    const isPlain = mode === "text" && hoverinfo === "skip" && cliponaxis === false && anchor && !meta;
    if (!isPlain || text.some((label) => label.includes("<"))) return trace;
    return { ...trace, mode: "none", showlegend: false, meta: { words: text, anchor, ...textfont } };
  }

  alto.lightenLabels = (figure) => ({ ...figure, data: figure.data.map(withoutWords), layout: withMargins(figure.layout) });

  alto.paintWords = (chart) => {
    for (const { group, meta, ids, points } of internals.traces(chart)) {
      group.querySelector(".words")?.remove();
      if (!meta?.words) continue;
      const [xAxis, yAxis] = internals.axes(chart, ids);
      const { words, anchor, size, color, weight = "normal" } = meta;
      const { family } = { ...chart.layout.template.layout.font, ...chart.layout.font, ...meta };
      const font = { "font-family": family, "font-size": size, "font-weight": weight };
      const layer = addSvg(group, "g", { class: "words", "text-anchor": anchor, ...font });
      layer.style.whiteSpace = "pre";
      points.forEach(({ x, y }, i) => {
        if (!words[i]?.trim()) return;
        const place = { x: xAxis.toPixels(x), y: yAxis.toPixels(y) + size / 4 };
        addSvg(layer, "text", { ...place, fill: Array.isArray(color) ? color[i] : color }).textContent = plain(words[i]);
      });
    }
  };
})();
