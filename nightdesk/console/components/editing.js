// Buttons that run one mutation, most of them through a form, and then draw the screen again.

import { mutate } from "../lib/api.js";
import { refresh } from "../lib/router.js";
import { button } from "./button.js";
import { formDialog } from "./dialog.js";

export const NAME_FIELD = { name: "name", required: true };
export const PROPERTY_FIELD = {
  name: "propertyId",
  type: "record",
  kind: "Property",
  required: true,
};

/** `options` go to `mutationDialog`, and `look` to the button. */
export function dialogButton(label, options, look) {
  return button(label, () => mutationDialog({ title: label, submit: label, ...options }), look);
}

export function createButton(label, options) {
  return dialogButton(label, { submit: "Add", ...options }, { kind: "primary", symbol: "plus" });
}

/** Sends only what the person changed, so it undoes nobody else's edit. */
export function editButton(options, label = "Edit") {
  return dialogButton(label, { submit: "Save", onlyChanges: true, ...options });
}

export function dangerButton(label, options) {
  return dialogButton(label, { kind: "danger", ...options }, { kind: "danger" });
}

/** Runs at once. */
export function mutationButton(label, mutation, input, then = refresh) {
  return button(label, () => mutate(mutation, input).finally(() => then()));
}

/**
 * `input` is the fixed part of the mutation's input. `then` gets its result. Without it, the dialog
 * that this one was opened from closes too, since what it shows is out of date.
 */
export function mutationDialog({ mutation, input, selection, onlyChanges, then, ...options }) {
  const opener = document.querySelector("dialog[open]");
  formDialog({
    ...options,
    async save(values, changes) {
      const given = { ...input, ...(onlyChanges ? changes : values) };
      const result = await mutate(mutation, given, selection);
      if (then) return then(result);
      opener?.close();
      await refresh();
    },
  });
}
