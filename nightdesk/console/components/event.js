// How an event reads, wherever it shows.

import { h } from "../lib/dom.js";
import { isRecordId } from "../lib/records.js";
import { eventName, fieldName } from "../lib/words.js";
import { meta } from "./layout.js";
import { value } from "./values.js";

export const EVENT = "id type payload createdAt property { id name timezone }";

const SPOKEN = ["message", "text", "body", "note"];
const VALUES_IN_GIST = 2;

/** What someone wrote in the event or, failing that, its first few values. */
export function gist({ payload, property }) {
  if (typeof payload !== "object") return String(payload);
  const spoken = SPOKEN.map((name) => payload?.[name]).find((each) => typeof each === "string");
  if (spoken) return `“${spoken}”`;
  const { name, type, ...rest } = payload ?? {};
  const values = Object.entries(rest)
    .filter(([, each]) => typeof each !== "object" && each !== "" && !isRecordId(each))
    .filter(([key]) => !/^previous[A-Z]/.test(key))
    .slice(0, VALUES_IN_GIST)
    .map(([key, each]) => `${fieldName(key)} ${value(each, property?.timezone, key)}`);
  return [typeof name === "string" && name, ...values].filter(Boolean).join(" · ");
}

/** Its property is named unless it is `here`. */
export function eventLine(event, here) {
  const name = h("a", { href: `/events/${event.id}` }, eventName(event.type));
  const place = event.property?.id !== here?.id && event.property?.name;
  return h("p.clamped", meta(name, place, gist(event)));
}
