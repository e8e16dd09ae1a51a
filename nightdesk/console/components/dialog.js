import { h, uniqueId } from "../lib/dom.js";
import { button } from "./button.js";
import { form } from "./form.js";

/** Opens a modal dialog, which is a sheet on a phone. `close()` on the result removes it. */
export function dialog(title, ...contents) {
  const id = uniqueId();
  const element = h(
    "dialog.dialog",
    {
      "aria-labelledby": id,
      onclose: () => element.open || element.remove(),
      oncancel: guardTyping,
    },
    h("h2", { id }, title),
    contents,
    button(null, () => element.close(), { kind: "quiet", symbol: "close", "aria-label": "Close" }),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** Escape, or a phone's Back, is easy to press by mistake. What is being sent is not lost. */
function guardTyping(event) {
  const submitter = event.target.querySelector("[data-unsaved] [type=submit]");
  if (!submitter || submitter.ariaDisabled || confirm("Close without saving your changes?")) return;
  if (event.cancelable) return event.preventDefault();
  // A browser lets a page refuse only so many times in a row.
  event.target.addEventListener("close", () => event.target.showModal(), {
    capture: true,
    once: true,
  });
}

/** A form in a dialog, which closes once `save` succeeds. With no fields it is a confirmation. */
export function formDialog({ title, intro, save, ...options }) {
  const element = dialog(
    title,
    intro && h("div.intro", intro),
    form({
      ...options,
      cancel: () => element.close(),
      save: async (values, changes) => {
        await save(values, changes);
        element.close();
      },
    }),
  );
}

/** Shows a secret that cannot be read again. */
export function secretDialog(title, text, secret) {
  const field = h("input.secret", { readonly: true, value: secret, "aria-label": title });
  const copy = button(
    "Copy",
    async () => {
      field.select();
      await navigator.clipboard.writeText(secret);
      copy.textContent = "Copied";
    },
    { kind: "primary" },
  );
  // Browsers offer the clipboard only over HTTPS and on localhost.
  dialog(title, h("p.intro", text), h("div.row.unbroken", field, navigator.clipboard && copy));
  field.select();
}
