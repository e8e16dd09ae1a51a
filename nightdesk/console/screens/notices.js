import { badge } from "../components/badge.js";
import { byProperty } from "../components/filters.js";
import { page } from "../components/layout.js";
import { listing } from "../components/listing.js";
import { time } from "../components/time.js";
import { h } from "../lib/dom.js";

export default async function notices({ signal }) {
  const list = await listing({
    signal,
    source: {
      field: "teamNotices",
      type: "TeamNotice",
      selection: "text urgent fromGuest createdAt sender { name } property { name timezone }",
    },
    filters: [byProperty],
    columns: [
      ["Notice", ({ text }) => h("span.prose", text)],
      [
        "Marks",
        ({ urgent, fromGuest }) =>
          h("div.row", urgent && badge("Urgent", "bad"), fromGuest && badge("From a guest")),
      ],
      ["Property", ({ property }) => property?.name],
      ["From", ({ sender }) => sender?.name ?? "Nightdesk"],
      ["When", ({ createdAt, property }) => time(createdAt, property?.timezone)],
    ],
    nothing: {
      symbol: "message",
      title: "No notices yet",
      text: "Give an agent the Notify team tool, and what it wants you to know appears here.",
    },
  });
  return page({ title: "Notices" }, list.element);
}
