import { h } from "../lib/dom.js";

const region = h("div.toasts", { role: "status", popover: "manual" });
document.body.append(region);
region.showPopover();

/** A passing note. It floats, so nothing on the page moves for it. */
export function toast(message, tone = "plain") {
  const note = h(`div.toast.${tone}`, message);
  region.hidePopover(); // Showing it again lifts it over an open dialog.
  region.showPopover();
  region.replaceChildren(note);
  setTimeout(() => note.remove(), tone === "bad" ? 9000 : 3500);
}

/** Tells of a failure that has no better place. A fault of the console is thrown on as well. */
export function toastError(error) {
  toast(error.message, "bad");
  if (!error.code) throw error;
}
