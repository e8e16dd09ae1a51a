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
      { "data-id": row.id },
      shown.map(([, cell, name], index) =>
        h("td", { class: name }, index ? cell(row) : lead(row, cell(row))),
      ),
    );
  return h("table.table", h("thead", h("tr", shown.map(heading))), h("tbody", rows.map(line)));
}

/**
 * Gives a table the rows of a newer one. Those whose id `isSame` stay as they are, so that focus
 * stays on them and the browser holds them still while rows come and go above.
 */
export function updateTable({ tBodies: [body] }, newer, isSame) {
  const present = new Map([...body.rows].map((line) => [line.dataset.id, line]));
  const lines = [...newer.tBodies[0].rows].map((line) =>
    isSame(line.dataset.id) ? present.get(line.dataset.id) : line,
  );
  for (const line of present.values()) if (!lines.includes(line)) line.remove();
  lines.forEach((line, index) => {
    if (body.rows[index] !== line) body.insertBefore(line, body.rows[index] ?? null);
  });
}

/** A cell's main text, with a quieter line under it. */
export function titled(title, detail) {
  return [h("span.title", title), detail && h("span.detail", detail)];
}
