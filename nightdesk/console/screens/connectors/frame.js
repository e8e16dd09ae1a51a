// What the connectors' screens share.

import { badge } from "../../components/badge.js";
import { facts, page, tabs } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { may } from "../../lib/viewer.js";
import { CONNECTORS, permissionFor } from "../../routes.js";

export const CONTACT = "working lastSuccessAt lastError lastErrorAt";

export function connectorsPage(actions, ...contents) {
  const links = CONNECTORS.filter(([, href]) => may(permissionFor(href)));
  return page({ title: "Connectors", actions, tabs: tabs("Connectors", links) }, contents);
}

/** How the last contact with another system went, followed by more [label, value] pairs. */
export function contact({ working, lastSuccessAt, lastError, lastErrorAt }, ...more) {
  return facts([
    ["Status", working ? badge("Working", "good") : badge("Failing", "bad")],
    ["Last success", time(lastSuccessAt) ?? "Never"],
    ["Last error", lastError && [time(lastErrorAt), ": ", lastError]],
    ...more,
  ]);
}
