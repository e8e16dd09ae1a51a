// The sidebar, and on a phone the bottom bar with the rest of the menu behind "More".

import { h } from "../lib/dom.js";
import { watchPendingCount } from "../lib/pending.js";
import { may, organization, viewer } from "../lib/viewer.js";
import { MENU, SHORTCUTS, openToViewer } from "../routes.js";
import { dialog } from "./dialog.js";
import { icon } from "./icon.js";

const SHORTCUTS_SHOWN = 4;

export function menu() {
  const groups = Object.entries(MENU)
    .map(([name, entries]) => [name, openToViewer(entries)])
    .filter(([, entries]) => entries.length);
  const entries = groups.flatMap(([, each]) => each);
  const shortcuts = SHORTCUTS.flatMap((href) => entries.filter((entry) => entry[1] === href));
  const everything = () => [
    groups.map(([name, links]) => h("div.menu-group", name && h("p", name), links.map(link))),
    h("div.menu-foot", passwordReminder(), h("p", h("b", viewer.name), viewer.role.name)),
  ];
  const brand = h("div.brand", h("img", { src: "/console/icon.svg", alt: "" }), organization.name);
  const more = () => (dialog(organization.name, h("nav.menu", everything())).closedBy = "any");
  const elements = [
    h("nav.menu.sidebar", { "aria-label": "Main" }, brand, everything()),
    h(
      "nav.bottom-bar",
      { "aria-label": "Shortcuts" },
      shortcuts.slice(0, SHORTCUTS_SHOWN).map(link),
      h("button", { type: "button", onclick: more }, icon("menu"), "More"),
    ),
  ];
  const all = (selector) => elements.flatMap((each) => [...each.querySelectorAll(selector)]);

  if (may("view_agents")) {
    watchPendingCount((total) => {
      for (const each of all(".count")) each.textContent = total ? total.toLocaleString() : "";
    });
  }
  return {
    elements,
    home: entries[0][1],
    mark() {
      const area = (path) => path.split("/")[1];
      for (const each of all(".menu-group a, .bottom-bar a")) {
        each.ariaCurrent = area(each.pathname) === area(location.pathname) ? "page" : null;
      }
      if (viewer.hasPassword) for (const each of all(".reminder")) each.remove();
    },
  };
}

function link([label, href, symbol]) {
  return h("a", { href }, icon(symbol), label, href === "/inbox" && h("span.count"));
}

function passwordReminder() {
  const text = [h("b", "Choose a password"), "Your link worked only once."];
  return !viewer.hasPassword && h("a.reminder", { href: "/settings/account" }, text);
}
