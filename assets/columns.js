// The editor of metadata columns. components/column_editor.py handles its requests.
(() => {
  const TYPES = {
    number: "Number",
    date: "Date",
    category: "Category",
    ordered: "Ordered category",
    identifier: "Identifier",
  };
  const DATE_ORDERS = { "date-dmy": "Date, day first", "date-mdy": "Date, month first", "date-ymd": "Date, year first" };
  // The open editor. Columns are kept in Maps, since any text can be a column's name.
  let editor;

  function make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  const button = (label, className, onclick, more) => make("button", { type: "button", className, onclick, ...more }, label);

  function select(options, value, onchange, more) {
    const menu = make("select", more, ...options.map(([key, words]) => new Option(words, key, false, key === value)));
    menu.onchange = () => onchange(menu.value);
    return menu;
  }

  function ask(step) {
    const { action_store, roles, types, orders, previewed } = editor;
    const choices = { ...roles, types: Object.fromEntries(types), orders: Object.fromEntries(orders) };
    // Dash discards a response once a newer request is sent, so each request names every changed column.
    alto.send(action_store, { step, choices, names: [...previewed], at: Date.now() });
  }

  function setType(name, type) {
    editor.types.set(name, type);
    if (!["category", "ordered"].includes(type)) editor.orders.delete(name);
    editor.previewed.add(name);
    ask("preview");
  }

  function levelList(column, row) {
    const chosen = (editor.orders.get(column.name) ?? []).filter((level) => column.levels.includes(level));
    const levels = [...new Set([...chosen, ...column.levels])];
    const list = make("ol", { className: "levels" });
    const move = (from, step) => {
      const to = from + step;
      if (to < 0 || to >= levels.length) return;
      levels.splice(to, 0, ...levels.splice(from, 1));
      editor.orders.set(column.name, levels);
      if (!editor.types.has(column.name)) editor.types.set(column.name, column.type);
      row.summary.textContent = levels.join(column.type === "ordered" ? " < " : ", ");
      draw();
      list.children[to].querySelectorAll("button")[step < 0 ? 0 : 1].focus();
    };
    const item = (level, i) =>
      make(
        "li",
        {},
        make("span", {}, level),
        button("↑", "quiet", () => move(i, -1), { ariaLabel: `Move ${level} earlier`, ariaDisabled: String(i === 0) }),
        button("↓", "quiet", () => move(i, 1), { ariaLabel: `Move ${level} later`, ariaDisabled: String(i === levels.length - 1) }),
      );
    const draw = () => list.replaceChildren(...levels.map(item));
    draw();
    return list;
  }

  function newRow({ name, type }) {
    const row = {
      menu: select(Object.entries(TYPES), type, (value) => setType(name, value), { ariaLabel: `Type of ${name}` }),
      summary: make("small"),
      order: make("span"),
      more: make("div", { className: "more" }),
    };
    const menu = make("span", { className: "control" }, row.menu);
    row.item = make("li", {}, make("strong", { title: name }, name), menu, row.summary, row.order, row.more);
    return row;
  }

  // Replace only the menu's options, so that the menu keeps the keyboard's focus.
  function show(column) {
    const { name, levels, note, answers = {} } = column;
    const row = editor.rows.get(name);
    if (row.shown === JSON.stringify(column)) return;
    row.shown = JSON.stringify(column);
    const isAsking = Object.keys(answers).length > 0;
    const type = editor.types.get(name) ?? (isAsking ? "date" : column.type);
    if ((isAsking || type in DATE_ORDERS) && row.menu.length === Object.keys(TYPES).length) {
      row.menu.append(...Object.entries(DATE_ORDERS).map(([key, words]) => new Option(words, key)));
    }
    row.menu.value = type;
    row.summary.textContent = row.summary.title = column.summary;
    const reply = ([key, words]) =>
      button(words, "button", () => {
        row.menu.value = key;
        row.menu.focus();
        setType(name, key);
      });
    const notice = note && make("div", { className: "notice warning" }, make("span", {}, note), ...Object.entries(answers).map(reply));
    row.more.replaceChildren(notice || "");
    const toggle = button("Order", "quiet", () => {
      const list = row.more.querySelector(".levels");
      if (list) list.remove();
      else row.more.append(levelList(column, row));
      toggle.ariaExpanded = String(!list);
    }, { ariaLabel: `Order the levels of ${name}`, ariaExpanded: "false" });
    row.order.replaceChildren(levels.length ? toggle : "");
  }

  function fill({ columns, choices, roles }) {
    editor.types = new Map(Object.entries(choices.types));
    editor.orders = new Map(Object.entries(choices.orders));
    // Saving stores the subject column on screen, even if it was guessed. The time column is stored
    // only if the user chose it.
    editor.roles = { subject: roles.subject, time: choices.time };
    const names = columns.map(({ name }) => [name, name]);
    const role = (key, label, none, note) => {
      const menu = select([["", none], ...names], roles[key], (value) => (editor.roles[key] = value), { id: `columns-${key}` });
      const caption = make("label", { htmlFor: menu.id }, label);
      return make("div", { className: "field" }, caption, make("span", { className: "control" }, menu), make("small", {}, note));
    };
    editor.rows = new Map(columns.map((column) => [column.name, newRow(column)]));
    columns.forEach(show);
    // Columns with a question or a warning come first.
    const sorted = [...columns].sort((a, b) => Boolean(b.note) - Boolean(a.note));
    const list = make("ul", { className: "column-list" }, ...sorted.map(({ name }) => editor.rows.get(name).item));
    const none = make("p", { className: "empty", hidden: true }, "No column has that name.");
    const words = `Find among ${columns.length} columns`;
    const search = make("input", { type: "search", placeholder: words, ariaLabel: words });
    search.oninput = () => {
      const typed = search.value.trim().toLowerCase();
      for (const [name, { item }] of editor.rows) item.hidden = !name.toLowerCase().includes(typed);
      none.hidden = Boolean(list.querySelector(":scope > :not([hidden])"));
    };
    search.onkeydown = (event) => event.key === "Enter" && ask("save");
    const subject = role("subject", "Subject", "None: samples are independent", "Whose sample it is. Tests count subjects, not samples.");
    const time = role("time", "Time", "None", "When it was taken. Orders each subject's samples.");
    // Save is above the list, so that the keyboard reaches it without crossing every column.
    const save = button("Save", "button primary", () => ask("save"));
    const cancel = button("Cancel", "button", () => editor.dialog.close());
    const tools = make("div", { className: "column-tools" }, search, cancel, save);
    editor.body.replaceChildren(make("div", { className: "pair" }, subject, time), tools, editor.error, list, none);
    subject.querySelector("select").focus();
  }

  alto.on("click", "[data-columns]", (opener) => {
    const body = make("div", { className: "stack" }, make("div", { className: "busy" }, "Reading the columns…"));
    const error = make("div", { className: "notice error", role: "alert", hidden: true });
    const head = make("div", { className: "card-head" }, make("h2", {}, "Metadata columns"), button("×", "close", null, { ariaLabel: "Close" }));
    const hint = make("small", {}, "Numbers and dates are tested as trends, categories as groups, and identifiers not at all. No model is refitted.");
    const dialog = make("dialog", { id: "columns", ariaLabel: "Metadata columns" }, make("div", { className: "stack" }, head, hint, body));
    dialog.onclose = () => {
      dialog.remove();
      if (editor?.dialog === dialog) editor = undefined;
    };
    const empty = { roles: {}, types: new Map(), orders: new Map(), previewed: new Set() };
    editor = { dialog, body, error, action_store: opener.dataset.columns, ...empty };
    document.body.append(dialog);
    dialog.showModal();
    ask("open");
  });

  addEventListener("popstate", () => editor?.dialog.close());

  alto.columnsReplied = (reply) => {
    if (!editor || !reply) return;
    Object.assign(editor.error, { textContent: reply.error ?? "", hidden: !reply.error });
    if (reply.saved) editor.dialog.close();
    else if (reply.roles) fill(reply);
    else if (editor.rows) reply.columns?.forEach(show);
    else if (reply.error) editor.body.replaceChildren(editor.error);
  };
})();
