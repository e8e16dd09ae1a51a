import { button } from "../../components/button.js";
import { dialog } from "../../components/dialog.js";
import {
  NAME_FIELD,
  PROPERTY_FIELD,
  createButton,
  dangerButton,
  editButton,
} from "../../components/editing.js";
import { byProperty } from "../../components/filters.js";
import { facts, notice } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { toast } from "../../components/toast.js";
import { mutate } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";
import { count } from "../../lib/words.js";
import { connectorsPage } from "./frame.js";
import { CONTACT, HEALTH_COLUMNS } from "./health.js";

const LINK = { name: "url", label: "iCal link", type: "url" };
const mayChange = () => may("modify_connectors", "modify_reservations");

export default async function calendars({ signal }) {
  const problems = may("view_reservations") ? "problems" : "";
  const property = may("view_properties") ? "property { name }" : "";
  const list = await listing({
    signal,
    source: {
      field: "calendarFeeds",
      type: "CalendarFeed",
      selection: `id name host suspect dueAt ${CONTACT} ${problems} ${property}`,
    },
    filters: [byProperty],
    sortText: ({ name, property }) => `${property?.name} ${name}`,
    open: details,
    columns: [
      ["Calendar", ({ name, property }) => (property ? titled(property.name, name) : titled(name))],
      ...HEALTH_COLUMNS,
      ["Problems", ({ problems }) => problems?.length > 0 && count(problems.length, "problem")],
      ["Actions", ({ id }) => mayChange() && button("Poll now", () => pollNow(id)), "actions"],
    ],
    nothing: {
      symbol: "calendar",
      title: "No calendars yet",
      text: "Add a listing's iCal link from Airbnb, Vrbo, Booking.com or your PMS. Its stays then arrive by themselves.",
    },
  });
  const add = createButton("Add calendar", {
    mutation: "createCalendarFeed",
    fields: [
      PROPERTY_FIELD,
      { ...LINK, required: true, hint: "The booking site calls this exporting the calendar." },
      { name: "name", required: false },
    ],
  });
  return connectorsPage(mayChange() && add, list.element);
}

async function pollNow(feedId) {
  const { working, lastError } = await mutate("pollCalendarFeed", { feedId }, "working lastError");
  toast(working ? "The calendar has been read." : lastError, working ? "plain" : "bad");
  await refresh();
}

function details({ id, name, host, dueAt, suspect, working, lastError, property, problems = [] }) {
  const title = property ? `${property.name} · ${name}` : name;
  const input = { feedId: id };
  const cancelMissing = dangerButton("Cancel the missing stays", {
    title: "Cancel the stays that this calendar lacks?",
    intro: "Check them on the booking site first. Their guests lose their door codes.",
    dismiss: "Keep them",
    mutation: "pollCalendarFeed",
    input: { ...input, cancelMissing: true },
  });
  const controls = [
    editButton({
      title: "Edit calendar",
      mutation: "updateCalendarFeed",
      input,
      fields: [NAME_FIELD, { ...LINK, hint: "Leave it empty to keep the present one." }],
      values: { name },
    }),
    suspect && cancelMissing,
    dangerButton("Remove", {
      title: `Remove ${title}?`,
      intro: "Its stays remain, but no longer follow the booking site.",
      mutation: "deleteCalendarFeed",
      input,
    }),
  ];
  dialog(
    title,
    h(
      "div.stack",
      working === false && notice("bad", lastError),
      suspect && notice("warn", `${suspect} Nothing has been cancelled.`),
      problems.map((each) => notice("plain", each)),
      facts([
        ["Host", host],
        ["Next poll", time(dueAt)],
      ]),
      mayChange() && h("div.row", controls),
    ),
  );
}
