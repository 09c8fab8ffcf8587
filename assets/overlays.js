// Two things are drawn straight into Plotly's SVG, because Plotly would take a whole click's time
// over each. It still does the axes, hover, zoom and lasso, and saved charts are all its own.
(() => {
  const watched = new WeakSet();
  const traces = (chart) => chart.querySelectorAll(":is(.scatterlayer, .barlayer) > .trace");

  function add(parent, tag, attributes) {
    const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  // A crowded map, as one path for each colour: see `painted` in figures/scatter.py.
  function paintDots(chart) {
    const { xaxis, yaxis } = chart._fullLayout;
    for (const group of traces(chart)) {
      const points = group.__data__;
      const dots = points[0].trace.meta?.dots;
      group.querySelector(".dots")?.remove();
      if (!dots) continue;
      // A line of no length with round ends is a dot.
      const d = points.map(({ x, y }) => `M${xaxis.c2p(x)} ${yaxis.c2p(y)}h0`).join("");
      add(group, "path", { d, class: "dots", stroke: dots.color, "stroke-width": dots.size, "stroke-opacity": dots.opacity });
    }
  }

  // Plotly does not clip the loadings' arrows, which a zoom would throw across the legend.
  function hideStrayArrows(chart) {
    const { xaxis, yaxis, annotations } = chart._fullLayout;
    const inside = (value, { range }) => range[0] <= value && value <= range[1];
    for (const group of chart.querySelectorAll(".infolayer > .annotation")) {
      const { x, y, ax, ay, showarrow } = annotations[group.dataset.index];
      const fits = inside(x, xaxis) && inside(y, yaxis) && (!showarrow || (inside(ax, xaxis) && inside(ay, yaxis)));
      group.style.visibility = fits ? "" : "hidden";
    }
  }

  // The chosen model and topic in the flow: see `emphasis` in figures/flow_emphasis.py.
  const emphasis = () => document.querySelector("[data-emphasis]")?.dataset.emphasis;
  let emphasised;

  function emphasise(chart) {
    emphasised = emphasis();
    if (!emphasised) return;
    const { shapes, annotations, lit, dimmed } = JSON.parse(emphasised);
    const { xaxis, yaxis } = chart._fullLayout;
    const [toX, toY] = [xaxis, yaxis].map((axis) => (value) => axis._offset + axis.l2p(value));
    for (const old of chart.querySelectorAll(".emphasis")) old.remove();
    const [below, above] = ["below", "above"].map((side) => add(chart.querySelector(`.layer-${side}`), "g", { class: "emphasis" }));
    below.parentNode.prepend(below);
    for (const { x0, x1, y0, y1, layer, fillcolor, line } of shapes) {
      const box = { x: toX(x0), y: toY(y0), width: toX(x1) - toX(x0), height: toY(y1) - toY(y0) };
      const look = { fill: fillcolor ?? "none", stroke: line.color ?? "none", "stroke-width": line.width };
      add(layer === "below" ? below : above, "rect", { ...box, ...look, rx: layer ? 6 : 1 });
    }
    for (const { x, y, text, xanchor, bgcolor } of annotations) {
      const [dx, anchor] = xanchor === "left" ? [3, "start"] : [-3, "end"];
      const name = new DOMParser().parseFromString(text, "text/html").body.textContent;
      add(above, "text", { x: toX(x) + dx, y: toY(y), "text-anchor": anchor, stroke: bgcolor ?? "none" }).textContent = name;
    }
    const dim = (mark, path, isLabel) => (mark.style.opacity = [null, path].includes(lit) ? 1 : dimmed[+isLabel]);
    for (const ribbons of chart.querySelectorAll(".shapelayer path[data-index]")) {
      dim(ribbons, Number(chart.layout.shapes[ribbons.dataset.index].name), false);
    }
    for (const group of traces(chart)) {
      const paths = group.__data__[0].trace.meta;
      for (const mark of paths ? group.querySelectorAll(".point, .textpoint") : []) {
        dim(mark, paths[mark.__data__.i], mark.matches(".textpoint"));
      }
    }
  }

  function keep(selector, draw, isStale) {
    const chart = document.querySelector(`${selector} .js-plotly-plot`);
    if (!chart?._fullLayout?.xaxis?._length) return;
    if (!watched.has(chart)) chart.on("plotly_afterplot", () => draw(chart));
    if (!watched.has(chart) || isStale) draw(chart);
    watched.add(chart);
  }

  // Dash has every new chart resized twice, and Plotly draws it again though its size is the same.
  function skipNeedlessResizes(plots) {
    if (!plots || watched.has(plots)) return;
    watched.add(plots);
    const resize = plots.resize;
    plots.resize = (chart) => {
      const { width, height } = chart._fullLayout ?? {};
      const isSame = Math.abs(chart.clientWidth - width) + Math.abs(chart.clientHeight - height) < 2;
      return isSame ? Promise.resolve(chart) : resize(chart);
    };
  }

  alto.onPageChange(() => {
    skipNeedlessResizes(window.Plotly?.Plots);
    keep("#sample-map", (chart) => [paintDots(chart), hideStrayArrows(chart)], false);
    keep("#flow", emphasise, emphasised !== emphasis());
  });
})();
