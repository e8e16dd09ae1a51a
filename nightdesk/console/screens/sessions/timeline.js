// What a session saw, wrote and did, growing as it runs.

import {
  ACTION,
  actionBadges,
  actionTitle,
  callFacts,
  outcomeText,
} from "../../components/action.js";
import { EVENT, gist } from "../../components/event.js";
import { disclosure, facts, meta, notice, step } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { value } from "../../components/values.js";
import { lookUp } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { subscribe } from "../../lib/live.js";
import { paced } from "../../lib/pace.js";
import { may } from "../../lib/viewer.js";
import { count, eventName, words } from "../../lib/words.js";

const PROGRESS = `id status sandbox model failure error durationMs estimatedCost promptTokens
  cachedTokens completionTokens totalTokens actions { ${ACTION} turn result }
  turns { number text promptTokens completionTokens }`;
const MEMORIES = "memoriesOmitted memoriesLoaded { content memory { id scope scopeName } }";
const STEPS = `subscription($id: ID, $after: String) {
  sessionProgress(sessionId: $id, after: $after) { cursor } }`;
const DECISIONS = `subscription($after: String) {
  pendingActions(after: $after, kinds: [SYNCED, DECIDED, EXECUTED]) { cursor action { session { id } } } }`;

/** Gives { session, element }. `onProgress` gets the session each time that it is read again. */
export async function timeline(id, signal, { selection = "", onProgress } = {}) {
  const session = await lookUp(
    "session",
    id,
    `${PROGRESS} ${selection} events { ${EVENT} } ${may("view_memories") ? MEMORIES : ""}`,
  );
  const element = h("ol.timeline");
  const drawn = new Map();

  /** Replaces only the steps that changed, so that what the reader has opened stays open. */
  function draw() {
    let previous = null;
    for (const [key, data, build] of steps(session)) {
      const [state, old] = [JSON.stringify(data), drawn.get(key)];
      if (old?.state !== state) {
        const item = build(data);
        if (old) old.item.replaceWith(item);
        else if (previous) previous.after(item);
        else element.append(item);
        drawn.set(key, { state, item });
      }
      previous = drawn.get(key).item;
    }
    onProgress?.(session);
  }

  const reload = paced(async () => {
    Object.assign(session, await lookUp("session", id, PROGRESS));
    draw();
  }, 100);
  draw();
  if (session.status === "RUNNING")
    subscribe(STEPS, { variables: { id }, signal, receive: reload });
  subscribe(DECISIONS, {
    signal,
    receive: ({ action }) => (action?.session?.id ?? id) === id && reload(),
  });
  return { session, element };
}

/** Each step as [key, the data that it shows, the function that draws it]. */
function* steps(session) {
  const { events, memoriesLoaded, memoriesOmitted, turns, actions, status, failure, error } =
    session;
  for (const event of events) yield [event.id, event, eventStep];
  if (memoriesLoaded) yield ["memories", { memoriesLoaded, memoriesOmitted }, memoryStep];
  const numbers = new Set([
    ...turns.map((each) => each.number),
    ...actions.map((each) => each.turn),
  ]);
  for (const number of [...numbers].sort((a, b) => a - b)) {
    const turn = turns.find((each) => each.number === number);
    if (turn?.text) yield [number, turn, turnStep];
    for (const action of actions) if (action.turn === number) yield [action.id, action, actionStep];
  }
  yield ["end", { status, failure, error }, endStep];
}

function eventStep(event) {
  const zone = event.property?.timezone;
  return step(
    "event",
    h(
      "p.row",
      h("a.title", { href: `/events/${event.id}` }, eventName(event.type)),
      meta(event.property?.name, time(event.createdAt, zone)),
    ),
    h("p.prose.clamped", gist(event)),
    disclosure("What it carried", value(event.payload, zone)),
  );
}

function memoryStep({ memoriesLoaded: loaded, memoriesOmitted: omitted }) {
  const line = ({ content, memory }) =>
    h(
      "li",
      h("p.prose", content),
      meta(h("a", { href: `/memories/${memory.id}` }, memory.scopeName ?? words(memory.scope))),
    );
  const title = `Loaded ${count(loaded.length, "memory", "memories")}`;
  return step(
    "memory",
    h("p.row", h("span.title", title), omitted > 0 && meta(`${omitted} more did not fit`)),
    loaded.length > 0 && disclosure("What it knew", h("ul.records", loaded.map(line))),
  );
}

function turnStep({ text, promptTokens, completionTokens }) {
  const tokens = `${count(promptTokens, "token")} in, ${completionTokens.toLocaleString()} out`;
  return step("message", h("p.prose", text), meta(tokens));
}

function actionStep(action) {
  const isPending = action.approvalStatus === "PENDING";
  const href = `/${isPending ? "inbox" : "actions"}/${action.id}`;
  const saysMore = action.error || action.decidedBy;
  return step(
    "settings",
    h("p.row", h("a.title", { href }, actionTitle(action)), actionBadges(action)),
    saysMore && h("p.prose.muted", outcomeText(action)),
    disclosure("Call and result", facts(callFacts(action))),
  );
}

function endStep({ status, failure, error }) {
  if (status === "RUNNING") return step("session", h("p.working", "Working…"));
  if (status === "COMPLETED") return step("check", h("p.title", "Finished"));
  const cause = failure === "ERROR" ? "" : `: ${words(failure).toLowerCase()}`;
  return step("warning", notice("bad", h("b", `Failed${cause}. `), error));
}
