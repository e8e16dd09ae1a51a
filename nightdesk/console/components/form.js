import { h } from "../lib/dom.js";
import { button, whileBusy } from "./button.js";
import { field } from "./field.js";

/**
 * `fields` are described in field.js, and `values` fills them by name. `save(values, changes)`
 * gets all values, and those that the person changed. An error that names a field shows beside it.
 * With no `save`, the form is read-only. Leaving with changes unsaved asks first, unless `isDisposable`.
 */
export function form({
  fields = [],
  values = {},
  submit = "Save",
  kind = "primary",
  save,
  cancel,
  dismiss = "Cancel",
  isDisposable,
}) {
  const current = (name) => controls.find((each) => each.name === name)?.read();
  const controls = fields
    .filter(Boolean)
    .map((spec) => field({ ...spec, value: values[spec.name] ?? spec.value }, current));
  const problem = h("p.problem", { role: "alert" });
  const submitter = h(`button.button.${kind}`, { type: "submit" }, submit);
  const element = h(
    "form.form",
    { novalidate: true, onsubmit, oninput: markUnsaved },
    h(
      "fieldset.fields",
      { disabled: !save },
      controls.map((each) => each.element),
    ),
    problem,
    save && h("div.form-actions", cancel && button(dismiss, cancel), submitter),
  );
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) element.requestSubmit();
  });

  function markUnsaved() {
    element.toggleAttribute(
      "data-unsaved",
      !isDisposable && controls.some((each) => each.isChanged()),
    );
  }

  function onsubmit(event) {
    event.preventDefault();
    problem.textContent = "";
    const invalid = controls.filter((each) => !each.check());
    if (invalid.length) invalid[0].focus();
    else whileBusy(submitter, send);
  }

  async function send() {
    const read = (some) => Object.fromEntries(some.map((each) => [each.name, each.read()]));
    try {
      await save(read(controls), read(controls.filter((each) => each.isChanged())));
      delete element.dataset.unsaved;
      for (const each of controls) each.markSaved();
    } catch (error) {
      if (!error.code) throw error;
      const control = controls.find((each) => each.name === error.field);
      // The server's message starts with the field's name, which the label already gives.
      const message = error.message.replace(/^[\w.]+: (.)/, (_, first) => first.toUpperCase());
      const labelled = (name) => controls.find((each) => each.name === name)?.label ?? name;
      control?.complain(message.replace(/\b[a-z]+[A-Z]\w*/g, labelled));
      control?.focus();
      if (!control) problem.textContent = error.message;
    }
  }

  return element;
}
