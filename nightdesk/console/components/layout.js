// The parts that every screen is made of.

import { h } from "../lib/dom.js";
import { icon } from "./icon.js";

/** `back` is [label, href]. `beside` follows the title, and `actions` sit right or below. */
export function page({ title, back, beside, actions, tabs, narrow }, ...contents) {
  return h(
    narrow ? "div.page.narrow" : "div.page",
    h(
      "header.page-head",
      h(
        "div.page-title",
        back && h("a.back", { href: back[1], "aria-label": `Back to ${back[0]}` }, icon("back")),
        h("h1", { tabindex: -1 }, title),
        beside,
      ),
      h("div.page-actions", actions),
    ),
    tabs,
    h("div.page-body", contents),
  );
}

/** Gives the browser's tab the title of the page in this element. */
export function nameTab(element) {
  document.title = `${element.querySelector("h1").textContent} · Nightdesk`;
}

/** Links, as [label, href], of which the present address is marked. */
export function tabs(label, links) {
  const tab = ([text, href]) =>
    h("a", { href, "aria-current": href === location.pathname && "page" }, text);
  return h("nav.tabs", { "aria-label": label }, links.map(tab));
}

export function section({ title, hint, actions }, ...contents) {
  return h(
    "section.section",
    h("header", h("div", h("h2", title), hint && h("p.muted", hint)), h("div.row", actions)),
    contents,
  );
}

/** What an empty screen says, and what to do next. */
export function empty({ symbol, title, text, action }) {
  return h("div.empty", symbol && icon(symbol), h("h2", title), h("p", text), action);
}

/** `tone` is "good", "warn", "bad" or "plain". */
export function notice(tone, ...contents) {
  return h(
    `div.notice.${tone}`,
    tone !== "plain" && icon(tone === "good" ? "check" : "warning"),
    h("div", contents),
  );
}

/** Labelled values, as [label, value]. Those with no value are left out. */
export function facts(pairs) {
  const given = pairs.filter((pair) => pair && ![null, undefined, false, ""].includes(pair[1]));
  return h(
    "dl.facts",
    given.map(([label, value]) => [h("dt", label), h("dd", value)]),
  );
}

/** Large figures in a row, as [label, value]. */
export function figures(pairs) {
  return h(
    "dl.figures",
    pairs.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/** One entry of an `ol.timeline`. */
export function step(symbol, ...contents) {
  return h("li", icon(symbol), h("div.stack.tight", contents));
}

export function disclosure(summary, ...contents) {
  return h("details.disclosure", h("summary", summary), h("div", contents));
}

/** Short pieces of text on one line, with dots between them. */
export function meta(...parts) {
  return h(
    "span.meta",
    parts.filter(Boolean).map((part) => h("span", part)),
  );
}
