import { fetchPage } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { button, linkButton } from "./button.js";
import { filterBar, filterValues, isFiltered } from "./filters.js";
import { empty, notice } from "./layout.js";
import { table } from "./table.js";

const PAGE = 50;
const LARGEST_PAGE = 250;

/**
 * A connection as a filterable table that loads page by page.
 *
 * `source` is { field, type, selection }, `within` is a fixed part of the filter, and `nothing`
 * is the empty state. The rest goes to `table`. Gives { element, reload, filter }.
 */
export async function listing({ source, filters = [], within, nothing, ...layout }) {
  filters = filters.flat().filter(Boolean);
  const body = h("div.listing");
  const filter = () => ({ ...filterValues(filters), ...within });
  let rows = [];
  let latest;

  async function load({ after, first = PAGE } = {}) {
    const request = (latest = Symbol());
    const { nodes, pageInfo } = await fetchPage({ ...source, filter: filter(), first, after });
    if (request !== latest) return;
    rows = after ? [...rows, ...nodes] : nodes;
    const focused = body.querySelector("a:focus")?.href;
    const more = () => load({ after: pageInfo.endCursor });
    fill(
      body,
      rows.length ? table(rows, layout) : empty(isFiltered(filters) ? noMatch() : nothing),
      pageInfo.hasNextPage && h("div.more", button("Show more", more)),
    );
    [...body.querySelectorAll("a")]
      .find(({ href }) => href === focused)
      ?.focus({ preventScroll: true });
  }

  const start = () =>
    load().catch((error) => {
      if (!error.code) throw error;
      fill(body, notice("bad", error.message), h("div.more", button("Try again", start)));
    });
  await start();
  const isNarrowed = isFiltered(filters) || filters.some((each) => each.unset);
  const isBare = !filters.length || (!rows.length && !isNarrowed);
  const bar = h("div", { hidden: isBare }, filterBar(filters, start));
  return {
    element: h("div.stack", bar, body),
    filter,
    async reload() {
      if (rows.length > LARGEST_PAGE) return; // A reader this deep would lose their place.
      await load({ first: Math.max(rows.length, PAGE) });
      if (rows.length && filters.length) bar.hidden = false;
    },
  };
}

function noMatch() {
  return {
    symbol: "search",
    title: "Nothing matches",
    text: "Loosen a filter, or clear them all.",
    action: linkButton("Clear filters", location.pathname),
  };
}
