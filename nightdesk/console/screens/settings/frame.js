import { page, tabs } from "../../components/layout.js";
import { SETTINGS, openToViewer } from "../../routes.js";

export function settingsPage(actions, ...contents) {
  const links = openToViewer(SETTINGS);
  return page({ title: "Settings", actions, tabs: tabs("Settings", links) }, contents);
}
