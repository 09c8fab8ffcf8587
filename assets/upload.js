// Stream dropped files to the server in chunks, with progress.
(() => {
  const CHUNK_BYTES = 8 * 2 ** 20;
  const TRIES = 4;
  let busy = false;

  async function sendChunk(id, file, offset, to, token) {
    const query = new URLSearchParams({ name: file.name, size: file.size, offset, to, token });
    const options = { method: "PUT", body: file.slice(offset, offset + CHUNK_BYTES) };
    for (let attempt = 1; ; attempt++) {
      try {
        return await (await alto.api(`analyses/${id}/files?${query}`, options)).json();
      } catch (error) {
        if (error.status) throw error;
        if (attempt === TRIES) throw new Error(`${file.name} could not be sent. Check the connection, and drop files rather than a folder.`);
        await new Promise((resume) => setTimeout(resume, 500 * attempt));
      }
    }
  }

  async function upload(zone, files) {
    if (busy || !files.length) return;
    busy = true;
    alto.toast("");
    zone.classList.add("uploading");
    const total = files.reduce((sum, file) => sum + file.size, 0) || 1;
    const current = alto.handle;
    const to = zone.dataset.to ?? "";
    let sent = 0;
    let id = current;
    const announce = () => alto.send(`${!to || to === "models" ? "draft" : to}-change`, { dropped: files.length, at: Date.now() });
    try {
      id ??= (await (await alto.api("analyses", { method: "POST" })).json()).id;
      let reply;
      for (const file of files) {
        zone.querySelector(".upload-progress span").textContent = `Uploading ${file.name}…`;
        const token = Math.random().toString(36).slice(2);
        for (let offset = 0; offset === 0 || offset < file.size; offset += CHUNK_BYTES) {
          zone.querySelector("progress").value = (sent + offset) / total;
          reply = await sendChunk(id, file, offset, to, token);
        }
        sent += file.size;
      }
      const opened = !to && reply.analysed && files.some((file) => /\.alto$/i.test(file.name));
      if (opened) alto.open(`a/${id}`);
      else if (!current) alto.open(`a/${id}/setup`);
      else announce();
    } catch (error) {
      // Files that arrived before the error are already in the draft, so show them on Set-up.
      if (sent && !current) alto.open(`a/${id}/setup`);
      else if (sent && document.querySelector(".setup")) announce();
      alto.toast(error.message);
    }
    zone.classList.remove("uploading");
    busy = false;
  }

  // Listen in the capture phase, to take the files before dcc.Upload reads them into memory.
  alto.on("change", ".drop-zone", (zone, event) => {
    event.stopPropagation();
    upload(zone, [...event.target.files]).then(() => (event.target.value = ""));
  }, true);

  // Accept a drop anywhere on the page. Otherwise the browser would open a file that misses the drop zone.
  for (const type of ["dragenter", "dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      const zone = (event.target.closest?.(".drop-area[open], [data-part]") ?? document).querySelector(".drop-zone");
      for (const other of document.querySelectorAll(".drop-zone")) {
        other.classList.toggle("over", other === zone && (type === "dragenter" || type === "dragover"));
      }
      if (zone && type === "drop") upload(zone, [...event.dataTransfer.files]);
    }, true);
  }
})();
