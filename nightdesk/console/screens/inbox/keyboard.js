import { dialog } from "../../components/dialog.js";
import { facts } from "../../components/layout.js";
import { h } from "../../lib/dom.js";
import { navigate } from "../../lib/router.js";

const HELP = [
  ["J", "Next proposal"],
  ["K", "Previous proposal"],
  ["A", "Approve"],
  ["E", "Edit, then approve"],
  ["R", "Reject"],
  ["X", "Select"],
  ["O", "Open"],
  ["Shift A", "Approve the selected ones"],
  ["Shift R", "Reject the selected ones"],
  ["Ctrl Enter", "Send a form"],
];

export function showShortcuts() {
  dialog("Keyboard shortcuts", facts(HELP.map(([key, text]) => [h("kbd", key), text])));
}

/** Keys act on the card that has the focus. It stays there, so a double press decides only one. */
export function listenToKeys(cards, signal) {
  addEventListener("keydown", onKey, { signal });

  function onKey(event) {
    const isTyping = event.target.matches("select, textarea, input:not([type=checkbox])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    const all = cards();
    const index = all.findIndex(({ element }) => element.contains(document.activeElement));
    const card = all[index];
    const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
    const press = (within) => within?.querySelector(`[data-key="${key}"]`)?.click();
    // Nobody decides a card that they cannot see.
    const decide = () => (card?.isInView() ? press(card.element) : card?.element.scrollIntoView());
    const command = {
      j: () => focus(all.slice(index + 1)),
      k: () => focus(all.slice(0, Math.max(index, 0)).reverse()),
      a: decide,
      e: decide,
      r: decide,
      x: () => card?.box.click(),
      o: () => card && navigate(card.address),
      A: () => press(document.querySelector(".bulk:not([hidden])")),
      R: () => press(document.querySelector(".bulk:not([hidden])")),
      "?": showShortcuts,
    }[key];
    if (!command) return;
    event.preventDefault();
    if (!event.repeat || "jk".includes(key)) command();
  }
}

function focus(candidates) {
  const element = candidates.find((card) => card.isPending())?.element;
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest" });
}
