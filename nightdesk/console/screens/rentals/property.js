import { status } from "../../components/badge.js";
import { NAME_FIELD, editButton, mutationButton } from "../../components/editing.js";
import { followed } from "../../components/following.js";
import { facts, page, section } from "../../components/layout.js";
import { secret } from "../../components/secret.js";
import { lookUp } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { choices, fieldName } from "../../lib/words.js";
import { openToViewer } from "../../routes.js";
import { ZONE_FIELD } from "./zones.js";

const half = (name, more) => ({ name, half: true, ...more });
const state = (name, label, ...values) =>
  half(name, { label, type: "select", required: true, options: choices(...values) });
const STATES = [
  state("readinessStatus", "Readiness", "READY", "NOT_READY", "OCCUPIED"),
  state("cleaningStatus", "Cleaning", "CLEAN", "DIRTY", "IN_PROGRESS"),
  state("inspectionStatus", "Inspection", "NOT_NEEDED", "PENDING", "PASSED", "FAILED"),
  state("maintenanceStatus", "Maintenance", "OK", "NEEDED", "IN_PROGRESS", "OUT_OF_SERVICE"),
];
const DETAILS = [
  NAME_FIELD,
  { name: "address" },
  ...["city", "region", "postalCode", "country"].map((name) => half(name)),
  { ...ZONE_FIELD, half: true },
  state("status", "Status", "ACTIVE", "INACTIVE"),
  ...["checkInTime", "checkOutTime"].map((name) => half(name, { type: "time", required: true })),
  ...["maxGuests", "bedrooms", "bathrooms"].map((name) => half(name, { type: "number" })),
  half("currency", { required: true }),
  ...["petsAllowed", "smokingAllowed", "eventsAllowed"].map((name) => ({ name, type: "checkbox" })),
  { name: "tags", type: "lines" },
  { name: "notes", type: "textarea" },
];
const GROUPS = { name: "groupIds", label: "Groups", type: "records", kind: "PropertyGroup" };
const SECRETS = ["wifiPassword", "doorCode", "gateCode", "lockboxCode"];
const ACCESS = ["wifiName", ...SECRETS].map((name) => ({ name }));
const RELATED = {
  Reservations: "/reservations",
  Tasks: "/tasks",
  Devices: "/devices",
  "Door codes": "/codes",
};

export default function propertyScreen({ params: { id }, signal }) {
  const names = [...STATES, ...DETAILS, ...ACCESS].map(({ name }) => name);
  const selection = `id ${names.join(" ")} stayCodes groups { id name }`;
  return followed(signal, () => lookUp("property", id, selection), draw);
}

function draw(property) {
  const { id } = property;
  const values = { ...property, groupIds: property.groups.map((group) => group.id) };
  const editor = (title, mutation, fields, permission) =>
    may("modify_properties", permission) &&
    editButton({ title, mutation, input: { propertyId: id }, fields, values });
  const related = openToViewer(Object.entries(RELATED));
  const allowed = ["pets", "smoking", "events"].filter((each) => property[`${each}Allowed`]);
  const access = facts([
    ["Wi-Fi name", property.wifiName],
    ...SECRETS.map((name) => [fieldName(name), secret(property[name], fieldName(name))]),
  ]);
  const stayCodes = mutationButton(property.stayCodes ? "Turn off" : "Turn on", "setStayCodes", {
    propertyId: id,
    enabled: !property.stayCodes,
  });
  return page(
    {
      title: property.name,
      back: ["properties", "/properties"],
      beside: status(property.status),
      narrow: true,
    },
    h(
      "div.row.links",
      related.map(([label, href]) => h("a", { href: `${href}?property=${id}` }, label)),
    ),
    section(
      { title: "State", actions: editor("State", "updatePropertyStatus", STATES) },
      h("div.panel", facts(STATES.map(({ name, label }) => [label, status(property[name])]))),
    ),
    section(
      { title: "Details", actions: editor("Details", "updateProperty", [...DETAILS, GROUPS]) },
      h(
        "div.panel",
        facts([
          [
            "Address",
            ["address", "city", "region", "postalCode"]
              .map((name) => property[name])
              .filter(Boolean)
              .join(", "),
          ],
          ["Time zone", property.timezone.replaceAll("_", " ")],
          ["Check-in", property.checkInTime],
          ["Check-out", property.checkOutTime],
          ["Sleeps", property.maxGuests],
          ["Bedrooms", property.bedrooms],
          ["Bathrooms", property.bathrooms],
          ["Allows", allowed.join(", ")],
          ["Groups", property.groups.map(({ name }) => name).join(", ")],
          ["Tags", property.tags.join(", ")],
          ["Notes", property.notes],
        ]),
      ),
    ),
    section(
      {
        title: "Getting in",
        actions: editor("Getting in", "updateProperty", ACCESS, "modify_codes"),
      },
      h("div.panel", access.children.length ? access : h("p.muted", "No Wi-Fi or codes to show.")),
    ),
    section(
      { title: "Guests' codes", actions: may("modify_properties", "modify_codes") && stayCodes },
      h(
        "p.panel",
        property.stayCodes
          ? "Each confirmed stay gets a code on this property's locks, which follows its dates."
          : "Stays get no door code unless a person or an agent makes one.",
      ),
    ),
  );
}
