import { query } from "./api.js";

/** Every tool, with its schema and permission. Connected servers add to them, so none are kept. */
export async function loadTools() {
  return (await query("{ tools { name kind description permission inputSchema } }")).tools;
}

/** A tool that reads may run at once, and one that changes something asks first. */
export function cautiousMode({ kind }) {
  return kind === "QUERY" ? "AUTO" : "ASK";
}
