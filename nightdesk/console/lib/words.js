// The API's names and numbers, as a person would say them.

import { may, organization } from "./viewer.js";

const SPELLINGS = {
  wifi: "Wi-Fi",
  pin: "PIN",
  url: "URL",
  api: "API",
  mcp: "MCP",
  id: "ID",
  ok: "OK",
};
const EVENT_NAMES = {
  "reservation.guest_message": "Guest message",
  "reservation.checked_in": "Guest checked in",
  "reservation.checked_out": "Guest checked out",
  "device.temperature_change": "Temperature change",
  "device.lock_access": "Lock opened",
  "device.sensor_alert": "Sensor alert",
  "agent.replay": "Replay of a session",
  "agent.follow_up": "Follow-up",
};
const compactNumber = new Intl.NumberFormat(undefined, {
  notation: "compact",
  maximumFractionDigits: 1,
});

/** setDeviceMode, save_memory and IN_PROGRESS become "Set device mode" and so on. */
export function words(name) {
  const text = name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[\s_.]+/)
    .map((word) => (Object.hasOwn(SPELLINGS, word) ? SPELLINGS[word] : word))
    .join(" ")
    .replace(/\bcheck (in|out)\b/, "check-$1")
    .replace("heat cool", "heat or cool");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A field's label: deviceId is "Device", and checkOutAt is "Check-out". */
export function fieldName(name) {
  if (name === "externalId") return words(name);
  return words(name.replace(/(?<=.)(Id|At)$/, "").replace(/(?<=.)Ids$/, "s"));
}

export function eventName(type) {
  return EVENT_NAMES[type] ?? words(type.replace(/^custom\./, ""));
}

export function isScripted(model) {
  return model.startsWith("scripted");
}

export function modelName(model) {
  return isScripted(model) ? "Scripted stand-in" : model;
}

/** Options for a select, from an enum's values. */
export function choices(...values) {
  return values.map((value) => ({ value, label: words(value) }));
}

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString()} ${number === 1 ? noun : plural}`;
}

export function compact(number) {
  return compactNumber.format(number);
}

/** What the model costs, in US dollars. Null is a model whose price is not known. */
export function dollars(amount) {
  if (amount == null) return "–";
  return amount > 0 && amount < 0.005 ? "<$0.01" : `$${Number(amount).toFixed(2)}`;
}

/** What a guest pays. Null if there is no amount. */
export function money(amount, currency) {
  return amount && `${amount} ${currency ?? ""}`;
}

export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

export function degrees(value) {
  return `${value}\u00a0°${organization.temperatureUnit[0]}`;
}

/** Names those of these permissions that the viewer does not have. */
export function lacking(...permissions) {
  const names = permissions.filter((each) => !may(each)).map((each) => `“${words(each)}”`);
  return names.join(" and ");
}
