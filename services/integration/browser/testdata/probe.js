// Lets the tests find things as a person does: by their words, and only where they can be seen.
window.probe = {
  /** An open dialog hides all else. */
  scope: () => document.querySelector("dialog[open]") ?? document.body,
  all: (selector) => [...probe.scope().querySelectorAll(selector)].filter((element) => element.checkVisibility()),
  squeeze: (text) => text.replace(/\s+/g, " ").trim(),
  text: () => probe.squeeze(probe.scope().innerText),
  texts: (selector) => probe.all(selector).map((element) => probe.squeeze(element.innerText)).join(" | "),
  isIdle: () => Boolean(document.querySelector("h1")) && !document.querySelector("#waiting.on, .loading, [aria-busy]")
    && [...document.images].every((image) => image.complete),

  /** The last control with this label, since a rule's come after the link's own. */
  control: (label) => probe.all("input, select, textarea").findLast((control) => (control.ariaLabel ?? control.labels[0]?.innerText) === label),

  /** The middle of a button or a link, once nothing covers it, or "". */
  spot(words) {
    const target = probe.all("button, a, summary, .check").find((element) => (element.ariaLabel ?? (element.querySelector("b") ?? element).innerText) === words);
    target?.scrollIntoView({ block: "nearest" });
    const box = target?.getClientRects()[0];
    const [x, y] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [0, 0];
    return target?.contains(document.elementFromPoint(x, y)) ? `${x} ${y}` : "";
  },

  isInView(element) {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  },

  /** The errors that are in view, each after the label of its control, if that has the focus. */
  alerts: () => probe.all("[role=alert]").filter(probe.isInView).map((alert) => {
    const control = document.querySelector(`[aria-errormessage="${alert.id}"]`);
    return (control === document.activeElement ? `${control.labels[0].innerText}: ` : "") + alert.innerText;
  }).join(" | "),

  nameless: () => probe.all("input, select, textarea, button, a, img")
    .filter((element) => !(element.ariaLabel || element.labels?.length || element.innerText.trim() || element.hasAttribute("alt")))
    .map((element) => element.outerHTML).join(),
};
