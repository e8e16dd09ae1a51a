import { status } from "../../components/badge.js";
import { dialog } from "../../components/dialog.js";
import { mutationButton } from "../../components/editing.js";
import { byChoice } from "../../components/filters.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { lookUp } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { choices, count, words } from "../../lib/words.js";
import { connectorsPage } from "./frame.js";

export default async function deliveries({ signal }) {
  const list = await listing({
    signal,
    source: {
      field: "webhookDeliveries",
      type: "WebhookDelivery",
      selection: "id kind status attempts error createdAt endpoint { name }",
    },
    filters: [byChoice("status", "Status", "statuses", choices("PENDING", "DELIVERED", "FAILED"))],
    open: showBody,
    columns: [
      ["Webhook", ({ kind, endpoint }) => titled(words(kind), endpoint.name)],
      ["Status", (delivery) => status(delivery.status)],
      ["Attempts", ({ attempts, error }) => titled(count(attempts, "attempt"), error)],
      ["Queued", ({ createdAt }) => time(createdAt)],
      may("modify_connectors") && [
        "Actions",
        ({ id }) => mutationButton("Send again", "redeliverWebhook", { deliveryId: id }),
        "actions",
      ],
    ],
    nothing: {
      symbol: "plug",
      title: "Nothing has been sent",
      text: "Each webhook stays here for 14 days, with how its receiver answered.",
    },
  });
  return connectorsPage(null, list.element);
}

async function showBody({ id, kind }) {
  const { body } = await lookUp("webhookDelivery", id, "body");
  const shown = body && h("code.prose", JSON.stringify(JSON.parse(body), null, 2));
  dialog(words(kind), shown ?? h("p", "Your role may not see what this endpoint is sent."));
}
