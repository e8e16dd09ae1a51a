import { status } from "../../components/badge.js";
import { linkButton } from "../../components/button.js";
import { meter } from "../../components/chart.js";
import { followed } from "../../components/following.js";
import { empty, meta, notice, page } from "../../components/layout.js";
import { fetchAll } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { compact, count, dollars, eventName, modelName } from "../../lib/words.js";

const SELECTION = `id name status model eventTypes health { problems { kind message } }
  dailyUsage { tokens tokenLimit sessionCount estimatedCost }`;

export default function agents({ signal }) {
  const source = { field: "agents", type: "Agent", selection: SELECTION };
  return followed(signal, () => fetchAll(source), draw);
}

function draw(all) {
  all.sort((a, b) => a.name.localeCompare(b.name));
  const create = () =>
    may("modify_agents") &&
    linkButton("New agent", "/agents/new", { kind: "primary", symbol: "plus" });
  const nothing = {
    symbol: "agent",
    title: "No agents yet",
    text: "Start from a template for climate, guest messages, turnovers or security.",
    action: create(),
  };
  return page(
    { title: "Agents", actions: all.length > 0 && create() },
    all.length ? h("div.grid", all.map(tile)) : empty(nothing),
  );
}

function tile({ id, name, model, eventTypes, health, dailyUsage: today, ...agent }) {
  const problem = health.problems.find(({ kind }) => kind !== "PAUSED");
  return h(
    "article.panel.tile.agent",
    h(
      "div.row.unbroken.spread",
      h("h2", h("a.row-link", { href: `/agents/${id}` }, name)),
      status(agent.status),
    ),
    h("p.muted.clamped", eventTypes.map(eventName).join(", ") || "Listens to nothing yet"),
    problem && notice("warn", problem.message),
    h(
      "div.stack.tight",
      h(
        "div.row.spread",
        meta(
          `${count(today.sessionCount, "session")} today`,
          today.estimatedCost && dollars(today.estimatedCost),
        ),
        meta(`${compact(today.tokens)} of ${compact(today.tokenLimit)} tokens`),
      ),
      meter("Today's tokens", today.tokens, today.tokenLimit),
      meta(modelName(model)),
    ),
  );
}
