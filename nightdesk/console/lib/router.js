// Turns the address into a screen, without loading the page again.

let show = () => {};
let shownAddress;
let hasAskedToReload = false;

export function startRouter(onChange) {
  show = (options) => {
    shownAddress = location.href;
    return onChange(options);
  };
  addEventListener("popstate", () =>
    mayLeave() ? show() : history.pushState(null, "", shownAddress),
  );
  addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.defaultPrevented) return;
    event.preventDefault();
    if (mayLeave()) navigate(link.href);
  });
  return show();
}

export function navigate(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  return show();
}

/** Draws the present screen again from fresh data, where it is scrolled to and with what is typed. */
export function refresh() {
  return show({ inPlace: true });
}

/** Loads the console afresh. Someone who stays for what they typed is asked only once. */
export function reload() {
  if (hasAskedToReload && hasUnsavedWork()) return;
  hasAskedToReload = true;
  location.reload();
}

export function queryValue(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

export function setQueryValue(name, value) {
  const address = new URL(location.href);
  if (value) address.searchParams.set(name, value);
  else address.searchParams.delete(name);
  history.replaceState(null, "", address);
  shownAddress = location.href;
}

/** The values of a pattern's `:names` in the present address, or null if it does not fit. */
export function match(pattern) {
  const expression = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}/?$`);
  const found = expression.exec(location.pathname);
  return found && { ...found.groups };
}

function hasUnsavedWork() {
  return document.querySelector(":is(main, dialog[open]) [data-unsaved]") !== null;
}

function mayLeave() {
  return !hasUnsavedWork() || confirm("Leave without saving your changes?");
}
