// Where a memory came from, where it went, and how to take it back.

import { actionBadges, actionTitle } from "../../components/action.js";
import { button } from "../../components/button.js";
import { dialog } from "../../components/dialog.js";
import { dangerButton, mutationButton } from "../../components/editing.js";
import { EVENT, eventLine } from "../../components/event.js";
import { meta, section } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { toast } from "../../components/toast.js";
import { lookUp } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { loadTools } from "../../lib/tools.js";
import { may } from "../../lib/viewer.js";
import { count } from "../../lib/words.js";

const SESSION = "id createdAt agent { name }";
const TRACE = `session { ${SESSION} events { ${EVENT} } }
  loadedBy(first: 20) { totalCount nodes { ${SESSION}
    actions { toolName approvalStatus executionStatus preview { summary } } } }`;

export function versionControls({ id, version, status }) {
  return h(
    "div.row",
    may("view_agents") && button("Trace", () => openTrace(id, version)),
    status !== "ACTIVE" &&
      may("modify_memories") &&
      mutationButton("Restore", "restoreMemoryVersion", { versionId: id }),
  );
}

async function openTrace(id, number) {
  const [{ session, loadedBy }, tools] = await Promise.all([
    lookUp("memoryVersion", id, TRACE),
    loadTools(),
  ]);
  const reads = new Set(tools.filter(({ kind }) => kind === "QUERY").map(({ name }) => name));
  const deed = (action) => h("p.row", actionTitle(action), actionBadges(action));
  const reader = (each) =>
    h(
      "li",
      sessionLine(each),
      each.actions.filter(({ toolName }) => !reads.has(toolName)).map(deed),
    );
  const element = dialog(
    `Trace of version ${number}`,
    h(
      "div.stack",
      session &&
        section(
          {
            title: "Written in",
            actions: may("modify_memories") && retractButton(session.id, () => element.close()),
          },
          h(
            "div.stack.tight",
            sessionLine(session),
            session.events.map((each) => eventLine(each)),
          ),
        ),
      section(
        {
          title: `Loaded by ${count(loadedBy.totalCount, "session")}`,
          hint: loadedBy.totalCount > loadedBy.nodes.length && "These are the newest.",
        },
        h("ul.records", loadedBy.nodes.map(reader)),
      ),
    ),
  );
}

function sessionLine({ id, agent, createdAt }) {
  return h("p", meta(h("a", { href: `/sessions/${id}` }, agent.name), time(createdAt)));
}

function retractButton(sessionId, close) {
  return dangerButton("Retract all it wrote", {
    title: "Retract all that this session wrote?",
    intro: "Memories that it made are deleted, and those that it changed go back. History stays.",
    mutation: "retractSessionMemories",
    input: { sessionId },
    selection: "deleted { id } restored { id } kept { id }",
    async then({ deleted, restored, kept }) {
      close();
      await refresh();
      const left = kept.length
        ? ` ${count(kept.length, "was", "were")} edited since, and kept.`
        : "";
      toast(`Deleted ${deleted.length} and restored ${restored.length}.${left}`);
    },
  });
}
