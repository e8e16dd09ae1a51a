import { status } from "../../components/badge.js";
import { dialog } from "../../components/dialog.js";
import {
  NAME_FIELD,
  PROPERTY_FIELD,
  createButton,
  dangerButton,
  dialogButton,
  editButton,
  mutationButton,
} from "../../components/editing.js";
import { byChoice, byProperty, bySearch } from "../../components/filters.js";
import { facts, page } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { h } from "../../lib/dom.js";
import { queryValue } from "../../lib/router.js";
import { may, organization } from "../../lib/viewer.js";
import { choices, degrees, words } from "../../lib/words.js";

const SELECTION = `id name type provider status locked mode temperature targetTemperature alert
  batteryPercent property { id name }`;
const TYPES = choices("LOCK", "THERMOSTAT", "SENSOR");
const FIELDS = [NAME_FIELD, PROPERTY_FIELD];
export const ABANDON_CODES = {
  name: "abandonCodes",
  label: "Forget its door codes, and leave them working",
  type: "checkbox",
};

export default async function devices({ signal }) {
  const list = await listing({
    signal,
    source: { field: "devices", type: "Device", selection: SELECTION },
    filters: [bySearch, byChoice("type", "Type", "types", TYPES), byProperty],
    sortText: ({ name, property }) => `${property.name} ${name}`,
    open,
    columns: [
      ["Device", ({ name, property }) => titled(name, property.name)],
      ["Status", (device) => status(device.status)],
      ["Now", reading],
      ["Battery", battery, "wide"],
      ["Provider", ({ provider }) => words(provider), "wide"],
      may("modify_devices") && ["Actions", command, "actions"],
    ],
    nothing: {
      symbol: "lock",
      title: "No devices yet",
      text: "Add a simulated lock, thermostat or sensor to try agents on.",
    },
  });
  const create = createButton("New device", {
    intro: "This makes a simulated device.",
    mutation: "createDevice",
    fields: [...FIELDS, { name: "type", type: "select", options: TYPES, required: true }],
    values: { propertyId: queryValue("property") },
  });
  return page({ title: "Devices", actions: may("modify_devices") && create }, list.element);
}

function reading({ type, locked, mode, temperature, targetTemperature, alert }) {
  if (type === "LOCK") return { true: "Locked", false: "Unlocked" }[locked] ?? "Not known";
  const setting = mode && [
    words(mode).toLowerCase(),
    mode !== "OFF" && targetTemperature != null && degrees(targetTemperature),
  ];
  const parts = [
    temperature != null && degrees(temperature),
    setting?.filter(Boolean).join(" to "),
    alert,
  ];
  return parts.filter(Boolean).join(", ") || "No alert";
}

function battery({ batteryPercent }) {
  return batteryPercent != null && `${batteryPercent}%`;
}

function command(device) {
  const { name, property } = device;
  const input = { deviceId: device.id };
  if (device.type === "THERMOSTAT") {
    const label = `Temperature in °${organization.temperatureUnit[0]}`;
    return dialogButton("Set", {
      title: `${name} at ${property.name}`,
      mutation: "setDeviceTemperature",
      input,
      fields: [{ name: "temperature", label, type: "number", required: true }],
      values: { temperature: device.targetTemperature },
    });
  }
  if (device.type !== "LOCK") return null;
  if (!device.locked) return mutationButton("Lock", "lockDevice", input);
  const title = `Unlock ${name} at ${property.name}?`;
  return dialogButton("Unlock", { title, mutation: "unlockDevice", input });
}

function simulationFields({ type }) {
  const isLock = type === "LOCK";
  const options = choices("ONLINE", "OFFLINE", ...(isLock ? ["JAMMED"] : []));
  return [
    { name: "status", type: "select", options, required: true },
    isLock && { name: "locked", type: "checkbox" },
    !isLock && { name: "temperature", type: "number" },
    type === "SENSOR" && { name: "alert", hint: "Such as noise or motion. Empty it to end it." },
  ];
}

function open(device) {
  const input = { deviceId: device.id };
  const values = { ...device, propertyId: device.property.id };
  const mode = {
    name: "mode",
    type: "select",
    required: true,
    options: choices("HEAT", "COOL", "HEAT_COOL", "OFF"),
  };
  const controls = [
    editButton({ title: "Edit device", mutation: "updateDevice", input, fields: FIELDS, values }),
    device.type === "THERMOSTAT" &&
      dialogButton("Change mode", {
        submit: "Set",
        mutation: "setDeviceMode",
        input,
        fields: [mode],
        values,
      }),
    device.provider === "simulated" &&
      editButton(
        {
          title: `Simulate ${device.name}`,
          intro: "Agents get the events that a real device would send.",
          submit: "Simulate",
          mutation: "simulateDevice",
          input,
          fields: simulationFields(device),
          values,
        },
        "Simulate",
      ),
    dangerButton("Remove", {
      title: `Remove ${device.name}?`,
      mutation: "deleteDevice",
      input,
      fields: [device.type === "LOCK" && device.provider !== "simulated" && ABANDON_CODES],
    }),
  ];
  dialog(
    device.name,
    facts([
      ["Status", status(device.status)],
      ["Now", reading(device)],
      ["Property", device.property.name],
      ["Type", words(device.type)],
      ["Battery", battery(device)],
      ["Provider", words(device.provider)],
    ]),
    may("modify_devices") && h("div.form-actions", controls),
  );
}
