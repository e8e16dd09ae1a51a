// How a tool call reads, wherever it shows.

import { h } from "../lib/dom.js";
import { viewer } from "../lib/viewer.js";
import { fieldName, words } from "../lib/words.js";
import { badge, status } from "./badge.js";
import { value } from "./values.js";

const DECISION = `id approvalStatus executionStatus error editedArguments decisionReason
  decidedAt decidedBy { id name }`;
export const OUTCOME = `${DECISION} result`;
export const ACTION = `${DECISION} toolName arguments sandbox createdAt preview { summary }
  rule { name } agent { id name model } property { id name timezone }`;

export function actionTitle(action) {
  return action.preview?.summary ?? words(action.toolName);
}

/** Whether a person has to do something about how it ended. */
export function needsAttention(action) {
  return hasFailed(action) || isUndelivered(action);
}

function hasFailed({ executionStatus }) {
  return executionStatus === "FAILED" || executionStatus === "UNKNOWN";
}

function isUndelivered({ toolName, result }) {
  return toolName === "sendGuestMessage" && result?.deliverable === false;
}

export function approvalBadge({ approvalStatus, rule }) {
  if (approvalStatus !== "AUTO_EXECUTED") return status(approvalStatus);
  return badge(rule ? "By rule" : "Auto");
}

export function actionBadges(action) {
  const { executionStatus } = action;
  return [
    approvalBadge(action),
    (hasFailed(action) || executionStatus === "RUNNING") && status(executionStatus),
    action.sandbox && badge("Sandbox"),
  ];
}

/** "Approved by Dana. Failed: the lock is jammed." */
export function outcomeText(action) {
  const { approvalStatus, decidedBy, decisionReason, editedArguments, error } = action;
  const who = decidedBy?.id === viewer.id ? "you" : decidedBy?.name;
  const decision = {
    PENDING: "Waits for a decision",
    EXPIRED: "Expired",
    APPROVED: `Approved ${editedArguments ? "with edits " : ""}by ${who}`,
    REJECTED: `Rejected by ${who}`,
    AUTO_EXECUTED: action.rule ? `Ran by the rule “${action.rule.name}”` : "Ran without asking",
    WOULD_RUN: "A dry run: it would have run at once",
    WOULD_ASK: "A dry run: it would have asked",
    REFUSED: "Refused",
  }[approvalStatus];
  const result = {
    RUNNING: "Running…",
    SUCCEEDED: isUndelivered(action)
      ? "The guest will not see it: no webhook carries it."
      : "Done.",
    FAILED: `Failed: ${error}`,
    UNKNOWN: `Not confirmed, so check it yourself. ${error ?? ""}`,
    NOT_RUN: error ?? decisionReason,
  }[action.executionStatus];
  return `${decision}. ${result ?? ""}`.trim();
}

/** What went in and what came out, as pairs for `facts`. */
export function callFacts({ arguments: asked, editedArguments, result, property }) {
  const zone = property?.timezone;
  return [
    ["Asked for", value(asked, zone)],
    ["Edited to", editedArguments && value(editedArguments, zone)],
    ["Result", result != null && value(result, zone)],
  ];
}

/** The values that a proposal would change, before and after. Without a preview, its arguments. */
export function changes(action) {
  const zone = action.property?.timezone;
  const given = action.editedArguments ?? action.arguments;
  const all = asOneMemory(action.preview?.changes ?? [], given);
  const line = (label, ...contents) => [h("dt", label), h("dd", contents)];
  const isAsked = ({ field }) => field in action.arguments;
  const changed = ({ verb, noun, label, fields }) => [
    verb === "delete" && line(`Delete ${noun}`, label),
    verb !== "delete" && all.length > 1 && line(words(`${verb} ${noun}`), label),
    fields
      .toSorted((a, b) => isAsked(b) - isAsked(a))
      .map(({ field, before, after }) =>
        line(
          fieldName(field),
          verb === "update" &&
            before !== undefined && [h("span.before", value(before, zone, field), " →"), " "],
          h("span.after", value(after, zone, field)),
        ),
      ),
  ];
  if (all.some(({ verb, fields }) => verb === "delete" || fields.length)) {
    return h("dl.facts", all.map(changed));
  }
  return value(given, zone);
}

/** A memory is stored as a record and its versions. To a person it is one thing, with one text. */
function asOneMemory(all, given) {
  const versions = all.filter(({ noun }) => noun === "memory version");
  const version = (verb) => versions.find((each) => each.verb === verb);
  const [old, written] = [version("update"), version("create")];
  if (!old && !written) return all;
  const before = old?.fields.find(({ field }) => field === "content").before;
  if (!written) return [{ verb: "delete", noun: "memory", label: before, fields: [] }];
  const after = (name) => written.fields.find(({ field }) => field === name)?.after;
  const isShared = after("scope") === "ORGANIZATION";
  const showsConfidence = after("confidence") !== 1 || (old && "confidence" in given);
  const fields = [
    { field: "content", before, after: after("content") },
    { field: "about", after: isShared ? "The whole company" : after("scopeId") },
    showsConfidence && { field: "confidence", after: after("confidence") ?? 0 },
    after("fromGuest") && { field: "fromGuest", after: true },
  ];
  return [{ verb: old ? "update" : "create", fields: fields.filter(Boolean) }];
}
