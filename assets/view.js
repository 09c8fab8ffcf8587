// Keeps the page in step with the URL. The path picks the screen, and the query holds the view: the
// chosen tab, model, topic and options. A part is a card or region that the server draws on its own.
(() => {
  const AFTER_PAINT_MS = 120;
  const OVERDUE_MS = 20_000;
  const PATIENCE_MS = 1000;
  // A card counts as in view only if more than this much of it shows, which is more than its heading.
  const PEEK_PIXELS = 100;
  let later;
  let shownPath = null;
  let revision = 0;
  let asked = new WeakMap();

  const path = () => location.pathname.slice(alto.prefix.length);

  // The flow is always open on Overview. Elsewhere it is folded unless the URL says "open". Giving it
  // a field of its own spares it a request on a move between two other tabs.
  const withFold = ({ flow, ...query }) =>
    (query.tab ?? "overview") === "overview" ? query : { ...query, flow: flow === "open" ? flow : "folded" };

  alto.query = () => ({
    ...withFold(Object.fromEntries(new URLSearchParams(location.search))),
    width: String(Math.round(document.documentElement.clientWidth / 20) * 20),
    revision: String(revision),
  });

  alto.reload = () => {
    shownPath = path();
    alto.send("route", { path: shownPath, query: alto.query(), at: Date.now() });
  };

  alto.open = (to) => {
    history.pushState({ from: path() + location.search }, "", alto.prefix + to);
    alto.toast("");
    scrollTo(0, 0);
    if (to.includes("?") && path() === shownPath) return askForStaleParts();
    alto.reload();
  };

  // Draw every card again, after the analysis has changed on the server.
  alto.refresh = () => {
    pinModel("[data-opening]");
    revision += 1;
    askForStaleParts();
  };

  // Carry out an order from `ui.go`. Dash also calls this once at the start, without an order.
  alto.navigate = (order) => {
    const hasPath = typeof order?.path === "string";
    if (hasPath && order.refresh) revision += 1;
    if (hasPath) alto.open(order.path);
    else if (order?.refresh) alto.refresh();
    else alto.reload();
    if (order?.note) alto.toast(order.note, order.hasOffers ? "note offers" : "note");
  };

  // `changes` is anything that URLSearchParams takes. An empty value restores the default. Each
  // change is one step of the browser's Back, unless it only spells out what is on screen already.
  alto.changeView = (changes, isStep = true) => {
    const url = new URL(location);
    const patch = new URLSearchParams(changes);
    for (const [field, value] of patch) {
      if (value === "") url.searchParams.delete(field);
      else url.searchParams.set(field, value);
    }
    if (url.href === location.href) return;
    history[isStep ? "pushState" : "replaceState"](null, "", url);
    askForStaleParts();
  };

  alto.chartClicked = (click) => {
    const target = click?.points?.[0]?.customdata;
    if (typeof target === "string" && target.startsWith("?")) alto.changeView(target);
    return null; // This clears `clickData`, or Dash would ignore a second click on the same mark.
  };

  const differs = (part, drawn, query) => part.dataset.needs.split(" ").some((it) => drawn[it] !== query[it]);
  const isCurrent = (part, query) => !differs(part, JSON.parse(part.dataset.drawn), query);

  alto.isInView = (part) => {
    const { top, bottom, height } = (part.matches(".card") ? part : part.firstChild).getBoundingClientRect();
    // A hidden card has no position yet, so it is treated as in view.
    if (part.matches(".card") && !height) return true;
    return height > 0 && bottom > 0 && top < innerHeight - PEEK_PIXELS;
  };

  // Whether a part in view is waiting for an answer that should come soon.
  alto.isAnswering = () =>
    [...document.querySelectorAll("[data-part]")].some((part) => {
      const last = asked.get(part);
      return last?.since === part.dataset.drawn && Date.now() - last.at < PATIENCE_MS && alto.isInView(part);
    });

  // Ask the server for each part that no longer matches the URL. Parts in view are asked for first,
  // and the others once those have been drawn.
  function askForStaleParts() {
    const query = alto.query();
    const parts = [...document.querySelectorAll("[data-part]")];
    const isWanted = (part) => {
      const last = asked.get(part);
      // Ask again if an answer is long overdue: the server process or the connection may have failed.
      const isAwaited = last?.since === part.dataset.drawn && Date.now() - last.at < OVERDUE_MS;
      return isAwaited ? differs(part, last.query, query) : !isCurrent(part, query);
    };
    const ask = (part) => {
      const parent = part.parentElement?.closest("[data-part]");
      if (!part.isConnected || !isWanted(part) || (parent && !isCurrent(parent, query))) return;
      asked.set(part, { query, since: part.dataset.drawn, at: Date.now() });
      alto.send(`${part.dataset.part}-ask`, query);
    };
    clearTimeout(later);
    if (!parts.some(isWanted)) return;
    const first = parts.filter((part) => part.dataset.part === "tab" || alto.isInView(part));
    first.forEach(ask);
    const isDrawn = first.every((part) => isCurrent(part, query));
    later = setTimeout(() => parts.forEach(ask), isDrawn ? AFTER_PAINT_MS : PATIENCE_MS);
  }

  addEventListener("popstate", () => (path() === shownPath ? askForStaleParts() : alto.reload()));

  setInterval(() => path() === shownPath && askForStaleParts(), OVERDUE_MS / 4);

  addEventListener("alto:reconnected", () => {
    asked = new WeakMap();
    alto.refresh();
  });

  let resizing;
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(askForStaleParts, 200);
  });

  // If the URL names no model, the server picks one, and new held-out scores can change its pick.
  // To keep the model on screen from changing, write it into the URL while scores are being computed
  // and before a refresh.
  function pinModel(selector) {
    const mark = document.querySelector(selector);
    if (!mark || path().replace(/\/$/, "") !== `a/${alto.handle}`) return;
    const url = new URL(location);
    if (JSON.parse(mark.closest("[data-part]").dataset.drawn).model !== alto.query().model) return;
    url.searchParams.set("model", mark.dataset.opening);
    history.replaceState(null, "", url);
  }

  alto.onPageChange(() => {
    pinModel("[data-opening][data-unsettled]");
    const title = document.querySelector("[data-title]")?.dataset.title;
    if (title) document.title = `${title} · Alto`;
    if (path() === shownPath) askForStaleParts();
  });
})();
