// Links to Seam and Home Assistant, and the devices that they find.

import { badge, status } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { dialog } from "../../components/dialog.js";
import {
  NAME_FIELD,
  PROPERTY_FIELD,
  dangerButton,
  dialogButton,
  editButton,
  mutationButton,
} from "../../components/editing.js";
import { empty, section } from "../../components/layout.js";
import { table, titled } from "../../components/table.js";
import { query } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";
import { count, words } from "../../lib/words.js";
import { ABANDON_CODES } from "../rentals/devices.js";
import { connectorsPage } from "./frame.js";
import { CONTACT, healthPanel } from "./health.js";

const SELECTION = `id name provider url ${CONTACT} minChangeCelsius offlineGraceSeconds
  repeatAlertSeconds droppedReadings droppedOutages droppedAlerts`;
const DEVICES = "devices { name type status }";
const DISCOVER = `query($id: ID!) {
  discoveredDevices(connectorId: $id) { remoteId name type status deviceId } }`;
const PROVIDERS = {
  SEAM: { name: "Seam", secret: "API key", where: "From the Seam Console, under API keys." },
  HOME_ASSISTANT: {
    name: "Home Assistant",
    secret: "Access token",
    where: "A long-lived one, from the Security tab of your Home Assistant profile.",
    address:
      "Where you open it. One on a private network must be allowed by the server's operator.",
  },
};
const number = (name, label, hint) => ({ name, label, hint, type: "number", required: true });
const NOISE = [
  number("minChangeCelsius", "Smallest change, in °C", "A smaller one wakes no agent."),
  number("offlineGraceSeconds", "Offline grace, in seconds", "A shorter outage wakes no agent."),
  number("repeatAlertSeconds", "Quiet after an alert, in seconds", "Its repeats are dropped."),
];
const DEVICE_COLUMNS = [
  ["Device", ({ name, type }) => titled(name, words(type))],
  ["Status", (device) => status(device.status)],
];

export default async function deviceConnectors() {
  const selection = `${SELECTION} ${may("view_devices") ? DEVICES : ""}`;
  const { page } = await query(`{ page: deviceConnectors(first: 250) { nodes { ${selection} } } }`);
  const nothing = empty({
    symbol: "plug",
    title: "No device systems yet",
    text: "Connect Seam or Home Assistant, and agents can work real locks, thermostats and sensors.",
  });
  return connectorsPage(
    may("modify_connectors") && Object.entries(PROVIDERS).map(connect),
    page.nodes.length ? page.nodes.map(shown) : nothing,
  );
}

function connect([provider, { name, secret, where, address }]) {
  return dialogButton(`Connect ${name}`, {
    submit: "Connect",
    mutation: "createDeviceConnector",
    input: { provider },
    values: { name },
    fields: [
      NAME_FIELD,
      address && { name: "url", label: "Address", type: "url", required: true, hint: address },
      { name: "secret", label: secret, type: "password", required: true, hint: where },
    ],
  });
}

function shown(connector) {
  const dropped = [
    count(connector.droppedReadings, "small change"),
    count(connector.droppedOutages, "short outage"),
    count(connector.droppedAlerts, "repeated alert"),
  ];
  return section(
    { title: connector.name, actions: may("modify_connectors") && controls(connector) },
    healthPanel(connector, ["Address", connector.url], ["Dropped as noise", dropped.join(", ")]),
    connector.devices?.length > 0 && table(connector.devices, { columns: DEVICE_COLUMNS }),
  );
}

function controls(connector) {
  const input = { connectorId: connector.id };
  const secret = {
    name: "secret",
    label: PROVIDERS[connector.provider].secret,
    type: "password",
    hint: "Leave it empty to keep it. A new address needs it again.",
  };
  return [
    may("modify_devices") && button("Find devices", () => findDevices(connector)),
    mutationButton("Test", "testDeviceConnector", input),
    editButton({
      title: `Edit ${connector.name}`,
      mutation: "updateDeviceConnector",
      input,
      fields: [NAME_FIELD, { name: "url", label: "Address", required: true }, secret, ...NOISE],
      values: connector,
    }),
    dangerButton("Remove", {
      title: `Remove ${connector.name}?`,
      intro: "Nightdesk forgets its secret and its devices.",
      mutation: "deleteDeviceConnector",
      input,
      fields: [ABANDON_CODES],
    }),
  ];
}

async function findDevices({ id, name }) {
  const { discoveredDevices: found } = await query(DISCOVER, { id });
  const columns = [...DEVICE_COLUMNS, ["Property", (device) => assignment(id, device), "actions"]];
  dialog(
    `Devices on ${name}`,
    found.length ? table(found, { columns }) : h("p", "It has no locks, thermostats or sensors."),
  );
}

function assignment(connectorId, { remoteId, name, deviceId }) {
  const done = badge("Assigned", "good");
  const assigning = {
    title: `Assign ${name}`,
    mutation: "assignDevice",
    input: { connectorId, remoteId },
    fields: [NAME_FIELD, PROPERTY_FIELD],
    values: { name },
    then: () => (fill(cell, done), refresh()),
  };
  const assign = dialogButton("Assign", assigning, { "aria-label": `Assign ${name}` });
  const cell = h("span", deviceId ? done : assign);
  return cell;
}
