// Polls the server for this analysis's jobs and updates their progress bars. Dash's own polling is not
// used, because it stops for good at the first network error.
(() => {
  const BUSY_MS = 150;
  const IDLE_MS = 3000;
  const REDRAW_MS = 1500;
  const PATIENCE_MS = 8000;
  const waits = document.getElementsByClassName("waiting");
  const ended = new WeakMap();
  const idleSince = new WeakMap();
  let seen = {};
  let polledAt = 0;
  let polling = false;

  // The progress bars to update. One whose job has just ended is left out while its card is being
  // redrawn, so that it does not cause a second redraw.
  const waiting = () =>
    [...waits].filter((it) => it.dataset.job && !it.hidden && !(Date.now() < ended.get(it)));

  function paint(element, job) {
    const states = Object.values(job.tasks);
    const done = states.filter((state) => state === "done").length;
    const bar = element.querySelector("progress");
    if (job.fraction > 0) bar.value = job.fraction;
    let note = states.length > 1 ? `${done} of ${states.length} done` : "";
    if (!states.includes("running") && done < states.length && (job.ahead || (job.has_worker && !done))) {
      note = job.ahead ? `Waiting: number ${job.ahead + 1} in the queue` : "Waiting: next in the queue";
    }
    if (job.has_worker) idleSince.delete(element);
    else if (!idleSince.has(element)) idleSince.set(element, Date.now());
    if (Date.now() - idleSince.get(element) > 2000) note = "Waiting for a worker to start";
    const label = element.querySelector(".job-note");
    if (label.textContent !== note) label.textContent = note;
    for (const chip of element.querySelectorAll("[data-task]")) {
      chip.dataset.state = job.tasks[chip.dataset.task];
    }
  }

  async function poll(handle) {
    // List the bars before the request. A bar that appears later may be for a job that the response
    // does not have yet, which would look as if that job had ended.
    const shown = waiting().map((element) => [element, element.dataset.job]);
    const stopped = document.querySelector("[data-stopped]");
    // A stalled connection raises no error, so the request needs a timeout.
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const status = await (await alto.api(`analyses/${handle}/status`, { signal })).json();
    for (const queue_name of status.wake) alto.send(`wake-${queue_name}`, Date.now());
    if (handle !== alto.handle) return;
    const next = new Set();
    for (const [element, id] of shown) {
      if (status.jobs[id]) paint(element, status.jobs[id]);
      else if (element.dataset.then === "hide") element.hidden = true;
      else if (element.isConnected) {
        ended.set(element, Date.now() + REDRAW_MS);
        next.add(element.dataset.then);
      }
    }
    // Another tab may have changed the analysis.
    if (stopped?.isConnected && Number(stopped.dataset.stopped) !== status.updated) next.add("reload");
    if (seen.handle === handle && !document.querySelector(".setup")) {
      if (seen.run !== status.run) next.add("reload");
      else if (seen.updated !== status.updated) next.add("refresh");
      if (status.note && status.note !== seen.note) alto.toast(status.note, "note");
    }
    seen = { handle, ...status };
    if (next.has("reload")) alto.reload();
    else if (next.size) alto.refresh();
  }

  setInterval(async () => {
    const handle = alto.handle;
    if (!handle) seen = {};
    const pause = waiting().length && !alto.isOffline() ? BUSY_MS : IDLE_MS;
    if (polling || !handle || Date.now() < polledAt + pause) return;
    polling = true;
    try {
      await poll(handle);
      alto.setOffline(false);
    } catch (error) {
      if (error.status >= 400 && error.status < 500) alto.reload();
      else alto.setOffline(true);
    }
    polledAt = Date.now();
    polling = false;
  }, 30);
})();
