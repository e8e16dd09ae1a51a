import { fetchPage } from "../lib/api.js";
import { fill, h, keepingFocus } from "../lib/dom.js";
import { poll } from "../lib/fresh.js";
import { button, linkButton } from "./button.js";
import { filterBar } from "./filters.js";
import { guardingPresses } from "./following.js";
import { empty, notice } from "./layout.js";
import { table, updateTable } from "./table.js";

const PAGE = 50;
const LARGEST_PAGE = 250;

/**
 * A connection as a filterable table that loads page by page.
 *
 * `source` is { field, type, selection }, `within` is a fixed part of the filter, and `nothing`
 * is the empty state. With `signal`, it follows changes until that aborts. The rest goes to `table`.
 * The API lists the newest first, so only a list of one page is sorted by `sortText(row)`.
 * Gives { element, reload, filter }.
 */
export async function listing({
  source,
  filters = [],
  within,
  nothing,
  signal,
  sortText,
  ...layout
}) {
  filters = filters.flat().filter(Boolean);
  const body = h("div.listing");
  const bar = filterBar(filters, start);
  const filter = () => ({ ...bar.values(), ...within });
  const more = h(
    "div.more",
    button("Show more", () => (asked = load({ after: cursor }))),
  );
  let rows = [];
  let drawnRows = new Map();
  let cursor, drawn, latest, asked;

  async function load({ after, first = PAGE, isUnasked } = {}) {
    const request = (latest = Symbol());
    const wanted = { ...source, selection: `id ${source.selection}`, filter: filter() };
    const { nodes, pageInfo } = await fetchPage({ ...wanted, first, after });
    if (request !== latest) return;
    rows = after ? [...rows, ...nodes] : nodes;
    cursor = pageInfo.endCursor;
    if (sortText && rows.length <= PAGE && !pageInfo.hasNextPage) {
      rows.sort((a, b) => sortText(a).localeCompare(sortText(b), undefined, { numeric: true }));
    }
    const state = JSON.stringify([rows, pageInfo, bar.isUsed()]);
    if (state === drawn) return; // A button that is in use stays where it is.
    drawn = state;
    const change = () => keepingFocus(body, () => draw(pageInfo));
    if (isUnasked) guardingPresses(body, change);
    else change();
  }

  function draw({ hasNextPage }) {
    const [before, shown] = [drawnRows, body.querySelector(":scope > table")];
    drawnRows = new Map(rows.map((row) => [row.id, JSON.stringify(row)]));
    const isSame = (id) => before.has(id) && before.get(id) === drawnRows.get(id);
    if (!rows.length) fill(body, empty(bar.isUsed() ? noMatch() : nothing));
    else if (shown) updateTable(shown, table(rows, layout), isSame);
    else fill(body, table(rows, layout));
    if (!hasNextPage) more.remove();
    else if (!body.contains(more)) body.append(more);
  }

  async function start() {
    try {
      await (asked = load());
    } catch (error) {
      if (!error.code) throw error;
      drawn = null;
      fill(body, notice("bad", error.message), h("div.more", button("Try again", start)));
    }
  }

  async function reload({ isUnasked } = {}) {
    await Promise.allSettled([asked]); // Or it would overtake "Show more", which would do nothing.
    if (rows.length > LARGEST_PAGE) return; // A reader this deep would lose their place.
    await load({ first: Math.max(rows.length, PAGE), isUnasked });
    if (rows.length && filters.length) bar.element.hidden = false;
  }

  async function follow() {
    try {
      await reload({ isUnasked: true });
    } catch (error) {
      if (drawn !== null) throw error; // Otherwise the list already says that it failed.
    }
  }

  await start();
  if (signal) poll(signal, follow);
  const isNarrowed = bar.isUsed() || filters.some((each) => each.unset);
  bar.element.hidden = !filters.length || (!rows.length && !isNarrowed);
  return { element: h("div.stack", bar.element, body), filter, reload };
}

function noMatch() {
  return {
    symbol: "search",
    title: "Nothing matches",
    text: "Loosen a filter, or clear them all.",
    action: linkButton("Clear filters", location.pathname),
  };
}
