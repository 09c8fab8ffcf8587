// The sample map's lasso. The server finds the samples inside the outline, and draws the selection.
alto.lassoed = (drawn) => {
  // Plotly reports an outline that happens to be a rectangle by its two ranges.
  const box = drawn?.range;
  const corners = box
    ? { x: [0, 1, 1, 0].map((i) => box.x[i]), y: [0, 0, 1, 1].map((i) => box.y[i]) }
    : drawn?.lassoPoints;
  if (!corners) return window.dash_clientside.no_update;
  // The URL holds the selection, so Plotly's own is cleared. A new `selectionrevision` stops Plotly
  // from restoring the outline in later figures, where it would throw an error instead of drawing.
  const [chart] = alto.internals.charts(document.getElementById("sample-map"));
  Plotly.update(chart, { selectedpoints: null }, { selections: [], selectionrevision: Date.now() });
  return { outline: corners.x.map((x, i) => [x, corners.y[i]]), query: alto.query(), at: Date.now() };
};

// The bar of selected samples floats, so the page and its messages make room for it.
alto.onPageChange(() => document.body.classList.toggle("has-picked", Boolean(document.getElementById("picked")?.querySelector(".picked"))));

alto.on("click", "[data-ids]", async (button) => {
  const { ids } = button.dataset;
  const count = ids.split("\n").length;
  // Over plain HTTP a browser has no `navigator.clipboard`, but still lets a click copy.
  const copyByEvent = () => {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", ids);
      event.preventDefault();
    };
    getSelection().selectAllChildren(button);
    addEventListener("copy", fill);
    const isCopied = document.execCommand("copy");
    removeEventListener("copy", fill);
    getSelection().removeAllRanges();
    return isCopied;
  };
  const isCopied = await (navigator.clipboard?.writeText(ids).then(() => true, copyByEvent) ?? copyByEvent());
  if (isCopied) alto.toast(`Copied ${count.toLocaleString("en")} ID${count === 1 ? "" : "s"}, one on each line.`, "note");
  else alto.toast("The browser did not allow copying. Use Download instead.");
});
