import { disclosure, figures, meta, page, section } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { fill, h } from "../../lib/dom.js";
import { duration } from "../../lib/time.js";
import { compact, dollars, isScripted } from "../../lib/words.js";
import { sessionBadges } from "./list.js";
import { timeline } from "./timeline.js";

const SELECTION = `agent { id name } property { timezone } retryOf { id } confined createdAt
  dryRun version { number isDraft } systemPrompt briefing`;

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
    section(
      { title: "The prompt", hint: "Exactly as the model received it." },
      disclosure("System prompt", h("p.prose", session.systemPrompt)),
      disclosure("First message", h("p.prose", session.briefing)),
    ),
  );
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
