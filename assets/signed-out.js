// Says so when a session has ended under an open page. Dash ignores a callback that is refused, so
// every response is watched here.
(() => {
  const send = window.fetch;
  window.fetch = async (...request) => {
    const response = await send(...request);
    if (response.status !== 401) return response;
    document.body.classList.add("signed-out");
    // Dash throws on a 401, and its callback never ends. A 204 tells it that nothing has changed.
    return String(request[0]).startsWith(`${alto.prefix}api/`) ? response : new Response(null, { status: 204 });
  };

  // A real page load lets the server or the proxy ask for a sign-in, and then lead back here.
  // A read-only link would load without asking.
  alto.on("click", "[data-sign-in]", (link, event) => {
    if (alto.handle?.startsWith("shared-")) return;
    event.preventDefault();
    location.reload();
  });
})();
