// Builds elements. A string always goes in as text, never as markup.

/** @typedef {Node | string | false | null | undefined | any[]} Content An array is flattened, and what is empty is left out. */
/** @typedef {Record<string, any>} Attributes */

/**
 * @param {string} spec a tag and its classes, such as "p.label.cut"
 * @param {...(Content | Attributes)} parts its attributes, if any, and then its content. An attribute such as onclick is a
 *   listener, and one that is false, null or undefined is left out.
 * @returns {any} the element
 */
export function h(spec, ...parts) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElement(tag), classes, parts);
}

/** Is h for an element of a picture. @param {string} spec @param {...(Content | Attributes)} parts @returns {SVGElement} */
export function svg(spec, ...parts) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/** @template {Element} E @param {E} element @param {string[]} classes @param {any[]} parts */
function build(element, classes, parts) {
  if (classes.length > 0) element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, parts);
  return element;
}

/** Replaces an element's content. @param {Element} element @param {...Content} content */
export function fill(element, ...content) {
  element.replaceChildren(...content.flat(Infinity).filter(Boolean));
}

let lastID = 0;
export const newID = () => `part-${++lastID}`;

/** The top of a view. @param {string} title @param {Content} [about] @param {...Content} actions */
export const pageHead = (title, about, ...actions) =>
  h("div.page-head", h("div", h("h1", { tabindex: -1 }, title), about && h("p.about", about)), actions);

/** @param {string} text @param {"" | "good" | "warn" | "bad"} [tone] */
export const badge = (text, tone = "") => h("span.badge", { "data-tone": tone }, text);

/** A list of names and values, without the values that are empty. @param {[string, Content][]} pairs */
export const facts = (pairs) => h("dl.facts", pairs.map(([name, value]) => value && h("div", h("dt", name), h("dd", value))));

/** A line of small print. @param {...Content} parts */
export const smallPrint = (...parts) => h("p.label.small-print", parts.map((part) => part && h("span", part)));

/** A button of a row. @param {string} text @param {string} subject tells it from its twins in the other rows @param {() => void} onclick */
export const rowButton = (text, subject, onclick) => h("button.small", { type: "button", "aria-label": `${text}: ${subject}`, onclick }, text);
