// One labelled control of a form. A spec is { name, type, label, hint, required, value, half }.
//
//   text, email, password, url, date    Other keys of the spec become attributes.
//   textarea, number, checkbox
//   lines                               A list of strings, one on each line.
//   moment    { zone }                  `zone` may be { of: NAME }, to follow a record field.
//   select    { options }               An option is { value, label }.
//   checks    { options }               Several of them. Ticking one ticks its `brings` too.
//   record    { kind, filter }          The id of a record of a kind in lib/records.js.
//   records   { kind }                  Several of them.
//   group     { fields }                An object.
//
// An empty control reads as null.

import { fill, h, uniqueId } from "../lib/dom.js";
import { recordOptions } from "../lib/records.js";
import { FIRST_DAY, LAST_DAY, fromWallClock, toWallClock } from "../lib/time.js";
import { organization } from "../lib/viewer.js";
import { fieldName } from "../lib/words.js";
import { toastError } from "./toast.js";

const GROUPED = ["checks", "records", "group"];

export function field(
  { name, label = fieldName(name), hint, half, type = "text", ...spec },
  sibling,
) {
  const control = (CONTROLS[type] ?? input)({ type, label, ...spec }, sibling);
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
    zone: control.zone,
    snapshot,
    focus: () => target.focus(),
    isChanged: () => snapshot() !== saved,
    markSaved: (sent) => (saved = sent),
    check() {
      complain(target.validationMessage || control.objection?.() || "");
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
  const hint = new Text();
  const spell = () => (hint.data = read() >= 100_000 ? ` That is ${read().toLocaleString()}.` : "");
  element.addEventListener("input", spell);
  spell();
  return { element, read, hint };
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

function moment({ zone = organization.timezone, value, ...spec }, sibling) {
  const present = () => (zone.of ? sibling(zone.of).zone() : zone);
  const wall = value && toWallClock(value, present());
  const range = { min: `${FIRST_DAY}T00:00`, max: `${LAST_DAY}T23:59` };
  const { element } = input({ ...spec, ...range, type: "datetime-local", value: wall });
  return {
    element,
    hint: ` In ${zone.of ? "the property's" : zone.replaceAll("_", " ")} time.`,
    objection: () => element.value && !present() && "The property's time zone is not known yet.",
    raw: () => element.value,
    read: () => (element.value ? fromWallClock(element.value, present()) : null),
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
    oninput: () => load(search.value).catch(toastError),
  });
  let offered = [];

  async function load(text) {
    const found = await recordOptions(kind, { filter, search: text, including: [read()] });
    if (text !== search.value) return;
    if (found.hasMore) search.hidden = false;
    offered = found.options;
    offer(offered);
  }

  load("").catch(toastError);
  const zone = () => offered.find(({ value }) => value === read())?.zone;
  return { element: h("div.stack.tight", search, element), target: element, read, zone };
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
  element.addEventListener("input", ({ target }) => {
    const brings = target.checked && options.find((each) => each.value === target.value)?.brings;
    for (const box of element.querySelectorAll("input")) box.checked ||= box.value === brings;
  });
  return { element, offer, read };
}

function records({ kind, value }) {
  const control = checks({
    value,
    options: (value ?? []).map((id) => ({ value: id, label: "…" })),
  });
  recordOptions(kind, { including: value ?? [] }).then(
    ({ options }) => control.offer(options),
    toastError,
  );
  return control;
}

/** Whatever the person does not change stays as it was given, whether or not it has a field. */
function group({ fields, value }, sibling) {
  const parts = fields.map((spec) =>
    field({ ...spec, value: value?.[spec.name] ?? spec.value }, sibling),
  );
  const changed = () => parts.filter((each) => each.isChanged());

  function read() {
    const object = { ...value };
    for (const each of changed()) {
      if (each.read() === null) delete object[each.name];
      else object[each.name] = each.read();
    }
    return Object.keys(object).length ? object : null;
  }

  return {
    element: h(
      "div.fields.nested",
      parts.map((each) => each.element),
    ),
    check: () => !changed().length || parts.map((each) => each.check()).every(Boolean),
    raw: () => parts.map((each) => each.snapshot()),
    read,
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
