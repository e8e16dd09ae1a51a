import { button } from "../../components/button.js";
import { dialog, secretDialog } from "../../components/dialog.js";
import { NAME_FIELD, createButton, dangerButton, editButton } from "../../components/editing.js";
import { form } from "../../components/form.js";
import { notice } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { value } from "../../components/values.js";
import { query } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";
import { connectorsPage } from "./frame.js";
import { CONTACT, HEALTH_COLUMNS } from "./health.js";

const MAPPING = {
  name: "mapping",
  type: "textarea",
  rows: 6,
  required: true,
  spellcheck: "false",
  hint: "A JMESPath expression that gives an event, a list of events, or null.",
  value: `{
  type: 'reservation.guest_message',
  confirmationCode: booking.code,
  payload: {message: text}
}`,
};
const SECRET = { name: "secret", label: "Signing secret", type: "password", required: false };
const TRY = `query($mapping: String!, $body: String!) {
  events: tryWebhookMapping(mapping: $mapping, body: $body) {
    type propertyId reservationId payload } }`;

export default async function sources() {
  const mayChange = may("modify_connectors", "publish_events");
  const list = await listing({
    source: {
      field: "webhookSources",
      type: "WebhookSource",
      selection: `id name url mapping ${CONTACT}`,
    },
    columns: [
      ["Source", ({ name, url }) => titled(name, url)],
      ...HEALTH_COLUMNS,
      mayChange && ["Actions", controls, "actions"],
    ],
    nothing: {
      symbol: "plug",
      title: "No sources yet",
      text: "A source is an address at which your PMS or messaging service reports what happens.",
    },
  });
  const add = createButton("Add source", {
    mutation: "createWebhookSource",
    selection: "secret",
    fields: [NAME_FIELD, MAPPING, { ...SECRET, hint: "If the sender makes its own." }],
    async then({ secret }) {
      await refresh();
      secretDialog("Signing secret", "The sender signs with it. It is shown this once.", secret);
    },
  });
  return connectorsPage(mayChange && [button("Try a mapping", () => trial()), add], list.element);
}

function controls({ id, name, mapping }) {
  const input = { sourceId: id };
  return [
    button("Try", () => trial(mapping)),
    editButton({
      title: "Edit source",
      mutation: "updateWebhookSource",
      input,
      fields: [NAME_FIELD, MAPPING, { ...SECRET, hint: "Leave it empty to keep the present one." }],
      values: { name, mapping },
    }),
    dangerButton("Remove", {
      title: `Remove ${name}?`,
      intro: "Its address stops working at once.",
      mutation: "deleteWebhookSource",
      input,
    }),
  ];
}

function trial(mapping) {
  const result = h("div", { role: "status" });
  const sample = { name: "body", label: "Sample JSON", type: "textarea", rows: 5, required: true };
  const trying = form({
    fields: [MAPPING, sample],
    values: { mapping },
    submit: "Try it",
    async save(values) {
      fill(result);
      const { events } = await query(TRY, values);
      fill(result, events.length ? value(events) : notice("plain", "It makes no event of this."));
    },
  });
  dialog("Try a mapping", h("div.stack", trying, result));
}
