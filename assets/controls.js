// Handles clicks and changes on the controls that components/ui.py draws.
alto.on("click", "a[data-path]", (link, event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  // A link with the class "back" returns to the view that its screen was left in.
  const { path } = link.dataset;
  const from = history.state?.from;
  alto.open(link.matches(".back") && from?.startsWith(`${path}?`) ? from : path);
});

alto.on("click", "[data-view]", (button) => {
  const changes = new URLSearchParams(button.dataset.view);
  const isChosen = button.getAttribute("aria-pressed") === "true";
  // Pressing a button that is on by default changes the URL, but not the view.
  alto.changeView(changes, !(isChosen && [...changes.keys()].every((field) => !(field in alto.query()))));
});

alto.on("change", "[data-field]", (label, event) => {
  const also = new URLSearchParams(label.dataset.also);
  alto.changeView([...also, [label.dataset.field, event.target.value]]);
});

// A table can have tens of thousands of features, so only those that match what is typed are fetched.
alto.on("input", "[data-field] input[list]", async (box) => {
  const typed = box.value;
  const response = await alto.api(`analyses/${alto.handle}/features?${new URLSearchParams({ typed })}`).catch(() => null);
  const names = await response?.json();
  if (names && box.value === typed) box.list?.replaceChildren(...names.map((name) => new Option(name)));
});

// Before the browser paints, give each <select> its options and each file input an accessible name.
const filled = new WeakMap();
new MutationObserver(() => {
  for (const zone of document.getElementsByClassName("drop-zone")) {
    zone.querySelector("input:not([aria-label])")?.setAttribute("aria-label", "Choose files");
  }
  for (const menu of document.getElementsByTagName("select")) {
    const { options } = menu.dataset;
    if (!options || filled.get(menu) === options) continue;
    filled.set(menu, options);
    menu.replaceChildren(...JSON.parse(options).map(([value, words, on]) => new Option(words, value, on, on)));
  }
}).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-options"] });

// Ask for a line of text in a dialog. The answer is null if the dialog is closed without one.
function askForText(question, text) {
  const dialog = document.createElement("dialog");
  dialog.className = "question-box";
  dialog.ariaLabel = question;
  dialog.innerHTML = `<form method="dialog" class="stack"><label class="field"><span></span>
    <input required autocomplete="off" dir="auto"></label><div class="buttons">
    <button class="button primary" value="save">Save</button>
    <button class="quiet" formnovalidate>Cancel</button></div></form>`;
  dialog.querySelector("span").textContent = question;
  const box = Object.assign(dialog.querySelector("input"), { value: text ?? "" });
  document.body.append(dialog);
  dialog.showModal();
  box.select();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "save" ? box.value : null);
  }));
}

alto.on("click", "[data-action]", async (button, event) => {
  const secondOfDoubleClick = event.detail > 1;
  if (secondOfDoubleClick || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  // The button may be drawn again for something else while the dialog is open.
  const { action, payload, prompt: question, default: text } = button.dataset;
  const answer = question && (await askForText(question, text));
  if (answer === null) return;
  alto.send(action, { payload: JSON.parse(payload), answer, query: alto.query(), at: Date.now() });
});

alto.on("click", "[data-dialog]", (button) => document.getElementById(button.dataset.dialog).showModal());

// A click on the dialog element itself is a click on its backdrop. So is the end of a drag that
// selects text, which must not discard what was typed.
alto.on("click", "dialog", (dialog, event) => {
  if ((event.target === dialog && !dialog.matches(".question-box")) || event.target.matches(".close")) dialog.close();
});

alto.on("click", "[data-copy]", async (button) => {
  // Browsers offer no clipboard over plain HTTP. The text is selected so that it can be copied by hand.
  getSelection().selectAllChildren(button.parentElement.nextElementSibling);
  await navigator.clipboard?.writeText(button.dataset.copy);
});

alto.on("click", "[data-dismiss]", () => alto.toast(""));

// A menu closes on Escape, on a click outside it, and once one of its items is chosen.
addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target) || event.target.closest(".menu > div > :is(a, button)")) {
      menu.open = false;
    }
  }
});

// Safari gives no focus to a button that is clicked, so the key may be pressed outside the menu.
addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
