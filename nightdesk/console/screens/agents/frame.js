// The heading and tabs that all of an agent's screens share.

import { badge, status } from "../../components/badge.js";
import { button, linkButton } from "../../components/button.js";
import { page, tabs } from "../../components/layout.js";
import { toast } from "../../components/toast.js";
import { lookUp, mutate } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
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
    await mutate(mutation, { agentId: agent.id, ...(whole ? values : changes) });
    toast("Saved.");
    if (changes.name) document.querySelector("h1").textContent = changes.name;
  };
}

export function agentPage(agent, ...contents) {
  const state = h("span");
  const toggle = button("", async () => {
    const wanted = agent.status === "PAUSED" ? "ACTIVE" : "PAUSED";
    Object.assign(
      agent,
      await mutate("updateAgent", { agentId: agent.id, status: wanted }, "status"),
    );
    if (document.querySelector("[data-unsaved]")) showStatus();
    else await refresh();
  });

  function showStatus() {
    fill(state, agent.deletedAt ? badge("Deleted") : status(agent.status));
    toggle.textContent = agent.status === "PAUSED" ? "Resume" : "Pause";
  }

  showStatus();
  const sandbox = linkButton("Try in sandbox", `/sandbox?agent=${agent.id}`);
  sandbox.classList.add("wide");
  const links = TABS.map(([label, path]) => [label, `/agents/${agent.id}${path}`]);
  return page(
    {
      title: agent.name,
      back: ["agents", "/agents"],
      beside: state,
      actions: mayEdit(agent) && [sandbox, toggle],
      tabs: tabs("Agent", links),
    },
    contents,
  );
}
