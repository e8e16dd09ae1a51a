import { button } from "../../components/button.js";
import { secretDialog } from "../../components/dialog.js";
import { NAME_FIELD, createButton, dangerButton, editButton } from "../../components/editing.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { toast } from "../../components/toast.js";
import { mutate, query } from "../../lib/api.js";
import { refresh } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";
import { connectorsPage } from "./frame.js";
import { CONTACT, HEALTH_COLUMNS } from "./health.js";

const ADDRESS = { name: "url", label: "Address", type: "url" };
const NEW_ADDRESS = "Leave it empty to keep the present one. Entering one makes you the owner.";

export default async function endpoints({ signal }) {
  const { webhookKinds } = await query("{ webhookKinds { name description } }");
  const kinds = {
    name: "kinds",
    label: "What to send",
    type: "checks",
    options: webhookKinds.map(({ name, description }) => ({ value: name, label: description })),
    value: ["action.proposed", "team.notified"],
  };
  const ownerField = may("view_members") ? "owner { name }" : "";
  const list = await listing({
    signal,
    source: {
      field: "webhookEndpoints",
      type: "WebhookEndpoint",
      selection: `id name host format kinds stopped ${CONTACT} ${ownerField}`,
    },
    columns: [
      [
        "Endpoint",
        ({ name, host, owner }) => titled(name, owner ? `${host} · ${owner.name}` : host),
      ],
      ...HEALTH_COLUMNS,
      may("modify_connectors") && ["Actions", (each) => controls(each, kinds), "actions"],
    ],
    nothing: {
      symbol: "plug",
      title: "No endpoints yet",
      text: "Connect Slack, so that an approver hears of a proposal at night, or a service that carries messages to guests.",
    },
  });
  const add = createButton("Add endpoint", {
    mutation: "createWebhookEndpoint",
    selection: "secret endpoint { format }",
    fields: [
      NAME_FIELD,
      { ...ADDRESS, required: true },
      {
        name: "format",
        type: "select",
        required: true,
        value: "SLACK",
        options: [
          { value: "SLACK", label: "Slack message" },
          { value: "STANDARD", label: "Signed JSON" },
        ],
      },
      { ...kinds, hint: "As JSON, a message to a guest carries its text, door code and all." },
    ],
    async then({ secret, endpoint }) {
      await refresh();
      if (endpoint.format === "SLACK") return;
      secretDialog("Signing secret", "Give it to the receiver. It is shown this once.", secret);
    },
  });
  return connectorsPage(may("modify_connectors") && add, list.element);
}

function controls(endpoint, kinds) {
  const input = { endpointId: endpoint.id };

  async function test() {
    await mutate("testWebhookEndpoint", input);
    toast("A test is on its way.");
    await refresh();
  }

  return [
    button("Send test", test),
    editButton({
      title: "Edit endpoint",
      mutation: "updateWebhookEndpoint",
      input,
      fields: [NAME_FIELD, { ...ADDRESS, hint: NEW_ADDRESS }, kinds],
      values: { ...endpoint, kinds: endpoint.kinds ?? kinds.options.map(({ value }) => value) },
    }),
    dangerButton("Remove", {
      title: `Remove ${endpoint.name}?`,
      intro: "Its log goes too, and deliveries that are waiting are never sent.",
      mutation: "deleteWebhookEndpoint",
      input,
    }),
  ];
}
