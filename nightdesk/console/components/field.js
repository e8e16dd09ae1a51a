// One labelled control of a form. A spec is { name, type, label, hint, required, value, half }.
//
//   text, email, password, url, date    Other keys of the spec become attributes.
//   textarea, number, checkbox
//   lines                               A list of strings, one on each line.
//   moment    { zone }                  `zone` may be a function of the form's other values.
//   select    { options }               An option is { value, label }.
//   checks    { options }               Several of them.
//   record    { kind, filter }          The id of a record of a kind in lib/records.js.
//   records   { kind }                  Several of them.
//   group     { fields }                An object.
//
// An empty control reads as null.

import { fill, h, uniqueId } from "../lib/dom.js";
import { recordOptions } from "../lib/records.js";
import { fromWallClock, toWallClock } from "../lib/time.js";
import { organization } from "../lib/viewer.js";
import { fieldName } from "../lib/words.js";

const GROUPED = ["checks", "records", "group"];

export function field(
  { name, label = fieldName(name), hint, half, type = "text", ...spec },
  current,
) {
  const control = (CONTROLS[type] ?? input)({ type, label, ...spec }, current);
  const target = control.target ?? control.element;
  const problem = h("p.problem", { id: uniqueId() });
  const help = h("p.hint", { id: uniqueId() }, hint, control.hint);
  const caption = [label, spec.required === false && h("span.muted", " (optional)")];
  target.id = uniqueId();
  target.setAttribute("aria-describedby", `${help.id} ${problem.id}`);
  const element = GROUPED.includes(type)
    ? h("fieldset.field", h("legend", caption), help, control.element, problem)
    : h("div.field", h("label", { for: target.id }, caption), control.element, help, problem);
  element.classList.toggle("half", Boolean(half));
  element.classList.toggle("switch", type === "checkbox");
  const snapshot = () => JSON.stringify((control.raw ?? control.read)());
  let saved = snapshot();

  function complain(message) {
    problem.textContent = message;
    target.ariaInvalid = message ? "true" : null;
  }

  return {
    name,
    label,
    element,
    complain,
    read: control.read,
    focus: () => target.focus(),
    isChanged: () => snapshot() !== saved,
    markSaved: () => (saved = snapshot()),
    check() {
      complain(target.validationMessage ?? "");
      return !problem.textContent && (control.check?.() ?? true);
    },
  };
}

function input({ label, value, ...attributes }) {
  const element = h("input", { autocomplete: "off", ...attributes, value });
  return { element, read: () => element.value || null };
}

function number(spec) {
  const { element } = input({ step: "any", ...spec });
  const read = () => (element.value === "" ? null : element.valueAsNumber);
  // Nobody can count the zeros in 50000000.
  const hint = h("span");
  const spell = () => fill(hint, read() >= 100_000 && ` That is ${read().toLocaleString()}.`);
  element.addEventListener("input", spell);
  return { element, read, hint: spec.value >= 100_000 && spell() };
}

function textarea({ type, label, value, ...attributes }) {
  const element = h("textarea", { rows: 3, ...attributes }, value);
  return { element, read: () => element.value || null };
}

function lines({ value, ...spec }) {
  const { element } = textarea({ ...spec, value: value?.join("\n") });
  const read = () => element.value.split("\n").map((line) => line.trim());
  return { element, hint: " One on each line.", read: () => read().filter(Boolean) };
}

function checkbox({ value }) {
  const element = h("input", { type: "checkbox", checked: Boolean(value) });
  return { element, read: () => element.checked };
}

function moment({ zone, value, ...spec }, current) {
  const follows = typeof zone === "function";
  const wall = value && toWallClock(value, follows ? undefined : zone);
  const { element } = input({ ...spec, type: "datetime-local", value: wall });
  const place = follows ? "the property's" : (zone ?? organization.timezone).replaceAll("_", " ");
  return {
    element,
    hint: ` In ${place} time.`,
    raw: () => element.value,
    read: () =>
      element.value ? fromWallClock(element.value, follows ? zone(current) : zone) : null,
  };
}

function select({ options, value, required, blank = required ? "Choose…" : "None", onchange }) {
  const element = h("select", { required, onchange });
  function offer(offered, chosen = element.value) {
    const option = (each) =>
      h("option", { value: each.value, selected: each.value === chosen }, each.label);
    const isSettled = required && offered.some((each) => each.value === chosen);
    fill(element, !isSettled && h("option", { value: "" }, blank), offered.map(option));
  }
  // A value that is not on offer still shows, or saving the form would change it unseen.
  const isOffered = !value || options.some((each) => each.value === value);
  offer(isOffered ? options : [{ value, label: value }, ...options], value);
  return { element, offer, read: () => element.value || null };
}

function record({ kind, filter, ...spec }) {
  const options = spec.value ? [{ value: spec.value, label: "…" }] : [];
  const { element, offer, read } = select({ ...spec, options });
  const search = h("input", {
    type: "search",
    hidden: true,
    placeholder: "Search…",
    "aria-label": `Search: ${spec.label}`,
    oninput: () => load(search.value),
  });

  async function load(text) {
    const found = await recordOptions(kind, { filter, search: text, including: [read()] });
    if (text !== search.value) return;
    if (found.hasMore) search.hidden = false;
    offer(found.options);
  }

  load("");
  return { element: h("div.stack.tight", search, element), target: element, read };
}

function checks({ options, value }) {
  const element = h("div.checks");
  const read = () => [...element.querySelectorAll(":checked")].map((box) => box.value).sort();
  function offer(offered, chosen = read()) {
    const box = (each) =>
      h("input", { type: "checkbox", value: each.value, checked: chosen.includes(each.value) });
    const boxes = offered.map((each) => h("label", box(each), each.label));
    fill(element, boxes.length ? boxes : h("span.muted", "There are none yet."));
  }
  offer(options, value ?? []);
  return { element, offer, read };
}

function records({ kind, value }) {
  const control = checks({
    value,
    options: (value ?? []).map((id) => ({ value: id, label: "…" })),
  });
  recordOptions(kind, { including: value ?? [] }).then(({ options }) => control.offer(options));
  return control;
}

function group({ fields, value }, current) {
  const parts = fields.map((spec) => field({ ...spec, value: value?.[spec.name] }, current));
  const filled = () =>
    parts.map((each) => [each.name, each.read()]).filter(([, it]) => it !== null);
  return {
    element: h(
      "div.fields.nested",
      parts.map((each) => each.element),
    ),
    check: () => parts.map((each) => each.check()).every(Boolean),
    read: () => (filled().length ? Object.fromEntries(filled()) : null),
  };
}

const CONTROLS = {
  number,
  textarea,
  lines,
  checkbox,
  moment,
  select,
  record,
  checks,
  records,
  group,
};
