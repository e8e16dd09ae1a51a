import { isScripted, modelName } from "../lib/words.js";
import { badge } from "./badge.js";

/** Marks what a script did, so that nobody takes it for Claude's work. */
export function modelBadge(model) {
  return isScripted(model) && badge(modelName(model));
}
