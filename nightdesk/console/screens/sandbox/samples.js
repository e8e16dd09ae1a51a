// A believable event of each type, about the organization's own records where it has them.

import { fetchPage } from "../../lib/api.js";
import { may, organization } from "../../lib/viewer.js";

const reading = (fahrenheit, celsius) =>
  organization.temperatureUnit === "CELSIUS" ? celsius : fahrenheit;
const SOURCES = {
  device: { field: "devices", type: "Device" },
  reservation: { field: "reservations", type: "Reservation" },
  task: { field: "tasks", type: "Task" },
};

function filterFor(type) {
  const now = new Date().toISOString();
  if (type.startsWith("reservation."))
    return { statuses: ["CONFIRMED"], checkOutAt: { from: now } };
  return {
    "device.temperature_change": { types: ["THERMOSTAT"] },
    "device.lock_access": { types: ["LOCK"] },
    "device.sensor_alert": { types: ["SENSOR"] },
  }[type];
}

function detailsFor(type) {
  return {
    "device.temperature_change": {
      temperature: reading(88, 31),
      targetTemperature: reading(85, 29),
    },
    "device.lock_access": { method: "keypad" },
    "device.sensor_alert": { alert: "noise" },
    "device.offline": { batteryPercent: 8 },
    "reservation.guest_message": {
      message: "Hi! The kitchen tap is dripping. Could someone take a look?",
    },
  }[type];
}

/** Gives { payload, subject }, where `subject` describes the form's field for what it is about. */
export async function sampleOf(type) {
  const [entityType] = type.split(".");
  const source =
    Object.hasOwn(SOURCES, entityType) && may(`view_${entityType}s`) && SOURCES[entityType];
  if (!source) return { payload: detailsFor(type) ?? { note: "This is a test." } };
  const filter = filterFor(type);
  const { nodes } = await fetchPage({ ...source, selection: "id", filter, first: 1 });
  const subject = {
    name: `${entityType}Id`,
    type: "record",
    kind: source.type,
    filter,
    value: nodes[0]?.id,
  };
  return { entityType, subject, payload: detailsFor(type) ?? {} };
}
