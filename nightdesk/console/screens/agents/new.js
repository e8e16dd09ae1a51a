import { form } from "../../components/form.js";
import { icon } from "../../components/icon.js";
import { notice, page } from "../../components/layout.js";
import { mutate, query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { navigate, queryValue } from "../../lib/router.js";
import { cautiousMode, loadTools } from "../../lib/tools.js";
import { may } from "../../lib/viewer.js";
import { eventName, words } from "../../lib/words.js";
import { TEMPLATES } from "./templates.js";

export default async function newAgent() {
  const key = queryValue("template");
  if (Object.hasOwn(TEMPLATES, key)) return fillIn(TEMPLATES[key]);
  const tile = ([name, template]) =>
    h(
      "article.panel.tile",
      h(
        "h2",
        icon(template.symbol),
        h("a.row-link", { href: `/agents/new?template=${name}` }, template.name),
      ),
      h("p.muted", template.summary),
    );
  return page(
    { title: "New agent", back: ["agents", "/agents"], narrow: true },
    h(
      "div.stack",
      h("p.muted", "Pick a starting point. Each one asks you before it changes anything."),
      h("div.grid", Object.entries(TEMPLATES).map(tile)),
    ),
  );
}

async function fillIn(template) {
  const [available, { eventTypes }] = await Promise.all([
    loadTools(),
    query("{ eventTypes { name agent { name } } }"),
  ]);
  const tools = available
    .filter(({ name, permission }) => template.tools.includes(name) && may(permission))
    .map((tool) => ({ name: tool.name, mode: cautiousMode(tool) }));
  const free = eventTypes.filter((each) => !each.agent);
  const isWanted = ({ name }) => !template.eventTypes.length || template.eventTypes.includes(name);
  const taken = eventTypes.filter((each) => each.agent && isWanted(each));
  const asks = tools
    .filter(({ mode }) => mode === "ASK")
    .map(({ name }) => words(name).toLowerCase());

  async function save(values) {
    const { id } = await mutate("createAgent", { ...values, tools }, "id");
    await navigate(`/agents/${id}${tools.length ? "" : "/tools"}`, { replace: true });
  }

  const fields = [
    { name: "name", required: true },
    {
      name: "instructions",
      type: "textarea",
      rows: 12,
      required: true,
      hint: "Its job, in plain words.",
    },
    {
      name: "eventTypes",
      label: "Wakes for",
      type: "checks",
      options: free.map(({ name }) => ({ value: name, label: eventName(name) })),
      hint: [...Map.groupBy(taken, ({ agent }) => agent.name)].map(alreadyHandled),
    },
  ];
  return page(
    { title: "New agent", back: ["templates", "/agents/new"], narrow: true },
    asks.length > 0 &&
      notice("plain", `It reads freely, and asks before it uses: ${asks.join(", ")}.`),
    form({ fields, values: template.instructions ? template : {}, submit: "Create agent", save }),
  );
}

function alreadyHandled([agent, types]) {
  return `${agent} already handles ${types.map(({ name }) => `“${eventName(name)}”`).join(", ")}. `;
}
