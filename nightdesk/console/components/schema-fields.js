// Form fields made from a tool's JSON Schema, or from a sample of the data.

import { kindOfField } from "../lib/records.js";
import { choices } from "../lib/words.js";

const UTC_OFFSET = /,? with a UTC offset/;
const LONG_TEXT = /description|content|message|text|body|notes?$|reason/i;

/** Fields that a form cannot hold, such as a list of objects, are left out and so stay as they are. */
export function schemaFields({ properties = {}, required = [] }, values, zone) {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const control = controlFor(name, { ...schema.anyOf?.[0], ...schema }, values?.[name], zone);
    // A picker stands for an id and a clock for an offset, so what the model is told does not apply.
    const hint = control?.kind ? undefined : schema.description?.replace(UTC_OFFSET, "");
    return control
      ? [{ name, hint, required: required.includes(name) || undefined, ...control }]
      : [];
  });
}

/** A schema that fits this value. */
export function schemaOf(sample) {
  if (Array.isArray(sample)) return { type: "array", items: schemaOf(sample[0] ?? "") };
  if (typeof sample !== "object" || sample === null) return { type: typeof (sample ?? "") };
  const entries = Object.entries(sample).map(([name, each]) => [name, schemaOf(each)]);
  return { type: "object", properties: Object.fromEntries(entries) };
}

function controlFor(name, schema, value, zone) {
  const { type: types, format, items, minimum: min, maximum: max } = schema;
  const [type] = [types].flat();
  const kind = kindOfField(name);
  if (schema.enum && type === "string") return { type: "select", options: choices(...schema.enum) };
  if (type === "boolean") return { type: "checkbox", value: schema.default };
  if (type === "number") return { type, min, max };
  if (type === "integer") return { type: "number", step: 1, min, max };
  if (type === "object") return { type: "group", fields: schemaFields(schema, value, zone) };
  if (type === "array") {
    if (items?.enum) return { type: "checks", options: choices(...items.enum) };
    if (items?.type !== "string") return null;
    return kind ? { type: "records", kind } : { type: "lines" };
  }
  if (type !== "string") return null;
  if (kind) return { type: "record", kind };
  if (format === "date-time") return { type: "moment", zone };
  if (format === "date" || format === "email") return { type: format };
  // A one-line input would silently drop the line breaks in a value.
  return { type: LONG_TEXT.test(name) || /\n/.test(value) ? "textarea" : "text" };
}
