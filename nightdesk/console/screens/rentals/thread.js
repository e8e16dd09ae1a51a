// A reservation's messages, newest first, under a box to answer in.

import { badge } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { form } from "../../components/form.js";
import { meta, section } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { fetchPage, mutate } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { poll } from "../../lib/fresh.js";
import { refresh } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";

export async function thread(stay, signal) {
  const messages = h("div.stack");
  const more = h("div.more");
  const nothing = h("p.muted", "Nobody has written yet.");
  const shown = new Set();
  const source = {
    field: "guestMessages",
    type: "GuestMessage",
    selection: "id direction text deliverable createdAt sender { name }",
    filter: { reservationIds: [stay.id] },
  };

  function draw(nodes) {
    const unseen = nodes.filter(({ id }) => !shown.has(id));
    for (const { id } of unseen) shown.add(id);
    nothing.hidden = shown.size > 0;
    return unseen.map((each) => message(each, stay));
  }

  async function load(after) {
    const { nodes, pageInfo } = await fetchPage({ ...source, after });
    messages.append(...draw(nodes));
    fill(more, pageInfo.hasNextPage && button("Show older", () => load(pageInfo.endCursor)));
  }

  await load();
  poll(signal, async () => messages.prepend(...draw((await fetchPage(source)).nodes)));
  const reply = form({
    fields: [{ name: "text", label: "Message to the guest", type: "textarea", required: true }],
    submit: "Send",
    save: (values) =>
      mutate("sendGuestMessage", { reservationId: stay.id, ...values }).then(refresh),
  });
  const contents = [nothing, may("modify_reservations") && reply, messages, more];
  return section({ title: "Messages" }, contents);
}

function message({ direction, text, deliverable, createdAt, sender }, stay) {
  const isGuest = direction === "FROM_GUEST";
  return h(
    "div.panel.stack.tight",
    meta(
      h("b", isGuest ? (stay.guestName ?? "The guest") : (sender?.name ?? "Nightdesk")),
      isGuest ? "from the guest" : "to the guest",
      time(createdAt, stay.property.timezone),
      deliverable === false && badge("Not sent: no webhook carried it", "warn"),
    ),
    h("p.prose", text),
  );
}
