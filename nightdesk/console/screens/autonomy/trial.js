// What a rule would have done with the calls in the action log.

import { actionTitle, outcomeText } from "../../components/action.js";
import { button } from "../../components/button.js";
import { meta, notice } from "../../components/layout.js";
import { toast } from "../../components/toast.js";
import { mutate, query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { count } from "../../lib/words.js";

export const TRIAL = `callCount wouldRun rejected edited erred objections { id toolName
  approvalStatus executionStatus error editedArguments decisionReason decidedBy { id name }
  preview { summary } }`;

export async function tryRule(agent, { toolName, condition, effect }) {
  const { trial } = await query(
    `query($agentId: ID!, $toolName: String!, $condition: String!, $effect: RuleEffect!) {
      trial: tryApprovalRule(
        agentId: $agentId, toolName: $toolName, condition: $condition, effect: $effect
      ) { ${TRIAL} } }`,
    { agentId: agent.id, toolName, condition, effect },
  );
  return trial;
}

export function trialSummary({ callCount, wouldRun, rejected, edited, erred, objections }) {
  if (!callCount) return notice("plain", "The log has no call of this tool to try it on yet.");
  const doubts = [rejected && `rejected ${rejected}`, edited && `edited ${edited}`].filter(Boolean);
  const objection = (action) =>
    h(
      "li",
      h("a", { href: `/actions/${action.id}` }, actionTitle(action)),
      h("p", meta(outcomeText(action))),
    );
  return notice(
    doubts.length || erred ? "warn" : "good",
    h(
      "p",
      h(
        "b",
        `Would have run ${wouldRun.toLocaleString()} of the last ${count(callCount, "call")}. `,
      ),
      doubts.length > 0 && `A person ${doubts.join(" and ")} of those:`,
      !doubts.length && wouldRun > 0 && "Nobody rejected or edited any of those.",
    ),
    objections.length > 0 && h("ul.records", objections.map(objection)),
    erred > 0 && h("p", `It could not be worked out for ${count(erred, "call")}, which would ask.`),
  );
}

export function addButton(agent, rule, then) {
  async function add() {
    await mutate("addApprovalRule", { agentId: agent.id, ...rule });
    then?.();
    await refresh();
    toast("The rule applies from the agent's next call.");
  }
  return button("Add this rule", add, { kind: "primary" });
}
