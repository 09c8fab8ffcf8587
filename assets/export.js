// Save a card's chart as SVG or PNG, or its table as CSV.
(() => {
  const PNG_SCALE = 3;
  let card;

  const plot = () => alto.internals.charts(card).find((it) => it.offsetParent);
  const box = (side) => document.getElementById(`export-${side}`);

  const saveTable = () => download(`cards/${card.dataset.part}.csv`);

  // The server draws the chart afresh, for its new width and with names in full.
  async function drawn(width) {
    const shown = plot();
    const query = new URLSearchParams({ ...alto.query(), chart_width: Math.round(width) });
    const response = await alto.api(`analyses/${alto.handle}/cards/${card.dataset.part}.json?${query}`);
    const { data, layout } = await response.json();
    // Only the browser knows the zoom and which traces were hidden through the legend, so copy them over.
    for (const name of ["xaxis", "yaxis"]) {
      const axis = shown.layout[name];
      if (axis?.autorange === false && !axis.fixedrange) layout[name] = { ...layout[name], range: axis.range };
    }
    const off = shown.data.filter((trace) => trace.visible === "legendonly").map((trace) => trace.name);
    data.forEach((trace) => {
      if (off.includes(trace.name)) trace.visible = false;
      // WebGL would leave a bitmap inside the SVG.
      if (trace.type === "scattergl") trace.type = "scatter";
    });
    return { data, layout };
  }

  async function savePicture(format) {
    const [width, height] = ["width", "height"].map((side) => Number(box(side).value));
    if (!(width >= 200 && height >= 100 && Math.max(width, height) <= 5000)) {
      return alto.toast("Give a width from 200 and a height from 100, up to 5,000 pixels.");
    }
    const study = document.querySelector("[data-title]").dataset.title;
    const filename = `${study}-${card.dataset.part}`.replace(/[^\p{L}\p{N}.-]+/gu, "_");
    const scale = format === "png" ? PNG_SCALE : 1;
    try {
      await Plotly.downloadImage(await drawn(width), { format, width, height, scale, filename });
    } catch (error) {
      alto.toast(error.message);
    }
  }

  alto.on("click", ".save-chart", (button) => {
    card = button.closest("[data-part]");
    if (!plot()) return saveTable();
    window.dash_clientside.set_props("export-width", { value: plot().clientWidth });
    window.dash_clientside.set_props("export-height", { value: plot().clientHeight });
    document.getElementById("save-chart").showModal();
  });

  alto.on("click", "[data-save]", (button) => {
    button.closest("dialog").close();
    return button.dataset.save === "csv" ? saveTable() : savePicture(button.dataset.save);
  });

  // Download with fetch, so that an error is shown as a message. A link would open it as a page of JSON.
  async function download(file, also) {
    document.body.classList.add("preparing");
    try {
      const query = new URLSearchParams({ ...alto.query(), ...Object.fromEntries(new URLSearchParams(also)) });
      const response = await alto.api(`analyses/${alto.handle}/${file}?${query}`);
      const header = response.headers.get("Content-Disposition");
      const name = header.match(/filename\*=UTF-8''(.+)/) ?? header.match(/filename="?([^";]+)/);
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name[1]) }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      alto.toast(error.message);
    }
    document.body.classList.remove("preparing");
  }

  alto.on("click", "[data-download]", (button) => download(button.dataset.download, button.dataset.also));
})();
