// The action log.

import { ACTION, actionBadges, actionTitle } from "../components/action.js";
import { button, linkButton } from "../components/button.js";
import { byAgent, byChoice, byDates, byProperty } from "../components/filters.js";
import { page } from "../components/layout.js";
import { listing } from "../components/listing.js";
import { titled } from "../components/table.js";
import { time } from "../components/time.js";
import { fetchAll } from "../lib/api.js";
import { downloadCsv } from "../lib/csv.js";
import { h } from "../lib/dom.js";
import { loadTools } from "../lib/tools.js";
import { choices } from "../lib/words.js";

const SOURCE = { field: "actions", type: "Action", selection: ACTION };
const APPROVALS = choices(
  "AUTO_EXECUTED",
  "PENDING",
  "APPROVED",
  "REJECTED",
  "EXPIRED",
  "REFUSED",
  "WOULD_RUN",
  "WOULD_ASK",
);
const OUTCOMES = choices("SUCCEEDED", "FAILED", "UNKNOWN", "RUNNING", "NOT_RUN");
const EXPORTED = {
  "Called at": (action) => action.createdAt,
  Agent: (action) => action.agent.name,
  Property: (action) => action.property?.name,
  Tool: (action) => action.toolName,
  Summary: (action) => action.preview?.summary,
  Approval: (action) => action.approvalStatus,
  "Decided by": (action) => action.decidedBy?.name,
  "Decided at": (action) => action.decidedAt,
  Reason: (action) => action.decisionReason,
  Outcome: (action) => action.executionStatus,
  "Ran at": (action) => action.executedAt,
  Error: (action) => action.error,
  Arguments: (action) => action.arguments,
  "Edited arguments": (action) => action.editedArguments,
  Result: (action) => action.result,
  Sandbox: (action) => action.sandbox,
  Id: (action) => action.id,
};

export default async function actionLog({ signal }) {
  const list = await actionList(signal);
  const exporter = button("Export CSV", async () => {
    const selection = `${ACTION} result executedAt`;
    const actions = await fetchAll({ ...SOURCE, selection, filter: list.filter() });
    const row = (action) => Object.values(EXPORTED).map((read) => read(action));
    downloadCsv("nightdesk-actions.csv", [Object.keys(EXPORTED), ...actions.map(row)]);
  });
  return page({ title: "Action log", actions: exporter }, list.element);
}

export async function actionList(signal, agentId) {
  const tools = choices(...(await loadTools()).map(({ name }) => name));
  return listing({
    signal,
    source: SOURCE,
    within: agentId && { agentIds: [agentId] },
    filters: [
      !agentId && byAgent,
      byChoice("approval", "Approval", "approvalStatuses", APPROVALS),
      byChoice("outcome", "Outcome", "executionStatuses", OUTCOMES),
      byChoice("tool", "Tool", "toolNames", tools),
      byProperty,
      byDates(),
    ],
    href: ({ id }) => `/actions/${id}`,
    columns: [
      ["Action", (action) => titled(actionTitle(action), action.error ?? subject(action))],
      ["Status", (action) => h("span.row.unbroken", actionBadges(action))],
      !agentId && ["Agent", ({ agent }) => agent.name],
      ["Property", ({ property }) => property?.name, "wide"],
      ["Decided by", ({ decidedBy }) => decidedBy?.name, "wide"],
      ["When", ({ createdAt, property }) => time(createdAt, property?.timezone), "number"],
    ],
    nothing: {
      symbol: "log",
      title: "No actions yet",
      text: "Every tool that an agent calls is recorded here, whether it ran or asked first.",
      action: !agentId && linkButton("See your agents", "/agents"),
    },
  });
}

/** A call that ran unasked has no summary, so its arguments say what it was about. */
function subject({ preview, arguments: given }) {
  return preview ? undefined : [given?.name, given?.query].find((each) => typeof each === "string");
}
