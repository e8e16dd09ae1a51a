import { meta, notice } from "../../components/layout.js";
import { modelBadge } from "../../components/model.js";
import { lookUp } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { subscribe } from "../../lib/live.js";
import { paced } from "../../lib/pace.js";
import { timeline } from "../sessions/timeline.js";

const STARTS = `subscription($agentId: ID, $after: String) {
  sessionProgress(agentId: $agentId, after: $after, kinds: [SYNCED, STARTED]) { cursor } }`;
const PROGRESS = "sessions { id } agent { health { problems { kind message } } }";
const IGNORED_BY_SANDBOX = ["PAUSED", "NO_STREAMS"];

/** Shows the session of the event that was sent last, and of each retry of it. */
export function watcher(screenSignal) {
  const element = h("div.stack", h("p.muted", "Send an event, and its session plays out here."));
  let watching;

  function watch(eventId, agentId) {
    watching?.abort();
    watching = new AbortController();
    const signal = AbortSignal.any([screenSignal, watching.signal]);
    const waiting = h("p.working", "Waiting for the agent…");
    let shownId;

    async function look() {
      const { sessions, agent } = await lookUp("event", eventId, PROGRESS);
      const id = sessions.at(-1)?.id;
      if (signal.aborted || (id && id === shownId)) return;
      if (!id) {
        const obstacles = agent.health.problems.filter(
          ({ kind }) => !IGNORED_BY_SANDBOX.includes(kind),
        );
        return fill(
          element,
          waiting,
          obstacles.map(({ message }) => notice("warn", message)),
        );
      }
      const { session, element: steps } = await timeline(id, signal);
      const link = h("a", { href: `/sessions/${id}` }, "Open the whole session");
      if (!signal.aborted) fill(element, steps, h("p.row", modelBadge(session.model), meta(link)));
      shownId = id;
    }

    fill(element, waiting).scrollIntoView({ block: "nearest" });
    subscribe(STARTS, { variables: { agentId }, signal, receive: paced(look, 100) });
  }

  return { element, watch };
}
