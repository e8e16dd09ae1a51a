import { badge, status } from "../../components/badge.js";
import { linkButton } from "../../components/button.js";
import { byAgent, byChoice, byDates, bySandbox } from "../../components/filters.js";
import { page } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { modelBadge } from "../../components/model.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { h } from "../../lib/dom.js";
import { subscribe } from "../../lib/live.js";
import { paced } from "../../lib/pace.js";
import { duration } from "../../lib/time.js";
import { may } from "../../lib/viewer.js";
import { choices, compact, count } from "../../lib/words.js";

const SELECTION = `id status sandbox dryRun model eventCount totalTokens durationMs error createdAt
  turns { text } agent { name } property { name timezone }`;
const CHANGES = `subscription($agentId: ID, $after: String) {
  sessionProgress(agentId: $agentId, after: $after, kinds: [SYNCED, STARTED, FINISHED]) { cursor } }`;

export default async function sessions({ signal }) {
  return page({ title: "Sessions" }, (await sessionList(signal)).element);
}

export async function sessionList(signal, agentId) {
  const list = await listing({
    source: { field: "sessions", type: "Session", selection: SELECTION },
    within: agentId && { agentIds: [agentId] },
    filters: [
      !agentId && byAgent,
      byChoice("status", "Status", "statuses", choices("RUNNING", "COMPLETED", "FAILED")),
      bySandbox,
      byDates(),
    ],
    href: ({ id }) => `/sessions/${id}`,
    columns: [
      ["Session", agentId ? ownSummary : summary],
      ["Status", (session) => h("span.row.unbroken", sessionBadges(session))],
      ["Events", ({ eventCount }) => count(eventCount, "event"), "number wide"],
      ["Tokens", ({ totalTokens }) => compact(totalTokens), "number wide"],
      ["Took", ({ durationMs }) => durationMs != null && duration(durationMs), "number wide"],
      ["Started", ({ createdAt, property }) => time(createdAt, property?.timezone), "number"],
    ],
    nothing: {
      symbol: "session",
      title: "No sessions yet",
      text: "A session starts when an event reaches an agent.",
      action:
        may("modify_agents") && linkButton("Send a test event", `/sandbox?agent=${agentId ?? ""}`),
    },
  });
  subscribe(CHANGES, { variables: { agentId }, signal, receive: paced(list.reload, 2000) });
  return list;
}

export function sessionBadges(session) {
  return [
    status(session.status),
    session.sandbox && badge(session.dryRun ? "Dry run" : "Sandbox"),
    modelBadge(session.model),
  ];
}

function summary(session) {
  const title = [session.agent.name, session.property?.name].filter(Boolean).join(" · ");
  return titled(title, lastWords(session));
}

/** On an agent's own tab, its name would tell no row from another. */
function ownSummary(session) {
  return titled(h("span.clamped", lastWords(session) ?? "Nothing written"), session.property?.name);
}

function lastWords({ error, turns }) {
  return error ?? turns.findLast(({ text }) => text)?.text;
}
