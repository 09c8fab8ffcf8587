// Decides when, and at what size, Plotly draws the figures that dcc.Graph gives it. Left alone,
// it draws every chart at once, seen or not, and draws each again to fit it to its frame.
(() => {
  const AFTER_PAINT_MS = 50;
  const RESIZING_MS = 100;
  const listeners = new WeakMap();
  const painted = new WeakSet();
  const resizing = new WeakMap();
  let unseen = Promise.resolve();

  // A figure with both a width and a height is one that neither Dash nor Plotly will resize.
  function sizeOf(chart) {
    const { width, height } = chart.getBoundingClientRect();
    return width && height ? { width: Math.floor(width), height: Math.floor(height) } : undefined;
  }

  function refit(chart) {
    if (!chart.isConnected) return frames.unobserve(chart);
    const [size, { layout }] = [sizeOf(chart), chart];
    if (size && layout && (size.width !== layout.width || size.height !== layout.height)) Plotly.relayout(chart, size);
  }

  const frames = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      clearTimeout(resizing.get(target));
      resizing.set(target, setTimeout(refit, RESIZING_MS, target));
    }
  });

  function draw(react, chart, figure) {
    if (!chart.isConnected) return undefined;
    const layout = alto.withMargins({ ...figure.layout, ...sizeOf(chart) });
    const drawn = react(chart, { ...figure, data: figure.data.map(alto.leaveToPaint), layout });
    if (!painted.has(chart)) {
      painted.add(chart);
      chart.on("plotly_afterplot", () => alto.paint(chart));
      alto.paint(chart);
    }
    for (const listener of listeners.get(chart) ?? []) chart.on(...listener);
    listeners.delete(chart);
    frames.observe(chart);
    return drawn;
  }

  function drawInTurn(react, chart, figure) {
    // Many cards never have a figure. Dash still listens to the chart, so its listeners are kept.
    if (!chart.data && !figure.data.length) {
      if (!listeners.has(chart)) listeners.set(chart, []);
      chart.on = (...listener) => listeners.get(chart).push(listener);
      return undefined;
    }
    const card = chart.closest(".card[data-part]");
    if (!card || alto.isInView(card)) return draw(react, chart, figure);
    // The others are drawn one by one, and not while a click is being answered.
    const drawn = unseen.then(async () => {
      do await new Promise((resolve) => setTimeout(resolve, AFTER_PAINT_MS));
      while (alto.isAnswering() && !alto.isInView(card));
      return draw(react, chart, figure);
    });
    unseen = drawn.catch(() => {});
    return drawn;
  }

  alto.internals.onDashDrawing(drawInTurn);
})();
