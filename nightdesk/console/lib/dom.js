// Builds DOM from tags and text. No string is ever parsed as markup, so users' text stays text.

const SVG = "http://www.w3.org/2000/svg";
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
