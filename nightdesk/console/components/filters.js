// Filters that are kept in the address, so that a view can be bookmarked and sent.
// A filter is { name, label, apply, ... }, where `apply(value)` gives its part of the API's filter.
// One that narrows the list before anything is chosen has `unset`, and `blank` to name that.

import { h } from "../lib/dom.js";
import { queryValue, setQueryValue } from "../lib/router.js";
import { FIRST_DAY, LAST_DAY, startOfDay } from "../lib/time.js";
import { field } from "./field.js";

/** One of `options`, sent as a list of one under `key`. */
export function byChoice(name, label, key, options) {
  return { name, label, type: "select", options, apply: (value) => ({ [key]: [value] }) };
}

export function byRecord(name, label, key, kind) {
  return { name, label, type: "record", kind, apply: (value) => ({ [key]: [value] }) };
}

export const byAgent = byRecord("agent", "Agent", "agentIds", "Agent");
export const byProperty = byRecord("property", "Property", "propertyIds", "Property");
export const bySearch = {
  name: "q",
  label: "Search",
  type: "search",
  apply: (search) => ({ search }),
};

/** Two filters, for whole days in the organization's zone. Both days are included. */
export function byDates(key = "createdAt") {
  const bound = (name, label, daysLater) => ({
    name,
    label,
    type: "date",
    min: FIRST_DAY,
    max: LAST_DAY,
    apply: (date) => ({ [key]: { [name]: startOfDay(date, daysLater) } }),
  });
  return [bound("from", "From", 0), bound("to", "To", 1)];
}

export const bySandbox = {
  name: "sandbox",
  label: "Source",
  type: "select",
  options: [
    { value: "no", label: "Live" },
    { value: "yes", label: "Sandbox" },
  ],
  apply: (value) => ({ sandbox: value === "yes" }),
};

/** Gives { element, isUsed, values }, where `values()` is the API's filter. */
export function filterBar(filters, onChange) {
  const controls = filters.map(({ apply, unset = {}, ...spec }) => {
    const control = field({ ...spec, value: queryValue(spec.name), blank: spec.blank ?? "All" });
    control.element.classList.toggle("search", spec.type === "search");
    control.element.addEventListener("input", ({ target }) => {
      if (!target.validity.valid) return;
      setQueryValue(spec.name, control.read());
      onChange();
    });
    // The control is read and not the address, which may hold anything.
    const value = () => control.check() && control.read()?.trim();
    return { element: control.element, value, part: () => (value() ? apply(value()) : unset) };
  });
  const isUsed = () => controls.some(({ value }) => value());

  function values() {
    const all = {};
    for (const [key, part] of controls.flatMap((each) => Object.entries(each.part()))) {
      all[key] = part?.constructor === Object ? { ...all[key], ...part } : part;
    }
    return all;
  }

  const row = h(
    "div.filters",
    { role: "search" },
    controls.map(({ element }) => element),
  );
  if (filters.length <= 2) return { element: row, isUsed, values };
  // On a phone a long row of filters would push the list off the screen.
  const open = matchMedia("(min-width: 761px)").matches || isUsed();
  const element = h("details.filter-drawer", { open }, h("summary", "Filters"), row);
  return { element, isUsed, values };
}
