// Save a card's chart as SVG or PNG, or its table as CSV.
(() => {
  const PAGE_MM = 240;
  let card;

  const plot = () => alto.internals.charts(card).find((it) => it.offsetParent);
  const box = (side) => document.getElementById(`export-${side}`);

  const saveTable = () => download(`cards/${card.dataset.part}.csv`);

  // The server draws the chart afresh, for its new width and with names in full.
  async function drawn(width) {
    const shown = plot();
    const query = new URLSearchParams({ ...alto.query(), chart_width: Math.round(width) });
    const response = await alto.api(`analyses/${alto.handle}/cards/${card.dataset.part}.json?${query}`);
    const chart = await response.json();
    // Only the browser knows the zoom and which traces were hidden through the legend, so copy them over.
    for (const name of ["xaxis", "yaxis"]) {
      const axis = shown.layout[name];
      if (axis?.autorange === false && !axis.fixedrange) chart.layout[name] = { ...chart.layout[name], range: axis.range };
    }
    // Names may be shortened on screen, so traces are matched by their place in the legend.
    const listed = (data) => data.filter((trace) => trace.name && trace.showlegend !== false);
    const off = listed(chart.data).filter((_, i) => listed(shown.data)[i]?.visible === "legendonly").map((it) => it.name);
    for (const trace of chart.data) if (off.includes(trace.name)) trace.visible = false;
    return { ...chart, legend: chart.legend.filter((entry) => !off.includes(entry.trace)) };
  }

  async function savePicture(format) {
    const [width, height] = ["width", "height"].map((side) => Number(box(side).value));
    if (!(width >= 200 && (!height || height >= 100) && Math.max(width, height) <= 5000)) {
      return alto.toast("Give a width from 200 and a height from 100, up to 5,000 pixels.");
    }
    await preparing(async () => {
      const chart = await drawn(width);
      const picture = await alto.picture.draw(chart, Math.round(height));
      save(await alto.picture[format](picture), `${chart.file}.${format}`);
      const mm = Math.round((25.4 * parseFloat(picture.getAttribute("height"))) / 72);
      if (!height && mm > PAGE_MM) {
        alto.toast(`This chart is ${mm} mm tall, and a journal's page about ${PAGE_MM}. Try a wider size, or one topic.`);
      }
    });
  }

  // A column's button is pressed while the size is its own.
  function showSize(width, height) {
    for (const button of document.querySelectorAll("[data-width]")) {
      button.setAttribute("aria-pressed", button.dataset.width === width && !height);
    }
  }

  alto.on("input", "#save-chart", () => showSize(box("width").value, box("height").value));

  alto.on("click", "[data-width]", (button) => {
    window.dash_clientside.set_props("export-width", { value: Number(button.dataset.width) });
    window.dash_clientside.set_props("export-height", { value: "" });
    showSize(button.dataset.width);
  });

  alto.on("click", ".save-chart", (button) => {
    card = button.closest("[data-part]");
    return plot() ? document.getElementById("save-chart").showModal() : saveTable();
  });

  alto.on("click", "[data-save]", (button) => {
    button.closest("dialog").close();
    return button.dataset.save === "csv" ? saveTable() : savePicture(button.dataset.save);
  });

  // Download with fetch, so that an error is shown as a message. A link would open it as a page of JSON.
  const download = (file, also) =>
    preparing(async () => {
      const query = new URLSearchParams({ ...alto.query(), ...Object.fromEntries(new URLSearchParams(also)) });
      const response = await alto.api(`analyses/${alto.handle}/${file}?${query}`);
      const header = response.headers.get("Content-Disposition");
      const name = header.match(/filename\*=UTF-8''(.+)/) ?? header.match(/filename="?([^";]+)/);
      save(await response.blob(), decodeURIComponent(name[1]));
    });

  async function preparing(work) {
    document.body.classList.add("preparing");
    await work().catch((error) => alto.toast(error.message));
    document.body.classList.remove("preparing");
  }

  function save(blob, name) {
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  alto.on("click", "[data-download]", (button) => download(button.dataset.download, button.dataset.also));
})();
