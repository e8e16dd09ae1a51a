import { badge, status } from "../../components/badge.js";
import { button, linkButton } from "../../components/button.js";
import { EVENT, gist } from "../../components/event.js";
import { byAgent, byChoice, byDates, byProperty, bySandbox } from "../../components/filters.js";
import { page } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { toast } from "../../components/toast.js";
import { mutate, query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { choices, eventName } from "../../lib/words.js";

export const EVENT_STATE = `${EVENT} status skipReason sandbox agent { id name }`;
const STATUSES = choices("PENDING", "PROCESSING", "PROCESSED", "SKIPPED", "UNROUTED");

export default async function events({ signal }) {
  const { eventTypes } = await query("{ eventTypes { name } }");
  const types = [...eventTypes.map(({ name }) => name), "agent.follow_up"];
  const list = await listing({
    signal,
    source: { field: "events", type: "Event", selection: EVENT_STATE },
    filters: [
      byChoice("status", "Status", "statuses", STATUSES),
      byChoice(
        "type",
        "Type",
        "types",
        types.map((value) => ({ value, label: eventName(value) })),
      ),
      byAgent,
      byProperty,
      bySandbox,
      byDates(),
    ],
    href: ({ id }) => `/events/${id}`,
    columns: [
      ["Event", summary],
      [
        "Status",
        (event) =>
          h(
            "span.row.unbroken",
            eventBadges(event),
            retryButton(event, () => list.reload()),
          ),
      ],
      ["Property", ({ property }) => property?.name],
      ["Agent", ({ agent }) => agent?.name, "wide"],
      ["When", ({ createdAt, property }) => time(createdAt, property?.timezone), "number"],
    ],
    nothing: {
      symbol: "event",
      title: "No events yet",
      text: "Devices, reservations and tasks report here as things happen.",
      action: may("modify_agents") && linkButton("Send a test event", "/sandbox"),
    },
  });
  return page({ title: "Events" }, list.element);
}

function summary(event) {
  const reason = event.skipReason && h("span.detail", event.skipReason);
  return [titled(eventName(event.type), gist(event)), reason];
}

export function eventBadges(event) {
  return [status(event.status), event.sandbox && badge("Sandbox")];
}

export function retryButton(event, then) {
  async function retry() {
    await mutate("retryEvents", { eventIds: [event.id] });
    toast("The agent will try it again.");
    await then();
  }
  return event.status === "SKIPPED" && may("modify_agents") && button("Retry", retry);
}
