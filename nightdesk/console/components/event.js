// How an event reads, wherever it shows.

import { h } from "../lib/dom.js";
import { isRecordId } from "../lib/records.js";
import { eventName, fieldName } from "../lib/words.js";
import { meta } from "./layout.js";
import { value } from "./values.js";

export const EVENT = "id type payload createdAt property { id name timezone }";

const SPOKEN = ["message", "text", "body", "note"];
const VALUES_IN_GIST = 3;

/** What someone wrote in the event or, failing that, its first few values. */
export function gist({ payload, property }) {
  if (typeof payload !== "object") return String(payload);
  const spoken = SPOKEN.map((name) => payload?.[name]).find((each) => typeof each === "string");
  if (spoken) return `“${spoken}”`;
  return Object.entries(payload ?? {})
    .filter(([, each]) => typeof each !== "object" && each !== "" && !isRecordId(each))
    .slice(0, VALUES_IN_GIST)
    .map(([name, each]) => `${fieldName(name)}: ${value(each, property?.timezone, name)}`)
    .join(", ");
}

export function eventLine(event) {
  const name = h("a", { href: `/events/${event.id}` }, eventName(event.type));
  return h("p.clamped", meta(name, event.property?.name, gist(event)));
}
