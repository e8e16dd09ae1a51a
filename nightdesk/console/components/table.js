import { h } from "../lib/dom.js";

/**
 * A column is [heading, (row) => content, className]. The first names the row, and `href(row)`
 * or `open(row)` makes the whole row a way in. On a phone the other cells flow beneath it.
 * The class "number" aligns right, "wide" is hidden on a phone, and "actions" holds buttons.
 */
export function table(rows, { columns, href, open }) {
  const shown = columns.filter(Boolean);
  const heading = ([label, , name]) =>
    h("th", { class: name, scope: "col" }, name === "actions" ? h("span.unseen", label) : label);

  function lead(row, content) {
    if (href) return h("a.row-link", { href: href(row) }, content);
    if (open) return h("button.row-link", { type: "button", onclick: () => open(row) }, content);
    return content;
  }

  const line = (row) =>
    h(
      "tr",
      shown.map(([, cell, name], index) =>
        h("td", { class: name }, index ? cell(row) : lead(row, cell(row))),
      ),
    );
  return h("table.table", h("thead", h("tr", shown.map(heading))), h("tbody", rows.map(line)));
}

/** A cell's main text, with a quieter line under it. */
export function titled(title, detail) {
  return [h("span.title", title), detail && h("span.detail", detail)];
}
