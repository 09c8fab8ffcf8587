// Measures a chart's labels before it is drawn. Plotly would measure them afterwards, and then draw
// the chart again with wider margins.
(() => {
  const AIR_PIXELS = 9;
  const TITLE_PIXELS = 16;
  const TITLED_AXIS_PIXELS = 38;
  // What `text` in figures/style.py escapes.
  const ESCAPED = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#123;": "{" };
  const ruler = document.createElement("canvas").getContext("2d");

  // A Plotly label as the text that it shows.
  alto.plainLabel = (label) => String(label).replace(/<[^>]*>/g, "").replace(/&[^;&]+;/g, (it) => ESCAPED[it] ?? it);

  function widthOf(label, { size, family }) {
    ruler.font = `${label.includes("<b>") ? "bold " : ""}${size}px ${family}`;
    return Math.max(...label.split("<br>").map((line) => ruler.measureText(alto.plainLabel(line)).width));
  }

  const namesRows = (axis) =>
    axis.ticktext?.length && axis.fixedrange && !axis.anchor &&
    ![axis.visible, axis.showticklabels, axis.automargin].includes(false);

  // The layout with margins that fit the names of its rows, and the title below them.
  alto.withMargins = (layout) => {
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
      const besides = (axis.ticklabelstandoff ?? 0) + (axis.title ? TITLE_PIXELS : 0) + AIR_PIXELS;
      margin[side] = Math.max(margin[side], Math.ceil(widest) + besides);
      // Plotly keeps a title inside the chart only while it looks after the margin.
      if (!axis.title) fitted[name] = { ...axis, automargin: false };
    }
    return fitted;
  };
})();
