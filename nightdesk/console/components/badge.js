import { h } from "../lib/dom.js";
import { words } from "../lib/words.js";

const TONES = {
  good: `ACTIVE SUCCEEDED COMPLETED PROCESSED APPROVED CONFIRMED DELIVERED ONLINE READY CLEAN
    CHECKED_IN`,
  warn: "PENDING BUDGET_EXCEEDED UNKNOWN TENTATIVE UNVERIFIED INVITED HIGH DIRTY",
  bad: "FAILED SKIPPED REFUSED OFFLINE SUSPENDED URGENT",
  busy: "RUNNING PROCESSING IN_PROGRESS",
};

/** `tone` is "good", "warn", "bad" or "busy". */
export function badge(label, tone = "plain") {
  return h(`span.badge.${tone}`, label);
}

/** Any status from the API, in words and in its usual colour. */
export function status(value) {
  const tone = Object.keys(TONES).find((each) => TONES[each].split(/\s+/).includes(value));
  return badge(words(value), tone);
}
