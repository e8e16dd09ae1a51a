import { page, tabs } from "../../components/layout.js";
import { may } from "../../lib/viewer.js";
import { SETTINGS, permissionFor } from "../../routes.js";

export function settingsPage(actions, ...contents) {
  const links = SETTINGS.filter(([, href]) => may(permissionFor(href)));
  return page({ title: "Settings", actions, tabs: tabs("Settings", links) }, contents);
}
