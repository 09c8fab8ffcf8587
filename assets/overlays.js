// Keeps the sample map's arrows inside its zoom, and hands the chosen model to flow.js.
(() => {
  const { internals } = alto;
  const watched = new WeakSet();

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

  const emphasized = new WeakMap();
  const drawnChart = (id) => internals.charts(document.getElementById(id)).find((it) => internals.axes(it));

  alto.onPageChange(() => {
    const map = drawnChart("sample-map");
    if (map && !watched.has(map)) {
      watched.add(map);
      // Plotly must finish its drawing before it is given a change.
      const tidy = () => setTimeout(() => hideArrowsOutsideZoom(map));
      map.on("plotly_afterplot", tidy);
      tidy();
    }
    const flow = drawnChart("flow");
    const wanted = document.querySelector("[data-emphasis]")?.dataset.emphasis;
    if (flow && wanted && emphasized.get(flow) !== wanted) {
      emphasized.set(flow, wanted);
      alto.paintFlow(flow, JSON.parse(wanted), alto.changeView);
    }
  });
})();
