import { status } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { field } from "../../components/field.js";
import { notice, page, section } from "../../components/layout.js";
import { table, titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { fetchAll, fetchPage, mutate, query } from "../../lib/api.js";
import { fill, h, redraw } from "../../lib/dom.js";
import { every, paced } from "../../lib/pace.js";
import { may } from "../../lib/viewer.js";
import { count, money } from "../../lib/words.js";
import { Answers } from "./choices.js";
import { REPORT, filePicker, problemList, report } from "./file.js";

const PREVIEW = `query($content: String!, $propertyId: ID, $dateOrder: DateOrder,
    $mapping: [ColumnChoice!], $listings: [ListingChoice!], $statuses: [StatusChoice!]) {
  previewImport(content: $content, propertyId: $propertyId, dateOrder: $dateOrder,
      mapping: $mapping, listings: $listings, statuses: $statuses) {
    rowCount headers dateOrder questions problems unknownStatuses
    mapping { column header } listings { listing propertyId }
    stays { propertyId status guestName checkInAt checkOutAt totalAmount currency } } }`;
const PROPERTIES = { field: "properties", type: "Property", selection: "id name timezone" };
const IMPORTS = {
  field: "fileImports",
  type: "FileImport",
  selection: "name status done total createdAt",
  first: 5,
};

export default async function importReservations({ signal }) {
  const homes = may("view_properties") ? await fetchAll(PROPERTIES) : [];
  const options = homes.map(({ id, name }) => ({ value: id, label: name }));
  options.sort((a, b) => a.label.localeCompare(b.label, undefined, { numeric: true }));
  const picker = filePicker(".csv,.tsv,.txt,.ics", "A booking site's CSV export, or an iCal file.");
  const blank = "The rows name their property";
  const property = field({ name: "propertyId", type: "select", options, blank, onchange: preview });
  const [work, history] = [h("div.stack"), h("div")];
  let answers, file, latest;

  async function open() {
    [answers, file] = [new Answers(), await picker.read()];
    await preview();
  }

  async function preview() {
    const request = (latest = Symbol());
    if (!file) return fill(work);
    const { name, content } = file;
    const input = { content, propertyId: property.read(), ...answers.input };
    work.querySelector(".button.primary")?.remove(); // It would import with the earlier answers.
    const shown = await query(PREVIEW, input).then(
      ({ previewImport }) => previewed(previewImport, { ...input, name }),
      (error) => notice("bad", error.message),
    );
    if (request === latest) redraw(work, shown);
  }

  function previewed(seen, input) {
    async function run() {
      const outcome = await mutate("importReservations", input, REPORT);
      fill(work, h("div.stack", { role: "status" }, report(outcome)));
      await showHistory();
    }
    const label = `Import ${count(seen.rowCount, "row")}`;
    return [
      seen.questions.map((each) => notice("warn", each)),
      answers.controls(seen, options, preview),
      seen.stays.length > 0 && section({ title: "The first rows" }, stays(seen.stays, homes)),
      problemList(seen.problems),
      !seen.questions.length && h("div.row", button(label, run, { kind: "primary" })),
    ];
  }

  async function showHistory() {
    const { nodes } = may("view_reservations") ? await fetchPage(IMPORTS) : { nodes: [] };
    fill(history, nodes.length > 0 && section({ title: "Recent imports" }, progress(nodes)));
  }

  await showHistory();
  every(1000, signal, paced(showHistory));
  for (const each of picker.elements) each.addEventListener("change", open);
  return page(
    { title: "Import reservations", back: ["reservations", "/reservations"] },
    h("div.fields", picker.elements, property.element),
    work,
    history,
  );
}

function stays(rows, homes) {
  const home = (stay) => homes.find(({ id }) => id === stay.propertyId);
  return table(rows, {
    columns: [
      ["Guest", (stay) => titled(stay.guestName ?? "Unnamed guest", home(stay)?.name)],
      ["Status", (stay) => status(stay.status)],
      ["Check-in", (stay) => time(stay.checkInAt, home(stay)?.timezone)],
      ["Check-out", (stay) => time(stay.checkOutAt, home(stay)?.timezone), "until"],
      ["Total", (stay) => money(stay.totalAmount, stay.currency)],
    ],
  });
}

function progress(imports) {
  const done = (each) => [
    each.status === "RUNNING" &&
      h("progress", { value: each.done, max: each.total, "aria-label": "Progress" }),
    ` ${each.done.toLocaleString()} of ${count(each.total, "stay")}`,
  ];
  return table(imports, {
    columns: [
      ["File", ({ name }) => titled(name ?? "Unnamed file")],
      ["Status", (each) => status(each.status)],
      ["Progress", done],
      ["Started", ({ createdAt }) => time(createdAt), "wide"],
    ],
  });
}
