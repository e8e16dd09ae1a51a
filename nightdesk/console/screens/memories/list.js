import { badge } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { dialog } from "../../components/dialog.js";
import { mutationDialog } from "../../components/editing.js";
import { byChoice, bySearch } from "../../components/filters.js";
import { page } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { time } from "../../components/time.js";
import { h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { choices, percent, words } from "../../lib/words.js";

/** What each scope is about, and the kind of record that it names. */
const SCOPES = {
  ORGANIZATION: ["The whole company"],
  PROPERTY_GROUP: ["A group of properties", "PropertyGroup"],
  PROPERTY: ["One property", "Property"],
  RESERVATION: ["One stay", "Reservation"],
  AGENT: ["One agent's private notes", "Agent"],
};
const SELECTION =
  "id scope scopeName current { content confidence fromGuest createdAt author { name } }";

export const MEMORY_FIELDS = [
  { name: "content", label: "What to remember", type: "textarea", rows: 4, required: true },
  {
    name: "confidence",
    type: "number",
    min: 0,
    max: 1,
    value: 1,
    required: true,
    hint: "From 0 to 1. Agents weigh memories that conflict by it.",
  },
];

export default async function memories({ signal }) {
  const list = await listing({
    signal,
    source: { field: "memories", type: "Memory", selection: SELECTION },
    filters: [bySearch, byChoice("scope", "Scope", "scopes", choices(...Object.keys(SCOPES)))],
    href: ({ id }) => `/memories/${id}`,
    columns: [
      ["Memory", ({ current }) => h("span.clamped", current.content)],
      ["About", (memory) => badge(scopeOf(memory))],
      ["By", ({ current }) => [current.author.name, current.fromGuest && ", from a guest's words"]],
      ["Confidence", ({ current }) => percent(current.confidence), "number wide"],
      ["Changed", ({ current }) => time(current.createdAt), "number wide"],
    ],
    nothing: {
      symbol: "memory",
      title: "No memories yet",
      text: "Add what agents should always know, such as “Check-out is at 11”. They add their own as they learn.",
    },
  });
  const actions =
    may("modify_memories") &&
    button("New memory", chooseScope, { kind: "primary", symbol: "plus" });
  return page({ title: "Memories", actions }, list.element);
}

export function scopeOf({ scope, scopeName }) {
  if (scope === "ORGANIZATION") return "Whole company";
  return scope === "AGENT" && scopeName ? `${scopeName}, private` : (scopeName ?? words(scope));
}

function chooseScope() {
  const choice = ([scope, [label, kind]]) =>
    button(label, () => {
      chooser.close();
      mutationDialog({
        title: "New memory",
        mutation: "createMemory",
        input: { scope },
        fields: [
          kind && { name: "scopeId", label: words(scope), type: "record", kind, required: true },
          ...MEMORY_FIELDS,
        ],
        submit: "Add",
      });
    });
  const chooser = dialog(
    "What is it about?",
    h("div.stack.tight", Object.entries(SCOPES).map(choice)),
  );
}
