import { h } from "../lib/dom.js";
import { distance, moment } from "../lib/time.js";

export function time(iso, zone) {
  return iso && h("time", { datetime: iso }, moment(iso, zone));
}

/** "4 min", kept up to date. */
export function age(iso, zone) {
  return h("time.age", { datetime: iso, title: moment(iso, zone) }, distance(iso));
}

setInterval(() => {
  for (const each of document.querySelectorAll("time.age")) {
    each.textContent = distance(each.dateTime);
  }
}, 15_000);
