import { h } from "../lib/dom.js";

/** A code or password, covered until it is pressed. */
export function secret(text, label) {
  if (!text) return null;
  const reveal = () => cover.replaceWith(h("code", text));
  const cover = h(
    "button.cover",
    { type: "button", "aria-label": `Show ${label}`, onclick: reveal },
    "•••• Show",
  );
  return cover;
}
