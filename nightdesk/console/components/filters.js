// Filters that are kept in the address, so that a view can be bookmarked and sent.
// A filter is { name, label, apply, ... }, where `apply(value)` gives its part of the API's filter.
// One that narrows the list before anything is chosen has `unset`, and `blank` to name that.

import { h } from "../lib/dom.js";
import { queryValue, setQueryValue } from "../lib/router.js";
import { startOfDay } from "../lib/time.js";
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
    min: "1971-01-01",
    max: "2198-12-31",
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

export function filterBar(filters, onChange) {
  const controls = filters.map(({ apply, unset, ...spec }) => {
    const control = field({ ...spec, value: queryValue(spec.name), blank: spec.blank ?? "All" });
    control.element.classList.toggle("search", spec.type === "search");
    control.element.addEventListener("input", ({ target }) => {
      if (!target.validity.valid) return;
      setQueryValue(spec.name, control.read());
      onChange();
    });
    return control.element;
  });
  const element = h("div.filters", { role: "search" }, controls);
  if (filters.length <= 2) return element;
  // On a phone a long row of filters would push the list off the screen.
  const open = matchMedia("(min-width: 761px)").matches || isFiltered(filters);
  return h("details.filter-drawer", { open }, h("summary", "Filters"), element);
}

export function isFiltered(filters) {
  return filters.some(({ name }) => queryValue(name));
}

/** The API's filter for what the address says. */
export function filterValues(filters) {
  const all = {};
  for (const { name, apply, unset = {} } of filters) {
    const value = queryValue(name).trim();
    for (const [key, part] of Object.entries(value ? apply(value) : unset)) {
      all[key] = part?.constructor === Object ? { ...all[key], ...part } : part;
    }
  }
  return all;
}
