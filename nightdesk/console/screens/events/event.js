import { status } from "../../components/badge.js";
import { followed } from "../../components/following.js";
import { facts, notice, page, section } from "../../components/layout.js";
import { table, titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { named, value } from "../../components/values.js";
import { lookUp } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { isRecordId } from "../../lib/records.js";
import { refresh } from "../../lib/router.js";
import { eventName, words } from "../../lib/words.js";
import { EVENT_STATE, eventBadges, retryButton } from "./list.js";

const SELECTION = `${EVENT_STATE} entityType entityId dueAt reservation { id guestName }
  sessions { id status error createdAt }`;

export default function eventScreen({ params, signal }) {
  return followed(signal, () => lookUp("event", params.id, SELECTION), draw);
}

function draw(event) {
  const { agent, property, reservation, entityId, sessions } = event;
  const zone = property?.timezone;
  const link = (area, record, label) => record && h("a", { href: `/${area}/${record.id}` }, label);
  const attempts = table(sessions, {
    href: ({ id }) => `/sessions/${id}`,
    columns: [
      ["Session", (session) => titled(`Attempt ${sessions.indexOf(session) + 1}`, session.error)],
      ["Status", (session) => status(session.status)],
      ["Started", ({ createdAt }) => time(createdAt, zone), "number"],
    ],
  });
  return page(
    {
      title: eventName(event.type),
      back: ["events", "/events"],
      beside: eventBadges(event),
      actions: retryButton(event, refresh),
      narrow: true,
    },
    event.skipReason && notice("bad", h("b", "Skipped. "), event.skipReason),
    event.status === "UNROUTED" &&
      notice("plain", "No agent had this type of event among its streams when it came."),
    facts([
      ["Agent", link("agents", agent, agent?.name)],
      ["Property", link("properties", property, property?.name)],
      ["Stay", link("reservations", reservation, reservation?.guestName ?? "Guest")],
      [words(event.entityType ?? "about"), isRecordId(entityId) ? named(entityId) : entityId],
      ["Arrived", time(event.createdAt, zone)],
      ["Due", event.status === "PENDING" && time(event.dueAt, zone)],
      ["Type", h("code", event.type)],
    ]),
    section({ title: "What it carried" }, h("div.panel", value(event.payload, zone))),
    sessions.length > 0 && section({ title: "Sessions" }, attempts),
  );
}
