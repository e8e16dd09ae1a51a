import { badge } from "../../components/badge.js";
import { difference } from "../../components/difference.js";
import { dangerButton, editButton } from "../../components/editing.js";
import { meta, notice, page, section, step } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { fetchAll, lookUp } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { percent, words } from "../../lib/words.js";
import { MEMORY_FIELDS, scopeOf } from "./list.js";
import { versionControls } from "./trace.js";

const VERSION =
  "id status version content confidence source fromGuest createdAt author { name isAgent } session { id }";

export default async function memoryScreen({ params: { id } }) {
  const [memory, versions] = await Promise.all([
    lookUp("memory", id, "scope scopeName deletedAt current { version content confidence }"),
    fetchAll({
      field: "memoryVersions",
      type: "MemoryVersion",
      selection: VERSION,
      filter: { memoryIds: [id] },
    }),
  ]);
  const { current } = memory;
  versions.sort((a, b) => b.version - a.version);
  const actions = current &&
    may("modify_memories") && [
      editButton({
        title: "Edit memory",
        mutation: "updateMemory",
        input: { memoryId: id, expectedVersion: current.version },
        fields: MEMORY_FIELDS,
        values: current,
      }),
      dangerButton("Delete", {
        title: "Delete this memory?",
        intro: "Agents stop seeing it. Its history stays.",
        mutation: "deleteMemory",
        input: { memoryId: id },
      }),
    ];
  return page(
    { title: "Memory", back: ["memories", "/memories"], actions, narrow: true },
    current
      ? h(
          "div.panel.stack.tight",
          h("p.prose", current.content),
          h("p.row", badge(scopeOf(memory)), meta(`${percent(current.confidence)} confident`)),
        )
      : notice("plain", "Deleted ", time(memory.deletedAt), ". Agents no longer see it."),
    section(
      { title: "History" },
      h(
        "ol.timeline",
        versions.map((each, index) => entry(each, versions[index + 1])),
      ),
    ),
  );
}

function entry(written, previous) {
  const { version, content, confidence, source, fromGuest, createdAt, author, session } = written;
  const wasOther = previous && previous.confidence !== confidence;
  return step(
    author.isAgent ? "agent" : "person",
    h(
      "p.row",
      h("span.title", `Version ${version} by ${author.name}`),
      fromGuest && badge("From a guest's words", "warn"),
    ),
    difference(previous?.content ?? content, content),
    meta(
      time(createdAt),
      words(source),
      `${wasOther ? `${percent(previous.confidence)} → ` : ""}${percent(confidence)} confident`,
      session && h("a", { href: `/sessions/${session.id}` }, "Open its session"),
    ),
    versionControls(written),
  );
}
