// Drawing again when nobody asked, while a person may be reading or about to press.

import { keepingFocus } from "../lib/dom.js";
import { poll } from "../lib/fresh.js";
import { nameTab } from "./layout.js";
import { toast } from "./toast.js";

const REACTION_MS = 700;
const movedAt = new WeakMap();

// A key's press has no `detail`, and goes to the focused button wherever that now is.
addEventListener(
  "click",
  (event) => {
    const sinceMove = performance.now() - movedAt.get(event.target.closest("button"));
    if (!(event.detail && sinceMove <= REACTION_MS)) return;
    event.stopPropagation();
    toast("The page has just changed. Check it, and press again.");
  },
  { capture: true },
);

/** Runs `change`. A button that it puts where another was expected refuses presses for a moment. */
export function guardingPresses(element, change) {
  const buttons = () => [...element.querySelectorAll(".button[type=button]:not(.more *)")];
  const before = new Set(buttons().map(meaningAndPlace));
  change();
  for (const each of buttons()) {
    if (!before.has(meaningAndPlace(each))) movedAt.set(each, performance.now());
  }
}

function meaningAndPlace(button) {
  const { x, y } = button.getBoundingClientRect();
  const record = button.closest("[data-id]")?.dataset.id;
  return [record, button.textContent, Math.round(x), Math.round(y)].join();
}

/** The page that `draw` makes of what `read` gives, drawn again whenever that has changed. */
export async function followed(signal, read, draw, first) {
  first ??= await read();
  let drawn = JSON.stringify(first);
  const page = draw(first);

  function replace(data) {
    const tabsScrolled = page.querySelector(".tabs")?.scrollLeft;
    keepingFocus(page, () => page.replaceChildren(...draw(data).children));
    page.querySelector(".tabs")?.scrollTo(tabsScrolled, 0);
    nameTab(page);
  }

  poll(signal, async () => {
    const data = await read();
    if (signal.aborted || JSON.stringify(data) === drawn) return;
    drawn = JSON.stringify(data);
    guardingPresses(page, () => replace(data));
  });
  return page;
}
