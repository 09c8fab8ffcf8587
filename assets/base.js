// Helpers that the other scripts share. Dash loads scripts in alphabetical order, so this one is first.
// docs/architecture.md explains the `data-*` attributes through which the server directs the scripts.
window.alto = {
  // The URL prefix, which ends in a slash.
  prefix: document.body.dataset.prefix,

  // The id or share token of the analysis on screen.
  get handle() {
    return document.querySelector("[data-handle]")?.dataset.handle;
  },

  // Set the data of a dcc.Store, which runs the callbacks that have it as an input.
  send(store, data) {
    window.dash_clientside.set_props(store, { data });
  },

  // Call the server's own routes. An HTTP error is thrown with the server's message and `status`.
  async api(path, options = {}) {
    const response = await fetch(`${alto.prefix}api/${path}`, options).catch(() => {
      throw new Error("Cannot reach the server. Check the connection, and try again.");
    });
    if (response.ok) return response;
    const body = await response.json().catch(() => ({}));
    const error = new Error(body.error ?? `The server refused that (${response.status}).`);
    throw Object.assign(error, { status: response.status });
  },

  // Show a message. A "note" disappears after ten seconds, and any other stays until it is closed.
  toast(message, kind = "") {
    alto.send("message", { text: message, kind, at: Date.now() });
    clearTimeout(alto.toastTimer);
    if (kind === "note") alto.toastTimer = setTimeout(() => document.querySelector("#toast.note") && alto.toast(""), 10_000);
  },

  // Handle an event on every element that matches the selector, including those added later.
  on(type, selector, handle, options) {
    const listen = (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    };
    document.addEventListener(type, listen, options);
  },

  // Run `react` after each burst of changes that Dash makes to the page.
  onPageChange(react) {
    let queued = false;
    new MutationObserver(() => {
      if (queued) return;
      queued = true;
      setTimeout(() => {
        queued = false;
        react();
      });
    }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-drawn", "data-emphasis"] });
  },
};
