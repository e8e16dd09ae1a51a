import { NAME_FIELD, dangerButton } from "../../components/editing.js";
import { form } from "../../components/form.js";
import { section } from "../../components/layout.js";
import { h } from "../../lib/dom.js";
import { navigate } from "../../lib/router.js";
import { isScripted } from "../../lib/words.js";
import { agentPage, loadAgent, mayEdit, saving } from "./frame.js";

const whole = { type: "number", step: 1, required: true, half: true };
const BUDGET = [
  { name: "dailyTokenLimit", label: "Tokens a day", ...whole },
  { name: "monthlyTokenLimit", label: "Tokens a month", ...whole },
];
const BEHAVIOUR = [
  {
    name: "batchWindowSeconds",
    label: "Seconds to collect events",
    ...whole,
    step: "any",
    hint: "Events this close share a session.",
  },
  { name: "maxConcurrentSessions", label: "Sessions at once", ...whole },
  {
    name: "batchBy",
    label: "Batches",
    type: "select",
    required: true,
    options: [
      { value: "AGENT", label: "All properties together" },
      { value: "PROPERTY", label: "Each property on its own" },
    ],
  },
  {
    name: "guestConfinement",
    label: "Confine guests to their own stay",
    type: "checkbox",
    hint: "A guest's message cannot make the agent read or change anything beyond that stay unasked.",
  },
];

export default async function settings({ params }) {
  const agent = await loadAgent(
    params.id,
    `model batchWindowSeconds batchBy maxConcurrentSessions guestConfinement
    dailyUsage { tokenLimit } monthlyUsage { tokenLimit }`,
  );
  const limits = {
    dailyTokenLimit: agent.dailyUsage.tokenLimit,
    monthlyTokenLimit: agent.monthlyUsage.tokenLimit,
  };
  const standIn = isScripted(agent.model) && "This is a scripted stand-in. ";
  const identity = [
    NAME_FIELD,
    { name: "model", hint: [standIn, "Leave it empty for the server's default."] },
  ];
  const remove = dangerButton("Delete", {
    title: `Delete ${agent.name}?`,
    intro: "Its waiting proposals expire, and its event types become free. Its history stays.",
    mutation: "deleteAgent",
    input: { agentId: agent.id },
    then: () => navigate("/agents"),
  });
  return agentPage(
    agent,
    h(
      "div.sections",
      section(
        { title: "Budget", hint: "At either limit the agent stops, and its events wait." },
        form({
          fields: BUDGET,
          values: limits,
          submit: "Save budget",
          save: saving(agent, "updateAgentBudget"),
        }),
      ),
      section(
        { title: "General" },
        form({
          fields: [...identity, ...BEHAVIOUR],
          values: agent,
          save: saving(agent, "updateAgent"),
        }),
      ),
      mayEdit(agent) &&
        section({
          title: "Delete this agent",
          hint: "To stop it for a while, pause it.",
          actions: remove,
        }),
    ),
  );
}
