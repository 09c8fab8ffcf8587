// Runs inside an exported report (components/report.py), and not in the dashboard.
(async () => {
  const { views, pool: packed, config, model } = JSON.parse(document.getElementById("data").textContent);
  const bytes = new Blob([Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0))]);
  const pool = await new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const chooser = document.getElementById("model");
  const phone = matchMedia("(width < 600px)");
  const unpack = (parts) =>
    Object.fromEntries(Object.entries(parts).map(([name, at]) => [name, structuredClone(pool[at])]));

  function follow(link) {
    const name = typeof link === "string" && new URLSearchParams(link).get("model");
    if (Object.hasOwn(views, name)) show(name);
  }

  function show(name) {
    chooser.value = name;
    document.getElementById("methods").textContent = views[name].methods;
    for (const card of document.querySelectorAll("[data-part]")) {
      const drawn = (phone.matches && views[name].phone[card.dataset.part]) || views[name].cards[card.dataset.part];
      // The server escaped users' text when it wrote this markup.
      card.querySelector(".hint").innerHTML = drawn.hint;
      card.querySelector(".content").innerHTML = drawn.content;
      const frame = document.getElementById(`${card.dataset.part}-frame`);
      frame.hidden = !drawn.data;
      if (!drawn.data) continue;
      const layout = unpack(drawn.layout);
      frame.style.height = layout.height ? `${layout.height}px` : "var(--chart-height)";
      const isNew = !frame.data;
      Plotly.react(frame, drawn.data.map(unpack), layout, { ...config, displayModeBar: false });
      if (isNew) frame.on("plotly_click", (click) => follow(click.points[0].customdata));
    }
  }

  chooser.addEventListener("change", () => show(chooser.value));
  phone.addEventListener("change", () => show(chooser.value));
  addEventListener("click", (event) => follow(event.target.closest("[data-view]")?.dataset.view));
  show(model);
})();
