// Every configuration that an agent has had, and the way back to one.

import { badge } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { difference } from "../../components/difference.js";
import { mutationDialog } from "../../components/editing.js";
import { meta, step } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { fetchAll } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { words } from "../../lib/words.js";
import { agentPage, loadAgent, mayEdit } from "../agents/frame.js";

const SELECTION = `id number instructions model guestConfinement createdAt author { name }
  tools { name mode deadlineMinutes } skills { name number } rules { name toolName }`;

export default async function versions({ params: { id } }) {
  const source = { field: "agentVersions", type: "AgentVersion", selection: SELECTION };
  const [agent, all] = await Promise.all([
    loadAgent(id),
    fetchAll({ ...source, filter: { agentIds: [id] } }),
  ]);
  all.sort((a, b) => b.number - a.number);
  const entry = (version, index) =>
    step(
      "agent",
      h(
        "div.row.spread",
        h(
          "p.row",
          h("span.title", `Version ${version.number}`),
          meta(version.author?.name, time(version.createdAt)),
        ),
        index ? mayEdit(agent) && restoreButton(version, all[0]) : badge("Current", "good"),
      ),
      all[index + 1] ? changes(all[index + 1], version) : h("p.prose", version.instructions),
    );
  return agentPage(agent, h("ol.timeline", all.map(entry)));
}

function restoreButton(version, current) {
  const open = () =>
    mutationDialog({
      title: `Go back to version ${version.number}?`,
      intro: changes(current, version),
      submit: "Restore",
      mutation: "restoreAgentVersion",
      input: { versionId: version.id },
    });
  return button("Restore", open, { "aria-label": `Restore version ${version.number}` });
}

function changes(before, after) {
  const [old, now] = [before, after].map(settings);
  const only = (some, others, tag) =>
    some.filter((each) => !others.includes(each)).map((each) => h("li", h(tag, each)));
  return [
    before.instructions !== after.instructions &&
      difference(before.instructions, after.instructions),
    h("ul.difference", only(old, now, "del"), only(now, old, "ins")),
  ];
}

function settings({ model, guestConfinement, tools, skills, rules }) {
  const deadline = (minutes) => (minutes ? `, for ${minutes} minutes` : "");
  return [
    `Model: ${model ?? "the default"}`,
    `Guest confinement ${guestConfinement ? "on" : "off"}`,
    ...tools.map(
      (each) => `${words(each.name)}: ${words(each.mode)}${deadline(each.deadlineMinutes)}`,
    ),
    ...skills.map(({ name, number }) => `Skill: ${name}, version ${number}`),
    ...rules.map(({ toolName, name }) => `Rule for ${words(toolName).toLowerCase()}: ${name}`),
  ];
}
