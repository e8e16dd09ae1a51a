import { h, redraw } from "../lib/dom.js";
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
  const named = (name) => controls.find((each) => each.name === name);
  const controls = fields
    .filter(Boolean)
    .map((spec) => field({ ...spec, value: values[spec.name] ?? spec.value }, named));
  const problem = h("p.problem", { role: "alert" });
  const submitter = h(`button.button.${kind}`, { type: "submit" }, submit);
  const element = h(
    "form.form",
    { novalidate: true, "data-submit": submit, onsubmit, oninput: markUnsaved },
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
    const sent = controls.map((each) => each.snapshot()); // The person may type on meanwhile.
    try {
      await save(read(controls), read(controls.filter((each) => each.isChanged())));
    } catch (error) {
      if (!error.code || !element.isConnected) throw error;
      return explain(error);
    }
    controls.forEach((each, index) => each.markSaved(sent[index]));
    markUnsaved();
  }

  function explain({ field, message }) {
    const control = named(field);
    if (!control) return (problem.textContent = message);
    // The server's message starts with the field's name, which the label already gives.
    const sentence = message.replace(/^[\w.]+: (.)/, (_, first) => first.toUpperCase());
    control.complain(sentence.replace(/\b[a-z]+[A-Z]\w*/g, (name) => named(name)?.label ?? name));
    control.focus();
  }

  return element;
}

/** Draws a screen again, but keeps each of its forms that holds unsaved work. */
export function redrawAroundForms(element, screen) {
  const unsaved = [...element.querySelectorAll("form[data-unsaved]")];
  const focused = document.activeElement;
  redraw(element, screen);
  const twins = [...element.querySelectorAll("form")];
  for (const each of unsaved) {
    if (each.querySelector("[type=submit]").ariaDisabled) continue; // It is being saved.
    twins.find(({ dataset }) => dataset.submit === each.dataset.submit)?.replaceWith(each);
    if (each.contains(focused)) focused.focus({ preventScroll: true });
  }
}
