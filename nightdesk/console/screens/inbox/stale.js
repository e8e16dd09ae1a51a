// A proposal is stale once something that it depends on has changed.

import { actionTitle } from "../../components/action.js";
import { formDialog } from "../../components/dialog.js";
import { notice } from "../../components/layout.js";
import { lookUpEach } from "../../lib/api.js";
import { h } from "../../lib/dom.js";

export function staleNotice(reasons) {
  return (
    reasons?.length > 0 &&
    notice("warn", h("b", "Changed since it was proposed. "), reasons.join(" "))
  );
}

/** The feed does not carry changes to rentals, so the cards ask. */
export async function checkFreshness(cards) {
  const ids = cards.map(({ action }) => action.id);
  (await lookUpEach("action", ids, "staleReasons")).forEach((found, index) => {
    if (found?.staleReasons) cards[index].showStaleness(found.staleReasons);
  });
}

export function confirmStale({ action }, save) {
  formDialog({
    title: "Approve it anyway?",
    intro: h("div.stack.tight", h("p", actionTitle(action)), staleNotice(action.staleReasons)),
    submit: "Approve anyway",
    save,
  });
}
