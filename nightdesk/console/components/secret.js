import { h } from "../lib/dom.js";

/** A code or password, covered until it is pressed. A redraw does not cover it again. */
export function secret(text, label) {
  if (!text) return null;
  const revealed = h("code", { "data-secret": label }, text);
  const isSame = (each) => each.isEqualNode(revealed);
  if ([...document.querySelectorAll("[data-secret]")].some(isSame)) return revealed;
  const reveal = () => cover.replaceWith(revealed);
  const cover = h(
    "button.cover",
    { type: "button", "aria-label": `Show ${label}`, onclick: reveal },
    "•••• Show",
  );
  return cover;
}
