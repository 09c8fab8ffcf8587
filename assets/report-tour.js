// Steps through the tour inside an exported report (components/report_tour.py).
(() => {
  const tour = document.getElementById("tour");
  if (!tour) return;
  const steps = [...tour.querySelectorAll(".tour-step")];
  const [previous, next] = tour.querySelectorAll("[data-turn]");
  let at = 0;

  function turn(by) {
    if (!steps[at + by]) return;
    at += by;
    steps.forEach((step, n) => (step.hidden = n !== at));
    tour.querySelector(".guide p").textContent = steps[at].dataset.words;
    tour.querySelector(".guide small").textContent = steps[at].dataset.model;
    tour.querySelector(".guide span").textContent = `${at + 1} of ${steps.length}`;
    previous.setAttribute("aria-disabled", at === 0);
    next.setAttribute("aria-disabled", at === steps.length - 1);
    if (!by) return;
    scrollTo(0, 0);
    // The window may have changed its width while this step's charts were hidden.
    dispatchEvent(new Event("resize"));
  }

  for (const button of [previous, next]) button.addEventListener("click", () => turn(Number(button.dataset.turn)));
  addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const isPlain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
    const isInView = tour.getBoundingClientRect().bottom > innerHeight / 3;
    if (by && isPlain && isInView && !event.target.closest?.("select, .card")) turn(by);
  });
  turn(0);
})();
