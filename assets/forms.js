// A form with `data-submit` sends its fields to that Store, as an action's payload.
alto.on("submit", "form[data-submit]", (form, event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form, event.submitter));
  const payload = { ...fields, ...JSON.parse(form.dataset.payload) };
  alto.send(form.dataset.submit, { payload, query: alto.query(), at: Date.now() });
  const menu = form.closest(".menu");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// When a menu with a form opens, focus its first input. `toggle` does not bubble, so it is captured.
alto.on("toggle", ".menu[open]", (menu) => {
  const box = menu.querySelector("form input");
  box?.focus();
  box?.select();
}, true);

// A form's slider shows its value as it moves.
alto.on("input", "form .range", (label, event) => {
  label.querySelector(".value").textContent = event.target.value;
});
