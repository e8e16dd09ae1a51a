// Times in a property's zone. With no zone given, the organization's is used.

import { organization } from "./viewer.js";

/** Bounds for date inputs, which would take a year of two digits or of six. */
export const FIRST_DAY = "1971-01-01";
export const LAST_DAY = "2198-12-31";

const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
];
const HALF_A_YEAR_MS = 182 * 86_400_000;
const formats = new Map();

/** "Feb 15, 3:00 PM", with the year if it is far off, and the zone if it is not the reader's. */
export function moment(iso, zone) {
  const date = new Date(iso);
  const timeZone = zone ?? organization.timezone;
  return formatter(undefined, {
    timeZone,
    year: Math.abs(date - Date.now()) < HALF_A_YEAR_MS ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: timeZone === OWN_ZONE ? undefined : "short",
  }).format(date);
}

/** "Feb 15", for a calendar date such as 2027-02-15. */
export function day(date) {
  const options = { timeZone: "UTC", month: "short", day: "numeric" };
  return formatter(undefined, options).format(new Date(date));
}

/** "4 min", from now to a moment on either side of it. */
export function distance(iso) {
  const ms = Math.abs(Date.now() - new Date(iso));
  const [unit, size] = UNITS.find(([, each]) => ms >= each) ?? [];
  return unit ? `${Math.floor(ms / size)} ${unit}` : "<1 min";
}

export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

/** What a clock in the zone shows, as a datetime-local input wants it. */
export function toWallClock(iso, zone) {
  const timeZone = zone ?? organization.timezone;
  const options = { timeZone, dateStyle: "short", timeStyle: "short" };
  return formatter("sv-SE", options).format(new Date(iso)).replace(" ", "T");
}

export function fromWallClock(wall, zone) {
  const asUtc = (text) => Date.parse(`${text}Z`);
  const corrected = (guess) => guess + asUtc(wall) - asUtc(toWallClock(guess, zone));
  // Twice, because the offset at the first guess may be from the other side of a clock change.
  // An hour that the clocks skip has two answers, and the later one is what people mean.
  const once = corrected(asUtc(wall));
  const twice = corrected(once);
  const exists = toWallClock(twice, zone) === wall;
  return new Date(exists ? twice : Math.max(once, twice)).toISOString();
}

/** When a calendar date begins, or a later one. */
export function startOfDay(date, daysLater = 0) {
  const shifted = new Date(Date.parse(date) + daysLater * UNITS[0][1]);
  return fromWallClock(`${shifted.toISOString().slice(0, 10)}T00:00`);
}

function formatter(locale, options) {
  const key = JSON.stringify([locale, options]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(locale, options));
  return formats.get(key);
}
