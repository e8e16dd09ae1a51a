// Buttons that open a form for one mutation, and draw the screen again once it has run.

import { mutate } from "../lib/api.js";
import { refresh } from "../lib/router.js";
import { button } from "./button.js";
import { formDialog } from "./dialog.js";

/** `input` is the fixed part of the mutation's input. `then` gets its result. */
export function createButton(label, { look, ...options }) {
  const open = () => mutationDialog({ title: label, submit: "Add", ...options });
  return button(label, open, look ?? { kind: "primary", symbol: "plus" });
}

/** Sends only what the person changed, so it undoes nobody else's edit. */
export function editButton(options, label = "Edit") {
  return button(label, () => mutationDialog({ ...options, onlyChanges: true }));
}

/** Asks first. */
export function dangerButton(label, options) {
  const open = () => mutationDialog({ submit: label, kind: "danger", ...options });
  return button(label, open, { kind: "danger" });
}

/** Runs at once. */
export function mutationButton(label, mutation, input, then = refresh) {
  return button(label, () => mutate(mutation, input).finally(() => then()));
}

export function mutationDialog({ mutation, input, selection, onlyChanges, then, ...options }) {
  formDialog({
    ...options,
    async save(values, changes) {
      const result = await mutate(
        mutation,
        { ...input, ...(onlyChanges ? changes : values) },
        selection,
      );
      await (then ? then(result) : refresh());
    },
  });
}
