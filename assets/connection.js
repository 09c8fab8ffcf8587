// Sends a callback again after a network cut or a request that died. Dash would drop it without a
// word, and leave its button disabled. components/server/repeats.py keeps it from being done twice.
(() => {
  const TRIES = 3;
  const PAUSE_MS = 1000;
  const PATIENCE_MS = 8000;
  const GATEWAY_ERRORS = [502, 503, 504];
  const FAILED = "The server did not finish that. Try again, or reload the page. If it keeps happening, the server's log may say why.";
  const send = window.fetch.bind(window);
  const underWay = new Set();
  // Requests that wait to be sent again, in the order in which they were made.
  let backlog = Promise.resolve();
  let unsent = 0;

  // Dash takes this as a callback that changed nothing.
  const nothing = () => new Response(null, { status: 204 });

  alto.isOffline = () => document.body.classList.contains("offline");

  alto.setOffline = (isOffline) => {
    if (isOffline === alto.isOffline()) return;
    document.body.classList.toggle("offline", isOffline);
    if (isOffline) return;
    // A request from before the cut may hang for minutes, so it is given up and sent again.
    for (const request of underWay) request.abort();
    dispatchEvent(new Event("alto:reconnected"));
  };

  async function untilReachable() {
    for (;;) {
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
      const options = { method: "HEAD", cache: "no-store", redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) };
      const response = await send(`${alto.prefix}assets/icon.svg`, options).catch(() => null);
      alto.setOffline(!response || GATEWAY_ERRORS.includes(response.status));
      if (!alto.isOffline()) return;
    }
  }

  // The whole response, or null if it did not arrive.
  async function attempt(url, options) {
    const request = new AbortController();
    underWay.add(request);
    try {
      const response = await send(url, { ...options, signal: request.signal });
      await response.clone().arrayBuffer();
      return GATEWAY_ERRORS.includes(response.status) ? null : response;
    } catch {
      return null;
    } finally {
      underWay.delete(request);
    }
  }

  async function retry(url, options, hasFailed) {
    for (let tries = Number(hasFailed); tries < TRIES; tries++) {
      if (alto.isOffline() || tries > Number(hasFailed)) await untilReachable();
      const response = await attempt(url, options);
      if (response) return response;
    }
    return null;
  }

  async function deliver(url, options) {
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    options = { ...options, headers: { ...options.headers, "X-Alto-Request": id } };
    const isFirst = !unsent && !alto.isOffline();
    let response = isFirst && (await attempt(url, options));
    if (response) return response;
    unsent += 1;
    backlog = backlog.then(async () => {
      if (isFirst) await untilReachable();
      return retry(url, options, isFirst);
    });
    response = await backlog;
    unsent -= 1;
    return response;
  }

  // An answer holds only what differs from what its part had, and Dash throws if that has gone. The
  // body is parsed here, so that the page cannot change between this check and Dash's use of it.
  async function unlessGone(part, response) {
    const answer = await response.json();
    return part.isConnected ? Object.assign(response, { json: async () => answer }) : nothing();
  }

  window.fetch = async (url, options) => {
    const trigger = alto.internals.callbackTrigger(url, options);
    if (trigger === undefined) return send(url, options);
    // view.js and jobs.js repeat these by themselves.
    const isRepeated = /-ask$|^wake-/.test(trigger);
    const part = trigger.endsWith("-ask") && document.getElementById(trigger.replace(/ask$/, "part"));
    const response = await (isRepeated ? attempt(url, options) : deliver(url, options));
    if (part && response?.status === 200) return unlessGone(part, response);
    if (response ? response.status >= 500 && !trigger.startsWith("wake-") : !isRepeated) alto.toast(FAILED);
    if (!response && trigger.endsWith("-ask")) alto.setOffline(true);
    return response ?? nothing();
  };

  addEventListener("beforeunload", (event) => unsent && event.preventDefault());
})();
