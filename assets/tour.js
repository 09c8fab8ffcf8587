// The tour's strip (components/panels/guide.py) and its dialog.
(() => {
  const fields = (search) => [...new URLSearchParams(search)].filter(([name]) => name !== "guide").sort().join("\n");

  // A sentence is about one view, so it is dimmed and offers the way back once the view is another.
  alto.onPageChange(() => {
    const step = document.querySelector(".guide .step");
    if (step && fields(step.search) === fields(location.search)) step.setAttribute("aria-current", "step");
    else step?.removeAttribute("aria-current");
  });

  // The arrow keys step through the tour, unless the focus is on something that uses them itself.
  addEventListener("keydown", (event) => {
    const rel = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
    const isPlain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.defaultPrevented);
    if (!rel || !isPlain || event.target.closest?.("input, select, textarea, dialog, .card")) return;
    document.querySelector(`.guide [rel="${rel}"][aria-disabled="false"]`)?.click();
  });

  alto.on("click", ".guide a, .tour-steps a", (link) => {
    link.closest("dialog")?.close();
    scrollTo(0, 0);
  });

  alto.on("click", '[data-dialog="tour"]', () => document.querySelector(".tour-form input")?.focus());
})();
