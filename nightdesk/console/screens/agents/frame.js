// The heading and tabs that all of an agent's screens share.

import { badge, status } from "../../components/badge.js";
import { linkButton } from "../../components/button.js";
import { mutationButton } from "../../components/editing.js";
import { page, tabs } from "../../components/layout.js";
import { toast } from "../../components/toast.js";
import { lookUp, mutate } from "../../lib/api.js";
import { refresh } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";

const TABS = [
  ["Overview", ""],
  ["Instructions", "/instructions"],
  ["Tools", "/tools"],
  ["Rules", "/rules"],
  ["Streams", "/streams"],
  ["Sessions", "/sessions"],
  ["Actions", "/actions"],
  ["Replay", "/replay"],
  ["Versions", "/versions"],
  ["Settings", "/settings"],
];

export function loadAgent(id, selection = "") {
  return lookUp("agent", id, `id name status deletedAt ${selection}`);
}

export function mayEdit(agent) {
  return may("modify_agents") && !agent.deletedAt;
}

/** A form's `save` that sends what changed to a mutation. None for a viewer who may not edit. */
export function saving(agent, mutation, { whole } = {}) {
  if (!mayEdit(agent)) return undefined;
  return async (values, changes) => {
    const input = { agentId: agent.id, ...(whole ? values : changes) };
    const { name, status } = await mutate(mutation, input, "name status");
    toast("Saved.");
    if (name !== agent.name || status !== agent.status) refresh(); // The heading shows both.
  };
}

export function agentPage(agent, ...contents) {
  const [label, wanted] = agent.status === "PAUSED" ? ["Resume", "ACTIVE"] : ["Pause", "PAUSED"];
  const toggle = mutationButton(label, "updateAgent", { agentId: agent.id, status: wanted });
  const sandbox = linkButton("Try in sandbox", `/sandbox?agent=${agent.id}`);
  sandbox.classList.add("wide");
  const links = TABS.map(([label, path]) => [label, `/agents/${agent.id}${path}`]);
  return page(
    {
      title: agent.name,
      back: ["agents", "/agents"],
      beside: agent.deletedAt ? badge("Deleted") : status(agent.status),
      actions: mayEdit(agent) && [sandbox, toggle],
      tabs: tabs("Agent", links),
    },
    contents,
  );
}
