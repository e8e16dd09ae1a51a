// A proposal is stale once something that it depends on has changed.

import { OUTCOME } from "../../components/action.js";
import { notice } from "../../components/layout.js";
import { lookUpEach } from "../../lib/api.js";
import { h } from "../../lib/dom.js";

export const STALENESS = "staleReasons staleKey";

export function staleNotice(reasons) {
  const lead = h("b", "Changed since it was proposed. ");
  return reasons.length > 0 && notice("warn", lead, reasons.join(" "));
}

/** Reads the state of these cards again. The feed does not carry changes to rentals. */
export async function checkFreshness(cards) {
  const ids = cards.map(({ action }) => action.id);
  (await lookUpEach("action", ids, `${OUTCOME} ${STALENESS}`)).forEach((found, index) => {
    if (found?.id) cards[index].update(found);
  });
}
