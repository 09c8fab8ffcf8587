// Paints crowds of dots, bars and words straight into Plotly's SVG, because Plotly takes too long to
// draw them within a click. A trace's `meta` says what to paint. Plotly still handles the axes, hover,
// zoom and lasso, and it draws saved charts without this script.
(() => {
  const { internals, addSvg } = alto;
  const ANCHORS = { "middle right": "start", "middle center": "middle", "middle left": "end" };
  const MOST_PLAIN_DOTS = 100;
  // Dots in one path do not darken each other, so a crowd is dealt among this many.
  const LAYERS = 16;

  // Take over a trace that `words_at` in figures/bars.py made, or a crowd of dots that are all alike.
  alto.leaveToPaint = (trace) => {
    const { mode, text, marker, textfont } = trace;
    if (trace.type !== "scatter" || trace.meta || !Array.isArray(text)) return trace;
    const anchor = ANCHORS[trace.textposition];
    const areWords = mode === "text" && anchor && trace.hoverinfo === "skip" && trace.cliponaxis === false;
    if (areWords && !text.some((label) => label.includes("<"))) {
      return { ...trace, mode: "none", showlegend: false, meta: { words: { text, anchor, ...textfont } } };
    }
    const { color, size, ...rest } = marker ?? {};
    const areAlike = typeof color === "string" && typeof size === "number" && !Object.keys(rest).length;
    if (mode !== "markers" || !areAlike || text.length <= MOST_PLAIN_DOTS) return trace;
    return { ...trace, marker: { ...marker, maxdisplayed: 1 }, meta: { dots: { ...marker, layers: LAYERS } } };
  };

  // Each gets an SVG group, the points in pixels, its part of `meta`, and the chart's layout.
  const PAINTERS = {
    // A crowded map asks for these itself: see `_painted` in figures/scatter.py.
    dots(group, points, { color, size, opacity = 1, layers = 1 }) {
      const paths = Array(layers).fill("");
      // SVG shows a line of zero length with round ends as a dot.
      points.forEach(({ x, y }, i) => Number.isFinite(x + y) && (paths[i % layers] += `M${x} ${y}h0`));
      for (const d of paths) addSvg(group, "path", { d, class: "dots", stroke: color, "stroke-width": size, "stroke-opacity": opacity });
    },

    // A bar is two points and a gap: see figures/courses.py.
    bars(group, points, { color, width }) {
      const d = points.map(({ x, y }, i) => (i % 3 === 2 ? "" : `${"ML"[i % 3]}${x} ${y}`)).join("");
      addSvg(group, "path", { d, class: "visits", stroke: color, "stroke-width": width });
    },

    words(group, points, { text, anchor, size, color, weight = "normal", family }, layout) {
      const font = { "font-family": family ?? layout.template.layout.font.family, "font-size": size, "font-weight": weight };
      const words = addSvg(group, "g", { class: "words", "text-anchor": anchor, ...font });
      words.style.whiteSpace = "pre";
      points.forEach(({ x, y }, i) => {
        if (!text[i]?.trim()) return;
        const fill = Array.isArray(color) ? color[i] : color;
        addSvg(words, "text", { x, y: y + size / 4, fill }).textContent = alto.plainLabel(text[i]);
      });
    },
  };

  alto.paint = (chart) => {
    for (const { group, meta, ids, points } of internals.traces(chart)) {
      group.querySelector(".painted")?.remove();
      const kind = Object.keys(PAINTERS).find((name) => meta?.[name]);
      if (!kind) continue;
      // Plotly cannot be told to draw none of a trace's markers, only to draw one.
      if (meta.dots?.layers) for (const { element } of internals.marks(group)) element.remove();
      const [xAxis, yAxis] = internals.axes(chart, ids);
      const pixels = points.map(({ x, y }) => ({ x: xAxis.toPixels(x), y: yAxis.toPixels(y) }));
      PAINTERS[kind](addSvg(group, "g", { class: "painted" }), pixels, meta[kind], chart.layout);
    }
  };
})();
