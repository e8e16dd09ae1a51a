import { status } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { secretDialog } from "../../components/dialog.js";
import {
  createButton,
  dangerButton,
  dialogButton,
  mutationButton,
} from "../../components/editing.js";
import { bySearch } from "../../components/filters.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { toastError } from "../../components/toast.js";
import { fetchAll, mutate } from "../../lib/api.js";
import { refresh } from "../../lib/router.js";
import { moment } from "../../lib/time.js";
import { may, viewer } from "../../lib/viewer.js";
import { settingsPage } from "./frame.js";

const PEOPLE = { isAgent: false };

export default async function members() {
  const roles = await fetchAll({
    field: "roles",
    type: "Role",
    selection: "id name permissions",
    filter: PEOPLE,
  });
  const options = roles
    .filter((role) => may(...role.permissions))
    .map(({ id, name }) => ({ value: id, label: name }));
  const role = { name: "roleId", type: "select", options, required: true };
  const list = await listing({
    source: {
      field: "members",
      type: "Member",
      selection: "id name email status permissions role { id name }",
    },
    within: PEOPLE,
    filters: [bySearch],
    columns: [
      ["Member", ({ name, email }) => titled(name, email)],
      ["Status", (member) => status(member.status)],
      ["Role", (member) => member.role.name],
      may("modify_members") && ["Actions", (member) => controls(member, role), "actions"],
    ],
    nothing: { title: "No members", text: "Invite your team." },
  });
  const invite = createButton("Invite", {
    title: "Invite a member",
    submit: "Make their link",
    mutation: "inviteMember",
    fields: [
      { name: "email", type: "email", required: true },
      { name: "name", required: false },
      role,
    ],
    selection: "id name",
    then: (member) => refresh().then(() => showLink(member).catch(toastError)),
  });
  return settingsPage(may("modify_members") && invite, list.element);
}

function controls(member, role) {
  const input = { memberId: member.id };
  if (member.id === viewer.id || !may(...member.permissions)) return null;
  if (member.status === "SUSPENDED") return mutationButton("Reinstate", "reinstateMember", input);
  return [
    dialogButton("Role", {
      title: `Role of ${member.name}`,
      submit: "Save",
      mutation: "updateMemberRole",
      input,
      fields: [{ ...role, value: member.role.id }],
    }),
    button("Sign-in link", () => showLink(member)),
    dangerButton("Suspend", {
      title: `Suspend ${member.name}?`,
      intro: "They are signed out, and their keys stop working.",
      mutation: "suspendMember",
      input,
    }),
  ];
}

async function showLink({ id, name }) {
  const { url, expiresAt } = await mutate("createSignInLink", { memberId: id }, "url expiresAt");
  const text = `Send this to ${name} alone. It signs them in once, until ${moment(expiresAt)}, and lets them choose a password.`;
  secretDialog("Sign-in link", text, url);
}
