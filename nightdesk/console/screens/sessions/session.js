import { mutationButton } from "../../components/editing.js";
import { disclosure, figures, meta, notice, page, section } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { lookUp } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { poll } from "../../lib/fresh.js";
import { duration } from "../../lib/time.js";
import { may } from "../../lib/viewer.js";
import { compact, count, dollars, isScripted } from "../../lib/words.js";
import { sessionBadges } from "./list.js";
import { timeline } from "./timeline.js";

const SELECTION = `agent { id name } property { timezone } retryOf { id } confined createdAt
  dryRun version { number isDraft } systemPrompt briefing`;

const FATES = {
  SKIPPED: ["warn", "skipped, and will not be tried again unless you retry."],
  PENDING: ["plain", "waiting to be tried again."],
  PROCESSING: ["plain", "being tried again now."],
  PROCESSED: ["good", "done: a later session completed."],
};

export default async function sessionScreen({ params, signal }) {
  const badges = h("span.row");
  const totals = h("div.panel");
  const onProgress = (session) => {
    fill(badges, sessionBadges(session));
    fill(totals, usage(session));
  };
  const { session, element } = await timeline(params.id, signal, {
    selection: SELECTION,
    onProgress,
  });
  const { agent, retryOf, model, version } = session;
  return page(
    { title: `${agent.name} session`, back: ["sessions", "/sessions"], narrow: true },
    h(
      "div.stack",
      h(
        "div.row",
        badges,
        meta(
          h("a", { href: `/agents/${agent.id}` }, agent.name),
          time(session.createdAt, session.property?.timezone),
          !isScripted(model) && model,
          version.isDraft
            ? "A draft"
            : h("a", { href: `/agents/${agent.id}/versions` }, `Version ${version.number}`),
          session.confined && "Confined to the guest's stay",
          retryOf && h("a", { href: `/sessions/${retryOf.id}` }, "Retries an earlier session"),
        ),
      ),
      totals,
    ),
    element,
    await aftermath(params.id, signal),
    section(
      { title: "The prompt", hint: "Exactly as the model received it." },
      disclosure("System prompt", h("p.prose", session.systemPrompt)),
      disclosure("First message", h("p.prose", session.briefing)),
    ),
  );
}

/** What became of a failed session's events, with the way to have them tried again. */
async function aftermath(id, signal) {
  const element = h("div.stack");
  const retry = (events) =>
    mutationButton("Retry", "retryEvents", { eventIds: events.map((each) => each.id) }, load);
  let drawn, hasCompleted;

  async function load() {
    if (hasCompleted) return;
    const { status, events } = await lookUp("session", id, "status events { id status }");
    hasCompleted = status === "COMPLETED";
    const state = JSON.stringify([status, events]);
    if (state === drawn) return;
    drawn = state;
    element.hidden = status !== "FAILED" || !events.length;
    const lines = Object.entries(FATES).map(([fate, [tone, text]]) => {
      const some = events.filter((each) => each.status === fate);
      const action = fate === "SKIPPED" && may("modify_agents") && retry(some);
      const line = h("div.row", `${count(some.length, "event is", "events are")} ${text}`, action);
      return some.length > 0 && notice(tone, line);
    });
    fill(element, lines);
  }

  await load();
  poll(signal, load);
  return element;
}

function usage(session) {
  return figures([
    ["Tokens", compact(session.totalTokens)],
    ["Prompt", compact(session.promptTokens)],
    ["Cached", compact(session.cachedTokens)],
    ["Written", compact(session.completionTokens)],
    ["Cost", dollars(session.estimatedCost)],
    ["Took", session.durationMs == null ? "…" : duration(session.durationMs)],
  ]);
}
