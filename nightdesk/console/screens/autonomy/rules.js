// An agent's approval rules, and those that its record suggests.

import { badge } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { dangerButton } from "../../components/editing.js";
import { disclosure, meta, section } from "../../components/layout.js";
import { query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { loadTools } from "../../lib/tools.js";
import { may } from "../../lib/viewer.js";
import { words } from "../../lib/words.js";
import { agentPage, loadAgent, mayEdit } from "../agents/frame.js";
import { openBuilder } from "./builder.js";
import { TRIAL, addButton, trialSummary } from "./trial.js";

const RULE = "toolName name condition effect";
const SUGGESTIONS = `query($id: ID!) { suggestedRules(agentId: $id) { ${RULE} trial { ${TRIAL} } } }`;

export default async function rules({ params: { id } }) {
  const [agent, tools] = await Promise.all([
    loadAgent(id, `rules { id ${RULE} } tools { name mode }`),
    loadTools(),
  ]);
  const modes = new Map(agent.tools.map(({ name, mode }) => [name, mode]));
  const enabled = tools
    .map((tool) => ({ ...tool, mode: modes.get(tool.name) }))
    .filter(({ mode }) => mode === "AUTO" || mode === "ASK");
  const changing = enabled.filter(({ kind }) => kind === "MUTATION");
  const maySteer = mayEdit(agent) && may(...enabled.map(({ permission }) => permission));
  const suggested = maySteer ? (await query(SUGGESTIONS, { id })).suggestedRules : [];
  const add = button("New rule", () => openBuilder(agent, changing), { symbol: "plus" });
  return agentPage(
    agent,
    suggested.length > 0 &&
      section(
        {
          title: "Suggested",
          hint: "From what people have approved. None is on until you add it.",
        },
        suggested.map(({ trial, ...rule }) =>
          rulePanel(rule, addButton(agent, rule), trialSummary(trial)),
        ),
      ),
    section(
      {
        title: "Rules",
        hint: "They decide which calls run at once and which ask. A rule that asks always wins.",
        actions: maySteer && changing.length > 0 && add,
      },
      agent.rules.map((rule) => rulePanel(rule, mayEdit(agent) && removeButton(agent, rule))),
      !agent.rules.length && h("p.muted", "No rules yet, so each tool's mode decides alone."),
    ),
  );
}

function rulePanel({ toolName, name, condition, effect }, action, evidence) {
  const mark = effect === "RUN" ? badge("Runs", "good") : badge("Asks", "warn");
  return h(
    "article.panel.stack.tight",
    { "aria-label": name },
    h(
      "div.row.spread",
      h("div", h("p.title", name), h("p.row", mark, meta(words(toolName)))),
      action,
    ),
    evidence,
    disclosure("Its exact condition", h("p.prose", h("code", condition))),
  );
}

function removeButton(agent, rule) {
  return dangerButton("Remove", {
    title: "Remove this rule?",
    intro: rule.name,
    mutation: "removeApprovalRule",
    input: { agentId: agent.id, ruleId: rule.id },
  });
}
