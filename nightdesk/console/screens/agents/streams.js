import { dialogButton } from "../../components/editing.js";
import { meta, section } from "../../components/layout.js";
import { toast, toastError } from "../../components/toast.js";
import { mutate, query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { eventName } from "../../lib/words.js";
import { agentPage, loadAgent, mayEdit } from "./frame.js";

export default async function streams({ params }) {
  const [agent, { eventTypes }] = await Promise.all([
    loadAgent(params.id),
    query("{ eventTypes { name description agent { id name } } }"),
  ]);
  const input = { agentId: agent.id };

  function row({ name, description, agent: holder }) {
    const isTaken = holder && holder.id !== agent.id;
    async function onchange({ target }) {
      try {
        await mutate(target.checked ? "assignStream" : "unassignStream", {
          ...input,
          eventType: name,
        });
        toast("Saved.");
      } catch (error) {
        target.checked = !target.checked;
        toastError(error);
      }
    }
    const checked = holder?.id === agent.id;
    const box = h("input", {
      type: "checkbox",
      checked,
      disabled: isTaken || !mayEdit(agent),
      onchange,
    });
    return h(
      "li",
      h(
        "label.row.unbroken",
        box,
        h("span", h("span.title", eventName(name)), h("span.detail", description)),
      ),
      isTaken && meta(h("a", { href: `/agents/${holder.id}/streams` }, `Goes to ${holder.name}`)),
    );
  }

  const hint = "As your own system sends it, such as custom.pool_alarm.";
  const custom = {
    title: "Add a custom event type",
    submit: "Add",
    mutation: "assignStream",
    input,
    fields: [{ name: "eventType", required: true, value: "custom.", hint }],
  };
  return agentPage(
    agent,
    section(
      {
        title: "Events that wake it",
        hint: "Each type goes to one agent only.",
        actions: mayEdit(agent) && dialogButton("Custom type", custom, { symbol: "plus" }),
      },
      h("ul.settings", eventTypes.map(row)),
    ),
  );
}
