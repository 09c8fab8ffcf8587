// Draws a crowded map's dots and the time courses' bars straight into Plotly's SVG, because Plotly
// takes too long to draw them within a click. Plotly still handles the axes, hover, zoom and lasso,
// and it draws saved charts without this script. It also hands the chosen model to flow.js.
(() => {
  const { internals, addSvg } = alto;
  const watched = new WeakSet();

  // Draw a crowded map as one path for each colour. See `_painted` in figures/scatter.py.
  function drawDots(chart) {
    const [xAxis, yAxis] = internals.axes(chart);
    for (const { group, meta, points } of internals.traces(chart)) {
      group.querySelector(".dots")?.remove();
      if (!meta?.dots) continue;
      const { color, size, opacity } = meta.dots;
      // SVG shows a line of zero length with round ends as a dot.
      const d = points.map(({ x, y }) => `M${xAxis.toPixels(x)} ${yAxis.toPixels(y)}h0`).join("");
      addSvg(group, "path", { d, class: "dots", stroke: color, "stroke-width": size, "stroke-opacity": opacity });
    }
  }

  // Draw each topic's bars as one path. A bar is two points and a gap: see figures/courses.py.
  function drawBars(chart) {
    for (const { group, meta, ids, points } of internals.traces(chart)) {
      group.querySelector(".visits")?.remove();
      if (!meta?.bars) continue;
      const [xAxis, yAxis] = internals.axes(chart, ids);
      const step = ({ x, y }, i) => (i % 3 === 2 ? "" : `${"ML"[i % 3]}${xAxis.toPixels(x)} ${yAxis.toPixels(y)}`);
      addSvg(group, "path", { d: points.map(step).join(""), class: "visits", stroke: meta.bars.color, "stroke-width": meta.bars.width });
    }
  }

  // Plotly does not clip the loadings' arrows, so after a zoom they would run across the legend.
  function hideArrowsOutsideZoom(chart) {
    const { xaxis, yaxis, annotations = [] } = chart.layout ?? {};
    const inside = (value, { range }) => range[0] <= value && value <= range[1];
    const changes = annotations.flatMap(({ x, y, ax = x, ay = y, visible = true }, i) => {
      const fits = inside(x, xaxis) && inside(y, yaxis) && inside(ax, xaxis) && inside(ay, yaxis);
      return fits === visible ? [] : [[`annotations[${i}].visible`, fits]];
    });
    if (changes.length) Plotly.update(chart, {}, Object.fromEntries(changes));
  }

  function finishMap(chart) {
    drawDots(chart);
    // Plotly must finish this drawing before it is given a change.
    setTimeout(() => hideArrowsOutsideZoom(chart));
  }

  const emphasized = new WeakMap();
  const drawnChart = (id) => internals.charts(document.getElementById(id)).find((it) => internals.axes(it));

  alto.onPageChange(() => {
    for (const [id, finish] of Object.entries({ "sample-map": finishMap, "time-courses": drawBars })) {
      const chart = drawnChart(id);
      if (!chart || watched.has(chart)) continue;
      watched.add(chart);
      chart.on("plotly_afterplot", () => finish(chart));
      finish(chart);
    }
    const flow = drawnChart("flow");
    const wanted = document.querySelector("[data-emphasis]")?.dataset.emphasis;
    if (flow && wanted && emphasized.get(flow) !== wanted) {
      emphasized.set(flow, wanted);
      alto.paintFlow(flow, JSON.parse(wanted), alto.changeView);
    }
  });
})();
