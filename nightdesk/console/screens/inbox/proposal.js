// One action at its own address, whether or not it still waits.

import { OUTCOME, callFacts, outcomeText } from "../../components/action.js";
import { facts, page, section } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { lookUp } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { subscribe } from "../../lib/live.js";
import { paced } from "../../lib/pace.js";
import { loadTools } from "../../lib/tools.js";
import { words } from "../../lib/words.js";
import { Card, PROPOSAL } from "./card.js";
import { listenToKeys } from "./keyboard.js";

const RESULT = `${OUTCOME} executedAt`;
const UPDATES = `subscription($after: String) {
  pendingActions(after: $after, kinds: [SYNCED, DECIDED, EXECUTED]) { cursor action { id } } }`;

export default async function proposal({ params: { id }, signal }) {
  const [action, tools] = await Promise.all([
    lookUp("action", id, `${PROPOSAL} ${RESULT}`),
    loadTools(),
  ]);
  const record = h("div", details(action));
  const card = new Card(action, tools, {
    signal,
    onChange: () => fill(record, details(card.action)),
  });
  const reload = paced(async () => card.update(await lookUp("action", id, RESULT)), 100);
  subscribe(UPDATES, { signal, receive: ({ action }) => (action?.id ?? id) === id && reload() });
  listenToKeys(() => [card], signal);
  card.element.classList.add("whole");
  const isFromLog = location.pathname.startsWith("/actions");
  const back = isFromLog ? ["the action log", "/actions"] : ["the inbox", "/inbox"];
  return page(
    { title: isFromLog ? "Action" : "Proposal", back, narrow: true },
    card.element,
    section({ title: "Details" }, record),
  );
}

function details(action) {
  const { agent, session } = action;
  const zone = action.property?.timezone;
  return facts([
    ["Status", outcomeText(action)],
    ["Agent", h("a", { href: `/agents/${agent.id}` }, agent.name)],
    ["Session", session && h("a", { href: `/sessions/${session.id}` }, "Open the timeline")],
    ["Tool", words(action.toolName)],
    ["Called", time(action.createdAt, zone)],
    ["Decided", time(action.decidedAt, zone)],
    ["Reason", action.decisionReason],
    ["Ran", time(action.executedAt, zone)],
    ...callFacts(action),
  ]);
}
