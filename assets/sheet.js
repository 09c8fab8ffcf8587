// Set-up's grid, drawn from what components/pages/setup_sheet.py puts in `data-sheet`.
// The cells are plain elements, because each Dash component on screen slows every later click.
(() => {
  const ROLES = {
    counts: "Counts",
    names: "Names",
    metadata: "Metadata",
    taxonomy: "Annotation",
    total: "Total",
    ignored: "Ignored",
    doubtful: "In doubt",
  };
  const MOVES = [
    ["Counts", "as_features", ["counts"]],
    ["Metadata", "as_metadata", ["metadata", "taxonomy"]],
    ["Ignore", "ignore", ["ignored"]],
  ];
  const NOUNS = { row: "Row", column: "Column" };
  const LAST_HEADER_ROW = 50;
  const MOST_FOUND = 8;
  const drawn = new WeakMap();
  // A "line" is a row or a column. This is the line whose heading was last used, which gets the
  // focus again once the grid is redrawn.
  let lastUsed;
  let menuButton;

  function make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  const place = (noun, line) => `${NOUNS[noun]} ${line.number.toLocaleString("en")}`;
  const title = (noun, line) => [place(noun, line), line.name].filter(Boolean).join(", ");
  const verdict = (line) => [ROLES[line.role], line.reason].filter(Boolean).join(": ");

  // The corrections that make sense for a row or column, as [label, change].
  function choices(sheet, noun, line) {
    if (!sheet.canCorrect || !line.number) return [];
    const { names, byPosition } = sheet[noun];
    const isNamed = line.number <= names.length && !byPosition.includes(line.number);
    if (!isNamed && !sheet.hasPositions) return [];
    // Matrix formats store names apart from the cells. They are shown as row 0, and no other row can
    // be the header.
    const mayBeHeader = noun === "row" && sheet.row.lines[0].number > 0 && line.number <= LAST_HEADER_ROW;
    if (line.role === "names") return mayBeHeader ? [["Not a header", { header: 0 }]] : [];
    const lines = [isNamed ? names[line.number - 1] : `${noun}:${line.number}`];
    const header = sheet.row.lines.findLast((row) => row.role === "names")?.number ?? 0;
    const isAboveHeader = noun === "row" && line.number < header;
    const cells = sheet.cells[sheet.row.lines.indexOf(line)];
    const found = MOVES.filter(([, to, roles]) => line.role && !roles.includes(line.role) && !(isAboveHeader && to === "as_features"))
      .map(([label, to]) => [label, { lines, to }]);
    if (mayBeHeader && (!cells || cells.some(Boolean))) found.push(["Use as the header", { header: line.number }]);
    if (sheet.chosen.includes(lines[0])) found.push(["Undo my choice", { lines, to: "" }]);
    return found;
  }

  // The menu is no popover, because Safari 16 has none.
  function closeMenu() {
    const menu = document.getElementById("sheet-menu");
    if (!menu || menu.hidden) return;
    if (menu.contains(document.activeElement)) menuButton.focus();
    menu.hidden = true;
  }

  function openMenu(sheet, noun, line, button) {
    const menu = document.getElementById("sheet-menu");
    const items = choices(sheet, noun, line).map(([label, payload]) => {
      const onclick = () => {
        closeMenu();
        lastUsed = `${noun}:${line.number}`;
        alto.send("draft-change", { payload, at: Date.now() });
      };
      return make("button", { type: "button", role: "menuitem", onclick }, label);
    });
    menu.ariaLabel = title(noun, line);
    menu.replaceChildren(make("div", {}, make("strong", {}, title(noun, line)), make("small", {}, verdict(line))), ...items);
    menuButton = button;
    menu.hidden = false;
    const { left, top, bottom } = button.getBoundingClientRect();
    const fitsBelow = bottom + menu.offsetHeight + 8 < innerHeight;
    menu.style.left = `${scrollX + Math.max(8, Math.min(left, innerWidth - menu.offsetWidth - 8))}px`;
    menu.style.top = `${scrollY + (fitsBelow ? bottom + 2 : Math.max(8, top - menu.offsetHeight - 2))}px`;
    items[0].focus();
  }

  // A button that opens a line's menu, or plain text where there is nothing to choose.
  function opener(sheet, noun, line, ...content) {
    if (!choices(sheet, noun, line).length) return make("span", {}, ...content);
    const ariaLabel = [title(noun, line), verdict(line)].filter(Boolean).join(". ");
    const button = make("button", { type: "button", ariaHasPopup: "menu", ariaLabel }, ...content);
    button.dataset.line = `${noun}:${line.number}`;
    button.onclick = () => openMenu(sheet, noun, line, button);
    return button;
  }

  function head(sheet, noun, line) {
    const isPlain = ["", "counts", "names"].includes(line.role) && !(line.role === "counts" && line.reason);
    const label = make("b", {}, line.number ? line.number.toLocaleString("en") : "", !isPlain && ` · ${ROLES[line.role]}`);
    const content = opener(sheet, noun, line, label, !isPlain && make("small", {}, line.reason));
    if (!line.number) return make("td", { className: "corner" });
    return make("th", { scope: noun === "row" ? "row" : "col", className: line.role, title: verdict(line) }, content);
  }

  // The indices of the lines in the preview, with null at each gap where lines are left out.
  function withGaps(lines, size) {
    const places = lines.flatMap((line, i) => (line.number > (lines[i - 1]?.number ?? 0) + 1 ? [null, i] : [i]));
    return lines.at(-1)?.number < size ? [...places, null] : places;
  }

  function cell(text, row, column) {
    const order = ["ignored", "doubtful", "total", "metadata", "taxonomy", "counts"];
    const roles = [row.role, column.role];
    const role = order.find((it) => roles.includes(it)) ?? "";
    const isName = roles.includes("names");
    return make("td", { className: `${role} ${isName ? "name" : ""} ${column.role === "names" ? "id" : ""}`, title: text }, text);
  }

  function grid(sheet) {
    const [rows, columns] = ["row", "column"].map((noun) => withGaps(sheet[noun].lines, sheet.shape[noun]));
    const gap = (mark) => make("td", { className: "gap" }, mark);
    const top = columns.map((j) => (j === null ? gap("…") : head(sheet, "column", sheet.column.lines[j])));
    const body = rows.map((i) => {
      if (i === null) return make("tr", { className: "gap" }, make("td", { className: "corner" }, "…"), make("td", { colSpan: columns.length }));
      const row = sheet.row.lines[i];
      const cells = columns.map((j) => (j === null ? gap("") : cell(sheet.cells[i][j], row, sheet.column.lines[j])));
      return make("tr", {}, head(sheet, "row", row), ...cells);
    });
    const table = make("table", {}, make("thead", {}, make("tr", {}, make("td", { className: "corner" }), ...top)), make("tbody", {}, ...body));
    return make("div", { className: "sheet-grid", tabIndex: 0, role: "group", ariaLabel: "The sheet as it was read" }, table);
  }

  function legend(sheet) {
    const used = new Set([...sheet.row.lines, ...sheet.column.lines].map((line) => line.role));
    const roles = Object.keys(ROLES).filter((role) => role !== "names" && used.has(role));
    if (roles.length < 2) return null;
    return make("ul", { className: "sheet-legend" }, ...roles.map((role) => make("li", {}, make("i", { className: role }), ROLES[role])));
  }

  // Find lines by part of their name, with exact matches first, or by a position such as "column 12".
  function find(sheet, words) {
    const [exact, partial] = [[], []];
    const [, wanted, digits] = words.replaceAll(",", "").match(/^(row|column)?[ :]*(\d+)$/) ?? [];
    for (const noun of ["column", "row"]) {
      const number = Number(digits);
      sheet[noun].names.forEach((name, i) => {
        const lower = name.toLowerCase();
        if (lower.includes(words)) (lower === words ? exact : partial).push([noun, i + 1]);
      });
      const isFound = [...exact, ...partial].some(([side, n]) => side === noun && n === number);
      if (sheet.hasPositions && (wanted ?? noun) === noun && number > 0 && number <= sheet.shape[noun] && !isFound) exact.push([noun, number]);
    }
    return [...exact, ...partial];
  }

  function search(sheet) {
    const results = make("ul", { className: "sheet-found", ariaLive: "polite" });
    const box = make("input", { type: "search", placeholder: "Find a row or column", ariaLabel: "Find a row or column" });
    box.oninput = () => {
      const words = box.value.trim().toLowerCase();
      const found = words ? find(sheet, words) : [];
      const items = found.slice(0, MOST_FOUND).map(([noun, number]) => {
        const { lines, names, roles } = sheet[noun];
        const unshown = { number, name: (names[number - 1] ?? "").slice(0, 60), role: roles[number] ?? "counts" };
        const line = lines.find((it) => it.number === number) ?? unshown;
        const about = make("small", {}, `${place(noun, line)} · ${ROLES[line.role]}`);
        return make("li", { className: line.role }, opener(sheet, noun, line, make("b", {}, line.name), about));
      });
      const more = found.length - items.length;
      const note = more ? `${more.toLocaleString("en")} more. Type more of the name.` : words && !found.length && "No name has that. You can also type a place, such as “column 12”.";
      results.replaceChildren(...items, ...(note ? [make("li", { className: "more" }, note)] : []));
    };
    box.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      results.querySelector("button")?.click();
    };
    return [box, results];
  }

  function draw(element) {
    const sheet = JSON.parse(element.dataset.sheet);
    const hasRoles = sheet.row.lines.some((line) => line.role);
    const [box, results] = sheet.canCorrect && hasRoles ? search(sheet) : [];
    const hint = hasRoles ? "Click the number of a row or column to change how it is read." : "Click the number of a row to make it the header.";
    const top = sheet.canCorrect && make("div", { className: "sheet-top" }, make("small", {}, hint), box);
    const menu = make("div", { id: "sheet-menu", hidden: true, role: "menu" });
    element.replaceChildren(...[top, results, grid(sheet), legend(sheet), menu].filter(Boolean));
    if (lastUsed) (element.querySelector(`[data-line="${lastUsed}"]`) ?? box)?.focus();
    lastUsed = null;
  }

  addEventListener("pointerdown", (event) => event.target.closest?.("#sheet-menu") || closeMenu());
  addEventListener("keydown", (event) => ["Escape", "Tab"].includes(event.key) && closeMenu());

  alto.on("keydown", "#sheet-menu", (menu, event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const items = [...menu.querySelectorAll("button")];
    items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
  });

  new MutationObserver(() => {
    const element = document.getElementById("sheet");
    if (!element || drawn.get(element) === element.dataset.sheet) return;
    drawn.set(element, element.dataset.sheet);
    draw(element);
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-sheet"] });
})();
