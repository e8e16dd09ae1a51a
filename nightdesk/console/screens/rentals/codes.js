import { status } from "../../components/badge.js";
import { createButton, dangerButton, editButton } from "../../components/editing.js";
import { byChoice, byProperty } from "../../components/filters.js";
import { page } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { secret } from "../../components/secret.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { may } from "../../lib/viewer.js";
import { choices } from "../../lib/words.js";

const SELECTION = `id name pin status problem startsAt endsAt device { name }
  property { name timezone }`;
const STATUSES = choices("ACTIVE", "SCHEDULED", "PENDING", "EXPIRED");
const LOCK = {
  name: "deviceId",
  label: "Lock",
  type: "record",
  kind: "Device",
  filter: { types: ["LOCK"] },
  required: true,
};

const codeFields = (zone, pinHint) => [
  { name: "name", label: "Whose code", required: true },
  { name: "pin", inputmode: "numeric", hint: pinHint },
  { name: "startsAt", type: "moment", zone, half: true },
  { name: "endsAt", type: "moment", zone, half: true },
];

export default async function codes({ signal }) {
  const list = await listing({
    signal,
    source: { field: "accessCodes", type: "AccessCode", selection: SELECTION },
    filters: [byProperty, byChoice("status", "Status", "statuses", STATUSES)],
    columns: [
      ["Code", ({ name, device, property }) => titled(name, `${device.name} · ${property.name}`)],
      ["Status", (code) => titled(status(code.status), code.problem)],
      ["PIN", ({ pin, name }) => secret(pin, `the PIN of ${name}`)],
      ["From", ({ startsAt, property }) => time(startsAt, property.timezone)],
      ["Until", ({ endsAt, property }) => time(endsAt, property.timezone), "until"],
      may("modify_codes") && ["Actions", controls, "actions"],
    ],
    nothing: {
      symbol: "key",
      title: "No door codes yet",
      text: "Give a guest or a cleaner a code on one of your locks, for as long as they need it.",
    },
  });
  const create = createButton("New code", {
    mutation: "createCode",
    fields: [LOCK, ...codeFields({ of: "deviceId" }, "Leave it empty for a random one.")],
  });
  const actions = may("modify_codes", "view_devices") && create;
  return page({ title: "Door codes", actions }, list.element);
}

function controls(code) {
  const input = { codeId: code.id };
  return [
    editButton({
      title: "Edit code",
      mutation: "updateCode",
      input,
      fields: codeFields(code.property.timezone),
      values: code,
    }),
    dangerButton("Delete", {
      title: `Delete the code of ${code.name}?`,
      intro: "It stops opening the door.",
      mutation: "deleteCode",
      input,
    }),
  ];
}
