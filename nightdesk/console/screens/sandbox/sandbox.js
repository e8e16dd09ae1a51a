import { linkButton } from "../../components/button.js";
import { field } from "../../components/field.js";
import { form } from "../../components/form.js";
import { empty, notice, page, section } from "../../components/layout.js";
import { schemaFields, schemaOf } from "../../components/schema-fields.js";
import { fetchAll, lookUp, mutate, query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { queryValue, refresh, setQueryValue } from "../../lib/router.js";
import { loadTools } from "../../lib/tools.js";
import { eventName, words } from "../../lib/words.js";
import { sampleOf } from "./samples.js";
import { watcher } from "./watcher.js";

export default async function sandbox({ signal }) {
  const [agents, tools, { eventTypes }] = await Promise.all([
    fetchAll({
      field: "agents",
      type: "Agent",
      selection: "id name eventTypes tools { name mode } rules { toolName effect }",
    }),
    loadTools(),
    query("{ eventTypes { name } }"),
  ]);
  if (!agents.length) return page({ title: "Sandbox" }, noAgents());
  const agent = agents.find(({ id }) => id === queryValue("agent")) ?? agents.at(-1);
  const types = [...new Set([...agent.eventTypes, ...eventTypes.map(({ name }) => name)])];
  const type = types.find((each) => each === queryValue("type")) ?? types[0];
  const { entityType, subject, payload } = await sampleOf(type);
  const result = watcher(signal);

  const consequences = h("div", warning(agent, tools));
  const dryRun = field({
    name: "dryRun",
    type: "checkbox",
    value: queryValue("dry") === "yes",
    hint: "Nothing takes effect, and nothing comes to the inbox.",
  });
  const showConsequences = () => {
    setQueryValue("dry", dryRun.read() && "yes");
    consequences.hidden = dryRun.read();
  };
  dryRun.element.addEventListener("input", showConsequences);
  consequences.hidden = dryRun.read();

  async function send({ propertyId, ...values }) {
    const entityId = subject && values[subject.name];
    const about = entityId && (await lookUp(entityType, entityId, "property { id }"));
    const event = {
      type,
      entityType,
      entityId,
      propertyId: about?.property.id ?? propertyId,
      reservationId: values.reservationId,
      payload: values,
    };
    const input = { agentId: agent.id, event, dryRun: dryRun.read() };
    const { id } = await mutate("sendSandboxEvent", input, "id");
    result.watch(id, agent.id);
  }

  const fields = [
    subject ?? { name: "propertyId", type: "record", kind: "Property" },
    ...schemaFields(schemaOf(payload), payload),
  ];
  const sample = form({
    fields,
    values: payload,
    submit: "Send event",
    save: send,
    isDisposable: true,
  });
  return page(
    { title: "Sandbox" },
    h(
      "div.split",
      section(
        { title: "Event", hint: "It runs at once, even while the agent is paused." },
        h(
          "div.fields",
          picker(
            "agent",
            agent.id,
            agents.map(({ id, name }) => ({ value: id, label: name })),
          ),
          picker(
            "type",
            type,
            types.map((value) => ({ value, label: eventName(value) })),
          ),
        ),
        dryRun.element,
        consequences,
        sample,
      ),
      section({ title: "What the agent does" }, result.element),
    ),
  );
}

function picker(name, value, options) {
  function onchange({ target }) {
    setQueryValue(name, target.value);
    if (name === "agent") setQueryValue("type", "");
    refresh();
  }
  return field({ name, type: "select", required: true, half: true, value, options, onchange })
    .element;
}

function warning(agent, tools) {
  const changes = (name) => tools.some((tool) => tool.name === name && tool.kind === "MUTATION");
  const ruled = agent.rules.filter(({ effect }) => effect === "RUN").map((each) => each.toolName);
  const real = agent.tools.filter(
    ({ name, mode }) =>
      (mode === "AUTO" || (mode === "ASK" && ruled.includes(name))) && changes(name),
  );
  if (!real.length)
    return notice("plain", "This agent asks before every change. What you approve does happen.");
  return notice(
    "warn",
    h("b", "These tools run without asking, and will act for real: "),
    `${real.map(({ name }) => words(name).toLowerCase()).join(", ")}. `,
    h("a", { href: `/agents/${agent.id}/tools` }, "Change its tools"),
  );
}

function noAgents() {
  return empty({
    symbol: "sandbox",
    title: "No agent to try",
    text: "The sandbox sends one agent a sample event, and shows what it does.",
    action: linkButton("Create an agent", "/agents/new", { kind: "primary" }),
  });
}
