// Building pages. Text only ever becomes text nodes, and the content security policy forbids
// turning a string into markup.
import { queryText } from "./api.js";
import { sentence } from "./words.js";

function fill(node, classes, contents) {
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const content of contents.flat(Infinity)) {
    if (content instanceof Node || typeof content === "string") {
      node.append(content);
    } else if (content) {
      for (const [name, value] of Object.entries(content)) {
        if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
        else if (value !== false) node.setAttribute(name, value);
      }
    }
  }
  return node;
}

// h("a.button", { href }, "Open") takes nodes, text and attributes, and skips what is false.
export function h(selector, ...contents) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, contents);
}

export function svg(selector, ...contents) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, contents);
}

export const address = (page, fields = {}) => `#${page}?${queryText(fields)}`.replace(/\?$/, "");

// An id or reference, which cannot change the writing direction of the text around it.
export const name = (text) => h("bdi.name", text);

export const link = (page, fields, ...contents) =>
  h("a", { href: address(page, fields) }, contents);

export const heading = (title, subtitle, ...actions) =>
  h("header", h("div", h("h1", title), h("p.hint", subtitle)), h("div.actions", actions));

export const card = (title, ...contents) => h("section.card", h("h2", title), contents);

export const empty = (text) => h("p.empty", text);

export const tile = (label, value, note) =>
  h("div.card.tile", h("span", label), h("strong", value), h("small", note));

export const facts = (pairs) =>
  h("dl", pairs.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))));

// A column is [title, row => contents, "number" or another class].
export function table(columns, rows, ifEmpty) {
  if (!rows.length) return empty(ifEmpty);
  const cell = (tag, kind, ...contents) => h(kind ? `${tag}.${kind}` : tag, contents);
  return h("div.table", h("table",
    h("thead",
      h("tr", columns.map(([title, , kind]) => cell("th", kind, { scope: "col" }, title)))),
    h("tbody", rows.map((row) =>
      h("tr", columns.map(([, show, kind]) => cell("td", kind, show(row))))))));
}

export const field = (label, control) => h("label", label, control);

export const input = (key, value, attributes) =>
  h("input", { name: key, value: value || "", autocomplete: "off" }, attributes);

export const select = (key, value, labels) => h("select", { name: key },
  Object.entries(labels).map(([option, label]) =>
    h("option", { value: option, selected: option === value }, label)));

export const valuesOf = (form) =>
  Object.fromEntries([...new FormData(form)].map(([key, value]) => [key, value.trim()]));

// A form whose values go into the page's address.
export const filters = (page, action, ...fields) => h("form.filters", fields, h("button", action), {
  onsubmit(event) {
    event.preventDefault();
    const target = address(page, valuesOf(event.target));
    if (location.hash === target) refresh();
    else location.hash = target;
  },
});

export const refresh = () => dispatchEvent(new Event("hashchange"));

let noticeTimer;

export function notify(text, kind = "") {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  notice.className = kind;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 6000);
}

// A button that runs one action at a time, and shows its failure.
export function button(selector, label, action) {
  const node = h(selector, { type: "button" }, label);
  node.addEventListener("click", async () => {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    try {
      await action();
    } catch (failure) {
      notify(sentence(failure.message), "failed");
    }
    node.ariaBusy = null;
  });
  return node;
}

// Resolves to the values of the dialog's fields, or to null if it is cancelled.
export function ask(title, contents, action) {
  const form = h("form", { method: "dialog" }, h("h2", title), contents, h("div.actions",
    h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
    h("button.danger", { value: "yes" }, action)));
  const dialog = h("dialog.card", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    resolve(dialog.returnValue ? valuesOf(form) : null);
    dialog.remove();
  }));
}

// Replaces a node's contents, and keeps the keyboard's place among its controls.
export function redraw(node, ...contents) {
  const controls = () => [...node.querySelectorAll("a, button")];
  const place = controls().indexOf(document.activeElement);
  node.replaceChildren();
  fill(node, [], contents);
  const next = controls()[Math.min(place, controls().length - 1)];
  if (next) next.focus({ preventScroll: true });
}

const problem = (failure, retry) =>
  h("p.error", { role: "alert" }, sentence(failure.message), " ", button("button", "Retry", retry));

// A part of a page that shows what `load(reload)` gives, or else its failure. With `everyMs`, it
// loads again for as long as it is on a visible page.
export function loading(load, everyMs) {
  const node = h("div.loaded", { "aria-busy": true }, empty("Loading…"));
  let shown;
  async function reload() {
    const fresh = h("div", await load(reload).catch((failure) => problem(failure, reload)));
    if (!everyMs || !fresh.isEqualNode(shown)) {
      shown = fresh.cloneNode(true);
      redraw(node, [...fresh.childNodes]);
    }
    node.removeAttribute("aria-busy");
  }
  async function poll() {
    if (!node.isConnected) return;
    if (!document.hidden) await reload();
    setTimeout(poll, everyMs);
  }
  reload().then(() => everyMs && setTimeout(poll, everyMs));
  return node;
}

// Rows that come in pages. `fetchPage(cursor)` gives { rows, next }; `draw(rows, again)` shows all
// of them so far, and may call `again` when it has changed some.
export function paged(fetchPage, draw) {
  return loading(async () => {
    const node = h("div");
    const rows = [];
    let next;
    const again = () =>
      redraw(node, draw(rows, again), next && h("p.more", button("button", "Show more", more)));
    async function more() {
      const page = await fetchPage(next);
      rows.push(...page.rows);
      next = page.next;
      again();
    }
    await more();
    return node;
  });
}
