// The frame around every screen.

import { fill, h } from "../lib/dom.js";
import { match, navigate, refresh, startRouter } from "../lib/router.js";
import { may, viewer } from "../lib/viewer.js";
import { lacking } from "../lib/words.js";
import { ROUTES } from "../routes.js";
import { button, linkButton } from "./button.js";
import { redrawAroundForms } from "./form.js";
import { empty, nameTab, page } from "./layout.js";
import { menu } from "./menu.js";
import { toast } from "./toast.js";

export async function startShell(problem) {
  const main = h("main");
  const navigation = menu();
  const offline = connectionNotice();
  const skip = button("Skip to content", () => main.querySelector("h1").focus(), { kind: "skip" });
  let leaving;

  async function show({ inPlace } = {}) {
    if (location.pathname === "/") return navigate(navigation.home, { replace: true });
    leaving?.abort();
    const { signal } = (leaving = new AbortController());
    navigation.mark();
    main.ariaBusy = "true";
    const screen = await build(signal).catch(failed);
    if (signal.aborted) return;
    if (inPlace) redrawAroundForms(main, screen);
    else fill(main, screen);
    main.ariaBusy = null;
    nameTab(main);
    if (inPlace) return;
    for (const each of document.querySelectorAll("dialog")) each.close();
    scrollTo(0, 0);
    main.querySelector("h1").focus();
    main
      .querySelector(".tabs [aria-current]")
      ?.scrollIntoView({ block: "nearest", inline: "center" });
  }

  document.body.prepend(h("div.shell", skip, navigation.elements, main, offline));
  if (problem) toast(`${problem} You are still signed in as ${viewer.name}.`, "bad");
  await startRouter(show);
}

/** Says when the socket is down, or else when the screen cannot catch up. */
function connectionNotice() {
  const element = h("div.offline", { role: "status" });
  let lost, behind;
  function show() {
    const message = lost || behind || "";
    if (element.textContent !== message) element.textContent = message;
  }
  addEventListener("connection", ({ detail: isLive }) => {
    lost = !isLive && "Connection lost. Reconnecting…";
    show();
  });
  addEventListener("behind", ({ detail: reason }) => {
    behind = reason && `This page may be out of date. ${reason}`;
    show();
  });
  return element;
}

async function build(signal) {
  const route = ROUTES.find(([pattern]) => match(pattern));
  if (!route) return deadEnd("Not found", "There is no page at this address.");
  const [pattern, module, ...permissions] = route;
  if (!may(...permissions)) {
    return deadEnd("Not part of your role", `Ask an owner for ${lacking(...permissions)}.`);
  }
  const params = match(pattern);
  const { default: screen } = await import(`../screens/${module}.js`);
  return screen({ params, signal });
}

function failed(error) {
  if (error.code === "NOT_FOUND") return deadEnd("Not found", error.message);
  if (!error.code) reportError(error);
  // A browser remembers a module that failed to load until the page is loaded again.
  const retry = button("Try again", error.code ? refresh : () => location.reload());
  return deadEnd("This page did not load", error.message, retry);
}

function deadEnd(title, text, action = linkButton("Go to the start", "/")) {
  return page({ title }, empty({ symbol: "warning", title, text, action }));
}
