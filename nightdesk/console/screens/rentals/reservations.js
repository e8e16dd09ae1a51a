import { status } from "../../components/badge.js";
import { linkButton } from "../../components/button.js";
import { PROPERTY_FIELD, createButton } from "../../components/editing.js";
import { byChoice, byDates, byProperty, bySearch } from "../../components/filters.js";
import { page } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { navigate, queryValue } from "../../lib/router.js";
import { startOfDay, toWallClock } from "../../lib/time.js";
import { may } from "../../lib/viewer.js";
import { choices } from "../../lib/words.js";

export const STAY =
  "id status checkInState guestName checkInAt checkOutAt channel property { id name timezone }";

const BY_DAY = {
  name: "when",
  type: "select",
  options: [
    { value: "checkInAt", label: "Arriving today" },
    { value: "during", label: "Staying today" },
    { value: "checkOutAt", label: "Leaving today" },
    { value: "upcoming", label: "Next arrivals" },
  ],
  apply(key) {
    const today = toWallClock(Date.now()).slice(0, 10);
    const [from, to] = [startOfDay(today), startOfDay(today, 1)];
    const span = key === "upcoming" ? { checkInAt: { from } } : { [key]: { from, to } };
    return { ...span, byArrival: true };
  },
};

export function stayFields(zone) {
  return [
    { name: "guestName", required: true },
    { name: "checkInAt", type: "moment", zone, required: true, half: true },
    { name: "checkOutAt", type: "moment", zone, required: true, half: true },
    { name: "guestEmail", label: "Email", type: "email", half: true },
    { name: "guestPhone", label: "Phone", type: "tel", half: true },
    { name: "guestCount", label: "Guests", type: "number", step: 1, half: true },
    { name: "confirmationCode", half: true },
    { name: "notes", type: "textarea" },
  ];
}

export function stayStatus(stay) {
  const isUnderWay = stay.status === "CONFIRMED" && stay.checkInState !== "NOT_ARRIVED";
  return status(isUnderWay ? stay.checkInState : stay.status);
}

export default async function reservations({ signal }) {
  const list = await listing({
    signal,
    source: { field: "reservations", type: "Reservation", selection: STAY },
    filters: [
      bySearch,
      BY_DAY,
      byProperty,
      byChoice(
        "status",
        "Status",
        "statuses",
        choices("CONFIRMED", "TENTATIVE", "UNVERIFIED", "CANCELLED"),
      ),
      byDates("during"),
    ],
    href: ({ id }) => `/reservations/${id}`,
    columns: [
      ["Guest", ({ guestName, property }) => titled(guestName ?? "Unnamed guest", property.name)],
      ["Status", stayStatus],
      ["Check-in", ({ checkInAt, property }) => time(checkInAt, property.timezone)],
      ["Check-out", ({ checkOutAt, property }) => time(checkOutAt, property.timezone), "until"],
      ["Channel", ({ channel }) => channel, "wide"],
    ],
    nothing: {
      symbol: "calendar",
      title: "No reservations yet",
      text: "Add a stay, so that agents know who is at a property and when.",
    },
  });
  const create = createButton("New reservation", {
    mutation: "createReservation",
    fields: [PROPERTY_FIELD, ...stayFields({ of: "propertyId" })],
    values: { propertyId: queryValue("property") },
    selection: "id",
    then: ({ id }) => navigate(`/reservations/${id}`),
  });
  const actions = may("modify_reservations") && [
    linkButton("Import", "/reservations/import"),
    create,
  ];
  return page({ title: "Reservations", actions }, list.element);
}
