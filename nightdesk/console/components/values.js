// Shows any JSON value as labelled text, so that nobody has to read braces.

import { h } from "../lib/dom.js";
import { isRecordId, recordOption } from "../lib/records.js";
import { moment } from "../lib/time.js";
import { degrees, fieldName, words } from "../lib/words.js";
import { facts } from "./layout.js";

const MOMENT = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:[\d.]+)?(Z|[+-]\d\d:\d\d)$/;
const CONSTANT = /^[A-Z]+(_[A-Z]+)*$/;
const HOLDS_CONSTANTS =
  /(status|statuses|state|mode|type|priority|scope|source|field|unit|direction)$/i;

/** `name` is the field that holds the value, which tells a temperature from another number. */
export function value(given, zone, name = "") {
  if (given == null || given === "") return h("span.muted", "None");
  if (Array.isArray(given)) return list(given, zone, name);
  if (typeof given === "object") return object(given, zone);
  if (typeof given === "boolean") return given ? "Yes" : "No";
  if (typeof given === "number") return /temperature$/i.test(name) ? degrees(given) : `${given}`;
  if (MOMENT.test(given) && Date.parse(given)) return moment(given, zone);
  if (isRecordId(given)) return named(given);
  return CONSTANT.test(given) && HOLDS_CONSTANTS.test(name) ? words(given) : given;
}

/** A record's name, once it has been looked up. */
export function named(id) {
  const element = h("span.named", { title: id }, "…");
  recordOption(id).then(({ label }) => (element.textContent = label));
  return element;
}

function object(given, zone) {
  const repeatsName = ([name, each]) => name === "id" && given.name && isRecordId(each);
  const entries = Object.entries(given).filter((entry) => !repeatsName(entry));
  if (!entries.length) return value(null);
  return facts(entries.map(([name, each]) => [fieldName(name), value(each, zone, name)]));
}

function list(items, zone, name) {
  if (!items.length) return value(null);
  const shown = items.map((each) => h("li", value(each, zone, name)));
  return h(
    items.some((each) => each && typeof each === "object") ? "ul.records" : "ul.inline",
    shown,
  );
}
