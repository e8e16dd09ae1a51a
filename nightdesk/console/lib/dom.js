// Builds DOM from tags and text. No string is ever parsed as markup, so users' text stays text.

const SVG = "http://www.w3.org/2000/svg";
const CONTROLS = "a, button, input, select, textarea";
let lastId = 0;

/** h("a.button.primary", { href, onclick }, "Save"). False and null children are left out. */
export function h(selector, ...contents) {
  return build(selector, (tag) => document.createElement(tag), contents);
}

export function svg(selector, ...contents) {
  return build(selector, (tag) => document.createElementNS(SVG, tag), contents);
}

/** Replaces an element's children, under the same rules as `h`. */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** `fill`, with the keyboard's focus kept on its control wherever there is no doubt which that is. */
export function redraw(element, ...children) {
  keepingFocus(element, () => fill(element, children));
}

/** `redraw` for any `change` within the element. */
export function keepingFocus(element, change) {
  const control = document.activeElement;
  const label = (each) => each.href ?? each.ariaLabel ?? (each.labels?.[0] ?? each).textContent;
  const name = (each) => (each.closest("[data-id]")?.dataset.id ?? "") + label(each);
  const focused = element.contains(control) && name(control);
  const namesakes = () =>
    [...element.querySelectorAll(CONTROLS)].filter((each) => name(each) === focused);
  const wasUnique = focused && namesakes().length === 1;
  change();
  if (focused && control.isConnected) control.focus({ preventScroll: true });
  else if (wasUnique && namesakes().length === 1) namesakes()[0].focus({ preventScroll: true });
}

/** Whatever the element holds from now on, nothing below it moves. */
export function holdHeight(element) {
  element.style.height = `${element.getBoundingClientRect().height}px`;
  element.style.overflowY = "auto";
}

export function uniqueId() {
  return `id-${++lastId}`;
}

function build(selector, create, contents) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  element.classList.add(...classes);
  const attributes = contents[0]?.constructor === Object ? contents.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, contents);
}

function present(children) {
  return children.flat(Infinity).filter((each) => each != null && each !== false && each !== "");
}
