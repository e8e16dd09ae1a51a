import { dialog } from "../components/dialog.js";
import { NAME_FIELD, createButton, dangerButton, mutationDialog } from "../components/editing.js";
import { bySearch } from "../components/filters.js";
import { page } from "../components/layout.js";
import { listing } from "../components/listing.js";
import { titled } from "../components/table.js";
import { h } from "../lib/dom.js";
import { may } from "../lib/viewer.js";

const FIELDS = [
  NAME_FIELD,
  { name: "content", label: "Know-how", type: "textarea", rows: 12, required: true },
];

export default async function skills() {
  const mayEdit = may("modify_agents");
  const remove = ({ id, name }) =>
    dangerButton("Delete", {
      title: `Delete ${name}?`,
      mutation: "deleteSkill",
      input: { skillId: id },
    });
  const list = await listing({
    source: {
      field: "skills",
      type: "Skill",
      selection: "id name content version agents { name }",
    },
    filters: [bySearch],
    open: mayEdit ? edit : ({ name, content }) => dialog(name, h("p.prose", content)),
    columns: [
      ["Skill", ({ name, content }) => titled(name, content)],
      ["Given to", ({ agents }) => agents.map(({ name }) => name).join(", ") || "No agent"],
      ["Version", ({ version }) => String(version), "number wide"],
      mayEdit && ["Actions", remove, "actions"],
    ],
    nothing: {
      symbol: "skill",
      title: "No skills yet",
      text: "Write down how your company does one thing, then give it to any agent on its Instructions tab.",
    },
  });
  const actions = mayEdit && createButton("New skill", { mutation: "createSkill", fields: FIELDS });
  return page({ title: "Skills", actions }, list.element);
}

function edit(skill) {
  mutationDialog({
    title: "Edit skill",
    mutation: "updateSkill",
    input: { skillId: skill.id, expectedVersion: skill.version },
    fields: FIELDS,
    values: skill,
  });
}
