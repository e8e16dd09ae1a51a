import { h } from "./dom.js";

// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. Where
// lists are written with semicolons it misses our quotes, so a cell can start inside the text too.
const BEFORE_FORMULA = /(?<=^|[;\t\r\n])(?=[\p{Zs}"]*[=+\-@＝＋－＠])|^(?=[\t\r\n])/gu;
const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read the file as UTF-8.

export function downloadCsv(name, rows) {
  const text = rows.map((row) => `${row.map(cell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...text], { type: "text/csv" }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function cell(value) {
  const text = typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
  return `"${text.replace(BEFORE_FORMULA, "'").replaceAll('"', '""')}"`;
}
