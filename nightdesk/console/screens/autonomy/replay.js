// Tries a draft of an agent on its past sessions.

import { status } from "../../components/badge.js";
import { formDialog } from "../../components/dialog.js";
import { form } from "../../components/form.js";
import { facts, notice, section } from "../../components/layout.js";
import { table, titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { ApiError, fetchPage, mutate, query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { navigate, queryValue } from "../../lib/router.js";
import { compact, count, dollars } from "../../lib/words.js";
import { agentPage, loadAgent, mayEdit } from "../agents/frame.js";
import { comparison } from "./comparison.js";

const ESTIMATE = `query($agentId: ID!, $instructions: String, $model: String, $last: Int) {
  estimate: replayEstimate(agentId: $agentId, instructions: $instructions, model: $model, last: $last) {
    sessionCount tokens estimatedCost tokensLeft } }`;
const EARLIER = {
  field: "replays",
  type: "Replay",
  selection: "id createdAt author { name } outcome { status sessionCount }",
  first: 5,
};

export default async function replay({ params, signal }) {
  const agent = await loadAgent(params.id, "instructions skills { id }");
  if (queryValue("id")) return agentPage(agent, await comparison(agent, queryValue("id"), signal));
  const { nodes: earlier } = await fetchPage({ ...EARLIER, filter: { agentIds: [agent.id] } });
  const fields = [
    {
      name: "instructions",
      label: "Draft instructions",
      type: "textarea",
      rows: 9,
      required: true,
    },
    { name: "skillIds", label: "Skills", type: "records", kind: "Skill" },
    {
      name: "last",
      label: "Sessions to replay",
      type: "number",
      min: 1,
      max: 100,
      step: 1,
      half: true,
    },
    { name: "model", label: "Another model", required: false, half: true },
  ];
  const values = { ...agent, skillIds: agent.skills.map(({ id }) => id), last: 20 };
  const save = mayEdit(agent) && ((draft) => confirmCost({ agentId: agent.id, ...draft }));
  const columns = [
    ["Started", ({ createdAt, author }) => titled(time(createdAt), author?.name)],
    ["Size", ({ outcome }) => count(outcome.sessionCount, "session")],
    ["Status", ({ outcome }) => status(outcome.status)],
  ];
  return agentPage(
    agent,
    section(
      {
        title: "Try a change on the past",
        hint: "Its latest sessions run again under your draft. Nothing takes effect.",
      },
      form({ fields, values, submit: "Estimate the cost", save, isDisposable: true }),
    ),
    earlier.length > 0 &&
      section(
        { title: "Earlier replays" },
        table(earlier, { columns, href: ({ id }) => `/agents/${agent.id}/replay?id=${id}` }),
      ),
  );
}

async function confirmCost(draft) {
  const { sessionCount, tokens, estimatedCost, tokensLeft } = (await query(ESTIMATE, draft))
    .estimate;
  if (!sessionCount) {
    throw new ApiError("This agent has no completed session to replay yet.", { code: "CONFLICT" });
  }
  formDialog({
    title: `Replay ${count(sessionCount, "session")}?`,
    intro: h(
      "div.stack.tight",
      facts([
        ["Tokens", `About ${compact(tokens)}`],
        [
          "Cost",
          estimatedCost == null ? "No price is known for this model" : dollars(estimatedCost),
        ],
        ["Budget left", `${compact(tokensLeft)} tokens, shared with its live work`],
      ]),
      tokens > tokensLeft && notice("warn", "This would use up the budget, and stop the agent."),
    ),
    submit: "Start the replay",
    async save() {
      const { id } = await mutate("startReplay", draft, "id");
      await navigate(`/agents/${draft.agentId}/replay?id=${id}`);
    },
  });
}
