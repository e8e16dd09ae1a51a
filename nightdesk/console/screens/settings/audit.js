import { dialog } from "../../components/dialog.js";
import { byDates, byRecord } from "../../components/filters.js";
import { facts } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { value } from "../../components/values.js";
import { words } from "../../lib/words.js";
import { settingsPage } from "./frame.js";

const SELECTION = "id change subjectName member { name } before after createdAt";
const author = ({ member }) => member?.name ?? "Nightdesk";

export default async function audit() {
  const list = await listing({
    source: { field: "auditEntries", type: "AuditEntry", selection: SELECTION },
    filters: [byRecord("member", "Changed by", "memberIds", "Member"), byDates()],
    open: (entry) =>
      dialog(
        `${words(entry.change)}: ${entry.subjectName}`,
        facts([
          ["By", author(entry)],
          ["When", time(entry.createdAt)],
          ["Before", value(entry.before)],
          ["After", value(entry.after)],
        ]),
      ),
    columns: [
      ["Change", ({ change, subjectName }) => titled(words(change), subjectName)],
      ["By", author],
      ["When", ({ createdAt }) => time(createdAt), "number"],
    ],
    nothing: {
      symbol: "log",
      title: "No changes yet",
      text: "Each change to an agent, a role or a key is recorded here.",
    },
  });
  return settingsPage(null, list.element);
}
