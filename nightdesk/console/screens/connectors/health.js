// How a calendar, a webhook endpoint or a webhook source last fared.

import { badge } from "../../components/badge.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";

export const HEALTH_COLUMNS = [
  ["State", state],
  ["Last success", ({ lastSuccessAt }) => time(lastSuccessAt), "wide"],
  ["Last error", ({ lastError, lastErrorAt }) => lastError && titled(time(lastErrorAt), lastError)],
];

function state({ working, suspect, stopped }) {
  if (stopped) return badge("Stopped", "bad");
  if (working === null) return badge("Not used yet");
  if (!working) return badge("Failing", "bad");
  return suspect ? badge("Needs a look", "warn") : badge("Working", "good");
}
