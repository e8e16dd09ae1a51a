import { fetchPage } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { poll } from "../lib/fresh.js";
import { button, linkButton } from "./button.js";
import { filterBar } from "./filters.js";
import { empty, notice } from "./layout.js";
import { table } from "./table.js";
import { toast } from "./toast.js";

const PAGE = 50;
const LARGEST_PAGE = 250;
const REACTION_MS = 700;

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
  let rows = [];
  let drawn;
  let latest;
  let shiftedAt = -Infinity;

  async function load({ after, first = PAGE } = {}) {
    const request = (latest = Symbol());
    const { nodes, pageInfo } = await fetchPage({ ...source, filter: filter(), first, after });
    if (request !== latest) return;
    rows = after ? [...rows, ...nodes] : nodes;
    if (sortText && rows.length <= PAGE && !pageInfo.hasNextPage) {
      rows.sort((a, b) => sortText(a).localeCompare(sortText(b), undefined, { numeric: true }));
    }
    const state = JSON.stringify([rows, pageInfo, bar.isUsed()]);
    if (state === drawn) return; // A button that is in use stays where it is.
    drawn = state;
    const more = () => load({ after: pageInfo.endCursor });
    redraw(
      body,
      rows.length ? table(rows, layout) : empty(bar.isUsed() ? noMatch() : nothing),
      pageInfo.hasNextPage && h("div.more", button("Show more", more)),
    );
  }

  async function start() {
    try {
      await load();
    } catch (error) {
      if (!error.code) throw error;
      drawn = null;
      fill(body, notice("bad", error.message), h("div.more", button("Try again", start)));
    }
  }

  async function reload() {
    if (rows.length > LARGEST_PAGE) return; // A reader this deep would lose their place.
    await load({ first: Math.max(rows.length, PAGE) });
    if (rows.length && filters.length) bar.element.hidden = false;
  }

  async function follow() {
    const before = rows;
    await reload();
    if (before.some(({ id }, index) => id !== rows[index]?.id)) shiftedAt = performance.now();
  }

  /** A row's button acts at once, and the press may have been meant for the row that was there. */
  function refuseAfterShift(event) {
    if (performance.now() - shiftedAt > REACTION_MS || !event.target.closest("td .button")) return;
    event.stopPropagation();
    toast("The list has just changed. Check the row, and press again.");
  }

  await start();
  if (signal) poll(signal, follow);
  body.addEventListener("click", refuseAfterShift, { capture: true });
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
