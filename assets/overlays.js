// Draws the flow's selection and a crowded map's dots straight into Plotly's SVG, because Plotly
// takes too long to draw them within a click. Plotly still handles the axes, hover, zoom and lasso,
// and it draws saved charts without this script.
(() => {
  const { internals } = alto;
  const watched = new WeakSet();

  function addSvg(parent, tag, attributes) {
    const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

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

  // The chosen model and topic in the flow. See `emphasis` in figures/flow_emphasis.py.
  const wantedEmphasis = () => document.querySelector("[data-emphasis]")?.dataset.emphasis;
  let drawnEmphasis;

  function drawEmphasis(chart) {
    drawnEmphasis = wantedEmphasis();
    if (!drawnEmphasis) return;
    const { shapes, annotations, lit, dimmed } = JSON.parse(drawnEmphasis);
    const [toX, toY] = internals.axes(chart).map((axis) => (value) => axis.offset + axis.toPixels(value));
    for (const old of chart.querySelectorAll(".emphasis")) old.remove();
    const [below, above] = internals.layers(chart).map((layer) => addSvg(layer, "g", { class: "emphasis" }));
    below.parentNode.prepend(below);
    for (const { x0, x1, y0, y1, layer, fillcolor, line } of shapes) {
      const box = { x: toX(x0), y: toY(y0), width: toX(x1) - toX(x0), height: toY(y1) - toY(y0) };
      const look = { fill: fillcolor ?? "none", stroke: line.color ?? "none", "stroke-width": line.width };
      addSvg(layer === "below" ? below : above, "rect", { ...box, ...look, rx: layer ? 6 : 1 });
    }
    for (const { x, y, text, xanchor, bgcolor } of annotations) {
      const [dx, anchor] = xanchor === "left" ? [3, "start"] : [-3, "end"];
      const name = new DOMParser().parseFromString(text, "text/html").body.textContent;
      addSvg(above, "text", { x: toX(x) + dx, y: toY(y), "text-anchor": anchor, stroke: bgcolor ?? "none" }).textContent = name;
    }
    const dimUnlessLit = (element, path, isLabel) => {
      element.style.opacity = lit === null || lit === path ? 1 : dimmed[isLabel ? 1 : 0];
    };
    for (const { element, shape } of internals.shapes(chart)) dimUnlessLit(element, Number(shape.name), false);
    for (const { group, meta: paths } of internals.traces(chart)) {
      if (!paths) continue;
      for (const { element, index, isLabel } of internals.marks(group)) dimUnlessLit(element, paths[index], isLabel);
    }
  }

  // Call `draw` each time that Plotly has drawn this chart, and also now if `isStale`.
  function drawAfterPlotly(id, draw, isStale) {
    const [chart] = internals.charts(document.getElementById(id));
    if (!chart || !internals.axes(chart)) return;
    if (!watched.has(chart)) chart.on("plotly_afterplot", () => draw(chart));
    if (!watched.has(chart) || isStale) draw(chart);
    watched.add(chart);
  }

  alto.onPageChange(() => {
    drawAfterPlotly("sample-map", finishMap, false);
    drawAfterPlotly("flow", drawEmphasis, drawnEmphasis !== wantedEmphasis());
  });
})();
