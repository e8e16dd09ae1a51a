// Every screen and its place in the menu.
//
// A screen is a module in screens/ whose default export takes { params, signal } and gives an
// element. `signal` aborts when the person leaves.

import { may } from "./lib/viewer.js";

/** [address, module, ...the permissions that it needs] */
export const ROUTES = [
  ["/inbox", "inbox/inbox", "view_agents"],
  ["/inbox/:id", "inbox/proposal", "view_agents"],
  ["/agents", "agents/list", "view_agents"],
  ["/agents/new", "agents/new", "modify_agents"],
  ["/agents/:id", "agents/overview", "view_agents"],
  ["/agents/:id/instructions", "agents/instructions", "view_agents"],
  ["/agents/:id/tools", "agents/tools", "view_agents"],
  ["/agents/:id/rules", "autonomy/rules", "view_agents"],
  ["/agents/:id/replay", "autonomy/replay", "view_agents"],
  ["/agents/:id/versions", "autonomy/versions", "view_agents"],
  ["/agents/:id/streams", "agents/streams", "view_agents"],
  ["/agents/:id/sessions", "agents/sessions", "view_agents"],
  ["/agents/:id/actions", "agents/actions", "view_agents"],
  ["/agents/:id/settings", "agents/settings", "view_agents"],
  ["/skills", "skills", "view_agents"],
  ["/sessions", "sessions/list", "view_agents"],
  ["/sessions/:id", "sessions/session", "view_agents"],
  ["/actions", "actions", "view_agents"],
  ["/actions/:id", "inbox/proposal", "view_agents"],
  ["/events", "events/list", "view_agents"],
  ["/events/:id", "events/event", "view_agents"],
  ["/memories", "memories/list", "view_memories"],
  ["/memories/:id", "memories/memory", "view_memories"],
  ["/sandbox", "sandbox/sandbox", "modify_agents"],
  ["/properties", "rentals/properties", "view_properties"],
  ["/properties/import", "import/properties", "modify_properties"],
  ["/properties/:id", "rentals/property", "view_properties"],
  ["/reservations", "rentals/reservations", "view_reservations", "view_properties"],
  ["/reservations/import", "import/reservations", "modify_reservations"],
  ["/reservations/:id", "rentals/reservation", "view_reservations", "view_properties"],
  ["/tasks", "rentals/tasks", "view_tasks", "view_properties"],
  ["/devices", "rentals/devices", "view_devices", "view_properties"],
  ["/codes", "rentals/codes", "view_codes", "view_devices", "view_properties"],
  ["/connectors/devices", "connectors/devices", "view_connectors"],
  ["/connectors/mcp", "connectors/mcp", "view_connectors"],
  ["/notices", "notices", "view_tasks"],
  ["/connectors/calendars", "connectors/calendars", "view_connectors"],
  ["/connectors/endpoints", "connectors/endpoints", "view_connectors"],
  ["/connectors/deliveries", "connectors/deliveries", "view_connectors"],
  ["/connectors/sources", "connectors/sources", "view_connectors"],
  ["/settings/account", "settings/account"],
  ["/settings/organization", "settings/organization", "view_organization"],
  ["/settings/members", "settings/members", "view_members"],
  ["/settings/roles", "settings/roles", "view_members"],
  ["/settings/keys", "settings/keys", "view_members"],
  ["/settings/audit", "settings/audit", "view_organization"],
];

/** Groups of [label, address, icon]. The first entry that a person may open is their home. */
export const MENU = {
  "": [["Inbox", "/inbox", "inbox"]],
  Agents: [
    ["Agents", "/agents", "agent"],
    ["Sessions", "/sessions", "session"],
    ["Action log", "/actions", "log"],
    ["Events", "/events", "event"],
    ["Memories", "/memories", "memory"],
    ["Skills", "/skills", "skill"],
    ["Sandbox", "/sandbox", "sandbox"],
  ],
  Rentals: [
    ["Tasks", "/tasks", "task"],
    ["Notices", "/notices", "message"],
    ["Reservations", "/reservations", "calendar"],
    ["Properties", "/properties", "property"],
    ["Devices", "/devices", "lock"],
    ["Door codes", "/codes", "key"],
  ],
  Company: [
    ["Connectors", "/connectors/devices", "plug"],
    ["Settings", "/settings/account", "settings"],
  ],
};

/** What a phone's bottom bar offers, as far as there is room and the role allows. */
export const SHORTCUTS = ["/inbox", "/agents", "/tasks", "/reservations", "/properties"];

/** The tabs of the settings screen, as [label, address]. */
export const SETTINGS = [
  ["Account", "/settings/account"],
  ["Organization", "/settings/organization"],
  ["Members", "/settings/members"],
  ["Roles", "/settings/roles"],
  ["API keys", "/settings/keys"],
  ["Audit trail", "/settings/audit"],
];

/** The tabs of the connectors screen. */
export const CONNECTORS = [
  ["Devices", "/connectors/devices"],
  ["Calendars", "/connectors/calendars"],
  ["Webhooks out", "/connectors/endpoints"],
  ["Deliveries", "/connectors/deliveries"],
  ["Webhooks in", "/connectors/sources"],
  ["MCP servers", "/connectors/mcp"],
];

/** Those of these links, each [label, address], that the viewer's role may open. */
export function openToViewer(links) {
  const needs = (href) => ROUTES.find(([address]) => address === href).slice(2);
  return links.filter(([, href]) => may(...needs(href)));
}
