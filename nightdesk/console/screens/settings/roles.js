import { NAME_FIELD, createButton, dangerButton, editButton } from "../../components/editing.js";
import { listing } from "../../components/listing.js";
import { h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { settingsPage } from "./frame.js";
import { describe, rolePermissionsField } from "./permissions.js";

export default async function roles() {
  const fields = [NAME_FIELD, rolePermissionsField()];
  const controls = (role) => {
    const input = { roleId: role.id };
    if (role.name === "Owner" || !may(...role.permissions)) return null;
    return [
      editButton({ title: "Edit role", mutation: "updateRole", input, fields, values: role }),
      dangerButton("Delete", { title: `Delete ${role.name}?`, mutation: "deleteRole", input }),
    ];
  };
  const list = await listing({
    source: { field: "roles", type: "Role", selection: "id name permissions" },
    within: { isAgent: false },
    columns: [
      ["Role", ({ name }) => h("span.title", name)],
      ["May", ({ permissions }) => describe(permissions)],
      may("modify_members") && ["Actions", controls, "actions"],
    ],
    nothing: { title: "No roles", text: "A role is a set of permissions to give to members." },
  });
  return settingsPage(
    may("modify_members") && createButton("New role", { mutation: "createRole", fields }),
    list.element,
  );
}
