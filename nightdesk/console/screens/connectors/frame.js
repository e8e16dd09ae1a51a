import { page, tabs } from "../../components/layout.js";
import { CONNECTORS, openToViewer } from "../../routes.js";

export function connectorsPage(actions, ...contents) {
  const links = openToViewer(CONNECTORS);
  return page({ title: "Connectors", actions, tabs: tabs("Connectors", links) }, contents);
}
