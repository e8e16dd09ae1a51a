import { dangerButton, editButton, mutationButton } from "../../components/editing.js";
import { followed } from "../../components/following.js";
import { facts, page } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { lookUp } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";
import { money } from "../../lib/words.js";
import { STAY, stayFields, stayStatus } from "./reservations.js";
import { thread } from "./thread.js";

const SELECTION = `${STAY} guestEmail guestPhone guestCount confirmationCode notes
  totalAmount paidAmount currency cancellationReason forgottenAt`;
const NEXT_STEPS = {
  NOT_ARRIVED: ["Check in", "CHECKED_IN"],
  CHECKED_IN: ["Check out", "CHECKED_OUT"],
};

export default async function reservationScreen({ params: { id }, signal }) {
  const first = await lookUp("reservation", id, SELECTION);
  const messages = await thread(first, signal);
  async function read() {
    const stay = await lookUp("reservation", id, SELECTION);
    // The messages outlast a redraw, but they bear the guest's name and words.
    const isSameGuest = ["guestName", "forgottenAt"].every((name) => stay[name] === first[name]);
    if (!isSameGuest && !signal.aborted) await refresh();
    return stay;
  }
  return followed(signal, read, (stay) => draw(stay, messages), first);
}

function draw(stay, messages) {
  const { property, currency } = stay;
  const input = { reservationId: stay.id };
  const [step, checkInState] = NEXT_STEPS[stay.checkInState] ?? [];
  const controls = [
    step && mutationButton(step, "updateCheckInState", { ...input, checkInState }),
    editButton({
      title: "Edit reservation",
      mutation: "updateReservation",
      input,
      fields: stayFields(property.timezone),
      values: stay,
    }),
    dangerButton("Cancel stay", {
      title: "Cancel this stay?",
      dismiss: "Keep it",
      mutation: "cancelReservation",
      input,
      fields: [{ name: "reason", required: false }],
    }),
  ];
  return page(
    {
      title: stay.guestName ?? "Unnamed guest",
      back: ["reservations", "/reservations"],
      beside: stayStatus(stay),
      narrow: true,
    },
    may("modify_reservations") && stay.status !== "CANCELLED" && h("div.row", controls),
    h(
      "div.panel",
      facts([
        ["Property", h("a", { href: `/properties/${property.id}` }, property.name)],
        ["Check-in", time(stay.checkInAt, property.timezone)],
        ["Check-out", time(stay.checkOutAt, property.timezone)],
        ["Guests", stay.guestCount],
        ["Email", stay.guestEmail],
        ["Phone", stay.guestPhone],
        ["Channel", stay.channel],
        ["Confirmation", stay.confirmationCode],
        ["Total", money(stay.totalAmount, currency)],
        ["Paid", money(stay.paidAmount, currency)],
        ["Notes", stay.notes],
        ["Cancelled because", stay.cancellationReason],
        ["Guest forgotten", time(stay.forgottenAt, property.timezone)],
      ]),
    ),
    messages,
    may("modify_reservations", "modify_agents", "modify_memories") && h("div.row", forget(input)),
  );
}

function forget(input) {
  return dangerButton("Forget guest", {
    title: "Forget this guest?",
    intro:
      "Their name, contact details and words are erased from this stay, and from messages, " +
      "transcripts, memories and the logs. The dates and amounts stay. This cannot be undone.",
    mutation: "forgetGuest",
    input,
  });
}
