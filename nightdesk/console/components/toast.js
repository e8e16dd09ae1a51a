import { h } from "../lib/dom.js";

const region = h("div.toasts", { role: "status" });
document.body.append(region);

/** A passing note. It floats, so nothing on the page moves for it. */
export function toast(message, tone = "plain") {
  const note = h(`div.toast.${tone}`, message);
  region.replaceChildren(note);
  setTimeout(() => note.remove(), tone === "bad" ? 9000 : 3500);
}
