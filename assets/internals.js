// Everything that the scripts use of Plotly and Dash beyond their documented interfaces.
// No other script may name such a field or class. tests/browser/test_internals.py checks each one.
alto.internals = {
  // The elements that Plotly has drawn in. dcc.Graph gives its id to their parent instead.
  charts: (parent) => [...(parent?.querySelectorAll(".js-plotly-plot") ?? [])],

  // If Dash is calling `fetch` to run a callback, the id of the callback's first input.
  callbackTrigger: (url, options) =>
    String(url).includes("/_dash-update-component") ? String(JSON.parse(options.body).inputs[0].id) : undefined,

  // Have dcc.Graph call `draw(react, chart, figure)` in place of `Plotly.react(chart, figure)`.
  // Dash loads Plotly when the first chart appears, and offers no way into its drawing.
  onDashDrawing(draw) {
    let wrapped;
    Object.defineProperty(window, "Plotly", {
      get: () => wrapped,
      set(plotly) {
        wrapped = { ...plotly, react: (chart, figure) => draw(plotly.react, chart, figure) };
      },
    });
  },

  // The other members let paint.js and flow.js draw in Plotly's SVG. The documented way is to give Plotly a
  // new figure, which takes too long for a click on the flow or on a map of thousands of samples.

  // For the x and y axes: `toPixels` of a value, counted from the plot area's corner, and the
  // `offset` of that corner in the chart. Undefined until the chart has been laid out.
  // `ids` picks a subplot's, such as ["x2", "y2"].
  axes(chart, ids = ["x", "y"]) {
    const [xaxis, yaxis] = ids.map((id) => chart._fullLayout?.[`${id[0]}axis${id.slice(1)}`]);
    if (xaxis?._offset === undefined) return undefined;
    return [xaxis, yaxis].map((axis) => ({ offset: axis._offset, toPixels: axis.c2p }));
  },

  // Each visible scatter or bar trace: its SVG group, its `meta`, its axes' ids, and its points as { x, y }.
  traces: (chart) =>
    [...chart.querySelectorAll(":is(.scatterlayer, .barlayer) > .trace")].map((group) => ({
      group,
      meta: group.__data__[0].trace.meta,
      ids: [group.__data__[0].trace.xaxis, group.__data__[0].trace.yaxis],
      points: group.__data__,
    })),

  // The bars or markers in a trace's group, each with the index of its point.
  marks: (group) =>
    [...group.querySelectorAll(".point")].map((element) => ({
      element,
      index: element.__data__.i,
      isBar: element.tagName === "g",
    })),

  // The SVG groups that lie below and above the traces.
  layers: (chart) => [chart.querySelector(".layer-below"), chart.querySelector(".layer-above")],
};

// Dash asks every component whether it has changed at each step of each callback, which is 160 times
// for one click. Most steps change only the queue of callbacks or what is loading, which nothing here
// shows. So the components are not told of those, and are told once of each burst of the others.
window.dash_stores = Object.assign([], {
  push(store) {
    const { subscribe, getState } = store;
    const { loading } = getState();
    const unshown = ["callbacks", "loading", "isLoading"];
    let whole, shown;
    store.getState = () => {
      if (whole !== getState()) shown = { ...(whole = getState()), loading };
      return shown;
    };
    store.subscribe = (listener) => {
      let state = getState();
      const tell = () => {
        const before = state;
        state = getState();
        if (Object.keys(state).some((name) => !unshown.includes(name) && state[name] !== before[name])) listener();
      };
      // A field that is typed in must hear at once, or React would move its cursor.
      return subscribe(() => (window.event instanceof InputEvent ? tell() : queueMicrotask(tell)));
    };
    return Array.prototype.push.call(this, store);
  },
});

// Dash's radio buttons and dropdowns mislead screen readers, and have no properties to correct that.
alto.onPageChange(() => {
  // Each option holds a real radio button, so the roles around it are wrong.
  for (const element of document.querySelectorAll(".dash-radioitems[role], .dash-radioitems [role=option]")) {
    for (const name of ["role", "aria-selected"]) element.removeAttribute(name);
  }
  // This element can take the keyboard's focus, so it needs a name and must not be hidden.
  for (const target of document.querySelectorAll(".dash-dropdown-focus-target[aria-hidden]")) {
    target.removeAttribute("aria-hidden");
    target.ariaLabel = target.closest(".field")?.querySelector("label")?.textContent ?? "Menu";
  }
});
