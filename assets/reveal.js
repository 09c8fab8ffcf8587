// In a short window a tab's cards start below the bottom edge, so opening a tab scrolls them into view.
(() => {
  const CARDS_PIXELS = 380;
  let shown;

  alto.on("click", ".guide a[href]", () => {
    scrollTo(0, 0);
    if (shown) shown.tab = undefined;
  });

  alto.onPageChange(() => {
    const part = document.getElementById("tab-part");
    const { tab } = JSON.parse(part?.dataset.drawn ?? "{}");
    if (part && tab !== alto.query().tab) return;
    const isNew = part && part === shown?.part && tab && tab !== "overview" && tab !== shown.tab;
    shown = { part, tab };
    if (!isNew) return;
    const hidden = document.getElementById("tab").getBoundingClientRect().top + CARDS_PIXELS - innerHeight;
    if (hidden > 0) scrollBy({ top: hidden, behavior: "smooth" });
  });
})();
