import { badge } from "../../components/badge.js";
import { secretDialog } from "../../components/dialog.js";
import { createButton, dangerButton } from "../../components/editing.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { refresh } from "../../lib/router.js";
import { may, viewer } from "../../lib/viewer.js";
import { settingsPage } from "./frame.js";
import { describe, permissionsField } from "./permissions.js";

export default async function keys() {
  const list = await listing({
    source: {
      field: "apiKeys",
      type: "ApiKey",
      selection: "id name permissions createdAt revokedAt member { id name }",
    },
    columns: [
      [
        "Key",
        ({ name, permissions }) =>
          titled(name, permissions ? describe(permissions) : "All that its member may do"),
      ],
      ["Status", ({ revokedAt }) => (revokedAt ? badge("Revoked") : badge("Active", "good"))],
      ["Acts as", ({ member }) => member.name],
      ["Made", ({ createdAt }) => time(createdAt), "wide"],
      ["Actions", revoke, "actions"],
    ],
    nothing: {
      symbol: "key",
      title: "No API keys",
      text: "A key lets another program send events or read data.",
    },
  });
  const create = createButton("New key", {
    title: "New API key",
    submit: "Make key",
    mutation: "createApiKey",
    fields: [
      { name: "name", label: "What it is for", required: true },
      { ...permissionsField("Tick only what the program needs."), value: ["publish_events"] },
    ],
    selection: "secret",
    async then({ secret }) {
      await refresh();
      secretDialog("Your new key", "Copy it now. It is shown this once.", secret);
    },
  });
  return settingsPage(create, list.element);
}

function revoke({ id, name, member, revokedAt }) {
  if (revokedAt || !(member.id === viewer.id || may("modify_members"))) return null;
  return dangerButton("Revoke", {
    title: `Revoke ${name}?`,
    intro: "Whatever uses it stops working at once. This cannot be undone.",
    mutation: "revokeApiKey",
    input: { apiKeyId: id },
  });
}
