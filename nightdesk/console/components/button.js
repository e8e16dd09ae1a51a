import { h } from "../lib/dom.js";
import { icon } from "./icon.js";
import { toastError } from "./toast.js";

// By the second half of a double click, another button may have taken the first one's place.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

/**
 * `kind` is "primary", "danger" or "quiet". While an async `press` runs, further presses are
 * ignored, and its failure is shown.
 */
export function button(label, press, { kind = "plain", symbol, ...attributes } = {}) {
  const element = h(
    `button.button.${kind}`,
    { type: "button", onclick: () => whileBusy(element, press), ...attributes },
    symbol && icon(symbol),
    label,
  );
  return element;
}

export function linkButton(label, href, { kind = "plain", symbol } = {}) {
  return h(`a.button.${kind}`, { href }, symbol && icon(symbol), label);
}

/** Not `disabled`, which would throw the keyboard's focus off the element. */
export async function whileBusy(element, job) {
  if (element.ariaDisabled) return;
  element.ariaDisabled = "true";
  try {
    await job();
  } catch (error) {
    toastError(error);
  } finally {
    element.ariaDisabled = null;
  }
}
