// Runs inside an exported report (components/report.py), and not in the dashboard.
(async () => {
  const element = (id) => document.getElementById(id);

  function unzip(id) {
    const letters = atob(element(id).textContent);
    const bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  }

  const unpacked = Promise.all([unzip("data").json(), unzip("plotly").text()]);
  element("unpacking").textContent = "Unpacking the charts…";
  const [{ slots, methods, values, config, model, fitted }, plotly] = await unpacked;
  document.head.append(Object.assign(document.createElement("script"), { textContent: plotly }));
  element("unpacking").remove();

  const chooser = element("model");
  const cards = [...document.querySelectorAll("[data-slot]")];
  const phone = matchMedia("(width < 600px)");
  const unpack = (parts) =>
    Object.fromEntries(Object.entries(parts).map(([name, at]) => [name, structuredClone(values[at])]));
  // A chart is slow to draw, so each waits here until its card comes near the window.
  const undrawn = new Map();
  const watcher = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawChart(entry.target)),
    { rootMargin: "400px" },
  );

  function drawChart(card) {
    const drawing = undrawn.get(card);
    watcher.unobserve(card);
    if (!undrawn.delete(card)) return;
    const frame = card.querySelector(".frame");
    const isNew = !frame.data;
    const traces = drawing.data.map((at) => unpack(values[at]));
    const layout = unpack(drawing.layout);
    Plotly.react(frame, traces, layout, { ...config, displayModeBar: false });
    if (layout.meta?.emphasis) alto.paintFlow(frame, layout.meta.emphasis, follow);
    else if (isNew) frame.on("plotly_click", (click) => follow(click.points[0].customdata));
  }

  function fill(card, drawing) {
    // The server escaped users' text when it wrote this markup.
    const { hint, body } = unpack(drawing.text);
    card.querySelector(".hint").innerHTML = hint;
    card.querySelector(".content").innerHTML = body;
    const frame = card.querySelector(".frame");
    frame.hidden = !drawing.data;
    if (!drawing.data) return;
    const height = values[drawing.layout.height];
    frame.style.height = height ? `${height}px` : "var(--chart-height)";
    undrawn.set(card, drawing);
    watcher.observe(card);
  }

  function show(name) {
    chooser.value = name;
    element("aside").hidden = true;
    element("methods").textContent = methods[name];
    undrawn.clear();
    watcher.disconnect();
    for (const card of cards) {
      const places = slots[card.dataset.slot][name];
      card.hidden = !places;
      if (places) fill(card, values[places[Number(phone.matches)]]);
    }
  }

  function follow(link) {
    const name = typeof link === "string" && new URLSearchParams(link).get("model");
    if (!fitted.includes(name)) return;
    const distance = (other) => Math.abs(fitted.indexOf(other) - fitted.indexOf(name));
    const [nearest] = Object.keys(methods).sort((a, b) => distance(a) - distance(b));
    show(nearest);
    element("aside").textContent = `${name} cannot be chosen in this report. This is ${nearest}, the nearest that can.`;
    element("aside").hidden = nearest === name;
  }

  chooser.addEventListener("change", () => show(chooser.value));
  phone.addEventListener("change", () => show(chooser.value));
  addEventListener("click", (event) => follow(event.target.closest("[data-view]")?.dataset.view));
  addEventListener("beforeprint", () => cards.forEach(drawChart));
  show(model);
})();
