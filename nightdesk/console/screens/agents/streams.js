import { button } from "../../components/button.js";
import { formDialog } from "../../components/dialog.js";
import { meta, section } from "../../components/layout.js";
import { toast } from "../../components/toast.js";
import { mutate, query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { eventName } from "../../lib/words.js";
import { agentPage, loadAgent, mayEdit } from "./frame.js";

export default async function streams({ params }) {
  const [agent, { eventTypes }] = await Promise.all([
    loadAgent(params.id),
    query("{ eventTypes { name description agent { id name } } }"),
  ]);
  const send = (mutation, eventType) =>
    mutate(mutation, { agentId: agent.id, eventType }, "id", "StreamInput");

  function row({ name, description, agent: holder }) {
    const isTaken = holder && holder.id !== agent.id;
    async function onchange({ target }) {
      try {
        await send(target.checked ? "assignStream" : "unassignStream", name);
        toast("Saved.");
      } catch (error) {
        target.checked = !target.checked;
        toast(error.message, "bad");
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

  const addCustom = () =>
    formDialog({
      title: "Add a custom event type",
      fields: [
        {
          name: "eventType",
          required: true,
          value: "custom.",
          hint: "As your own system sends it, such as custom.pool_alarm.",
        },
      ],
      submit: "Add",
      save: ({ eventType }) => send("assignStream", eventType).then(refresh),
    });
  return agentPage(
    agent,
    section(
      {
        title: "Events that wake it",
        hint: "Each type goes to one agent only.",
        actions: mayEdit(agent) && button("Custom type", addCustom, { symbol: "plus" }),
      },
      h("ul.settings", eventTypes.map(row)),
    ),
  );
}
