// How the last contact with another system went.

import { badge } from "../../components/badge.js";
import { facts } from "../../components/layout.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { h } from "../../lib/dom.js";

export const CONTACT = "working lastSuccessAt lastError lastErrorAt";

export const HEALTH_COLUMNS = [
  ["State", state],
  ["Last success", ({ lastSuccessAt }) => time(lastSuccessAt), "wide"],
  ["Last error", ({ lastError, lastErrorAt }) => lastError && titled(time(lastErrorAt), lastError)],
];

/** More [label, value] pairs may follow. */
export function healthPanel(connector, ...more) {
  const { lastSuccessAt, lastError, lastErrorAt } = connector;
  return h(
    "div.panel",
    facts([
      ["Status", state(connector)],
      ["Last success", time(lastSuccessAt) ?? "Never"],
      ["Last error", lastError && [time(lastErrorAt), ": ", lastError]],
      ...more,
    ]),
  );
}

function state({ working, suspect, stopped }) {
  if (stopped) return badge("Stopped", "bad");
  if (working === null) return badge("Not used yet");
  if (!working) return badge("Failing", "bad");
  return suspect ? badge("Needs a look", "warn") : badge("Working", "good");
}
