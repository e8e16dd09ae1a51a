// Names for ids, so that people pick and read "Front door · Larch 4B" and never dev_65d1….

import { fetchPage, lookUpEach } from "./api.js";
import { day, toWallClock } from "./time.js";
import { may } from "./viewer.js";

const NAMES_KEPT_MS = 10_000;
const atProperty = (record) => `${record.name} · ${record.property.name}`;
const PLACED = "name property { name timezone }";

/** By GraphQL type: the id's prefix, the connection, what to select and how to say it. */
const KINDS = {
  Agent: { prefix: "agent", field: "agents", needs: "view_agents" },
  Skill: { prefix: "skill", field: "skills", needs: "view_agents" },
  Property: {
    prefix: "prop",
    field: "properties",
    needs: "view_properties",
    shows: "name timezone",
  },
  PropertyGroup: { prefix: "group", field: "propertyGroups", needs: "view_properties" },
  Department: { prefix: "dept", field: "departments", needs: "view_tasks" },
  Member: { prefix: "member", field: "members", needs: "view_members" },
  Role: { prefix: "role", field: "roles", needs: "view_members" },
  Task: { prefix: "task", field: "tasks", needs: "view_tasks", shows: PLACED, label: atProperty },
  Device: {
    prefix: "dev",
    field: "devices",
    needs: "view_devices",
    shows: PLACED,
    label: atProperty,
  },
  AccessCode: {
    prefix: "code",
    field: "accessCodes",
    needs: "view_codes",
    shows: PLACED,
    label: atProperty,
    isSearchable: false,
  },
  Reservation: {
    prefix: "res",
    field: "reservations",
    needs: "view_reservations",
    shows: "guestName checkInAt property { name timezone }",
    label: ({ guestName, checkInAt, property: { name, timezone } }) =>
      `${guestName ?? "Guest"} · ${name} · ${day(toWallClock(checkInAt, timezone).slice(0, 10))}`,
  },
  Memory: {
    prefix: "mem",
    field: "memories",
    needs: "view_memories",
    shows: "current { content }",
    label: ({ current }) => current?.content.slice(0, 80) ?? "A deleted memory",
  },
};
const OTHER_NAMES = { assignee: "Member", code: "AccessCode", group: "PropertyGroup" };
const known = new Map();
let wanted = null;

/** The kind that an input field such as deviceId or groupIds refers to, if it is a known one. */
export function kindOfField(name) {
  const stem = /^(.+)Ids?$/.exec(name)?.[1];
  if (!stem) return undefined;
  return Object.keys(KINDS).find(
    (type) => type === OTHER_NAMES[stem] || type.toLowerCase() === stem.toLowerCase(),
  );
}

export function isRecordId(text) {
  return typeOf(text) !== undefined;
}

/**
 * A record as { value, label, zone }. One that is gone is labelled with its id. Records asked for
 * together share a request.
 */
export function recordOption(id) {
  if (!known.has(id)) {
    wanted ??= startBatch();
    const position = wanted.ids.push(id) - 1;
    const label = may(KINDS[typeOf(id)]?.needs) ? id : "Hidden from your role";
    const pick = ({ [position]: record }) => (record?.id ? optionOf(record) : { value: id, label });
    known.set(id, wanted.found.then(pick));
    setTimeout(() => known.delete(id), NAMES_KEPT_MS);
  }
  return known.get(id);
}

/** Options for a picker. The ids in `including` are among them, whatever the page holds. */
export async function recordOptions(type, { filter, search, including = [] } = {}) {
  const { field, needs, shows = "name", isSearchable = true } = KINDS[type];
  const source = { field, type, selection: `id ${shows}`, first: 250 };
  const page = may(needs)
    ? await fetchPage({ ...source, filter: { ...filter, search: search || undefined } })
    : { nodes: [], pageInfo: {} };
  const options = page.nodes.map(optionOf);
  options.sort((a, b) => a.label.localeCompare(b.label, undefined, { numeric: true }));
  const missing = including.filter((id) => id && !options.some(({ value }) => value === id));
  options.unshift(...(await Promise.all(missing.map(recordOption))));
  return { options, hasMore: isSearchable && page.pageInfo.hasNextPage };
}

function startBatch() {
  const ids = [];
  const found = Promise.resolve().then(() => {
    wanted = null;
    const types = [...new Set(ids.map(typeOf))].filter(Boolean);
    const fragments = types.map((type) => `... on ${type} { ${KINDS[type].shows ?? "name"} }`);
    return lookUpEach("node", ids, `id ${fragments.join(" ")}`);
  });
  return { ids, found };
}

function typeOf(id) {
  const prefix = /^([a-z]+)_[0-9a-f]{21}$/.exec(id)?.[1];
  return Object.keys(KINDS).find((type) => KINDS[type].prefix === prefix);
}

function optionOf(record) {
  const label = KINDS[typeOf(record.id)]?.label?.(record) ?? record.name ?? record.id;
  return { value: record.id, label, zone: (record.property ?? record).timezone };
}
