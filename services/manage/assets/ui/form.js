// A form that sends one request at a time, and says how it went where the user is looking.
import { fill, h } from "./dom.js";
import { notice, toast } from "./messages.js";
import { asRefusal } from "./refusal.js";
import { checkedValues, clearMarks, markField } from "./validation.js";

/**
 * @param {object} parts
 * @param {string} parts.label
 * @param {import("./dom.js").Content} parts.fields
 * @param {string} parts.submit the words on its button
 * @param {boolean} [parts.danger]
 * @param {import("./dom.js").Content} [parts.cancel] stands beside that button
 * @param {(values: Record<string, string>) => Promise<import("./messages.js").Message | void>} parts.run
 * @returns {HTMLFormElement} which has the attribute data-unsaved from a change until its next success
 */
export function form({ label, fields, submit, danger, cancel, run }) {
  const button = h(danger ? "button.primary.danger" : "button.primary", { type: "submit" }, submit);
  const outcome = h("div.outcome", { "aria-live": "polite" });
  const element = h("form.stack", { "aria-label": label, novalidate: true }, fields, outcome, h("div.buttons", cancel, button));
  let changes = 0;

  function clear() {
    fill(outcome);
    clearMarks(element);
  }
  /** @param {import("./messages.js").Message} message */
  function say(message) {
    if (!element.checkVisibility()) return toast(message); // the user has moved on
    fill(outcome, notice(message));
    outcome.scrollIntoView({ block: "nearest" });
  }
  /** @param {import("./refusal.js").Refusal} refusal */
  function refuse(refusal) {
    if (refusal.status === 401) return; // the sign-in form says why
    const control = element.checkVisibility() && markField(element, refusal);
    if (!control) return say({ text: refusal.message, tone: "bad" });
    control.focus({ preventScroll: true });
    control.closest(".field").scrollIntoView({ block: "nearest" });
  }

  element.addEventListener("input", () => {
    changes++;
    element.toggleAttribute("data-unsaved", true);
    clear();
  });
  element.addEventListener("submit", async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    clear();
    const changesSent = changes;
    try {
      const message = await run(checkedValues(element));
      const changedSince = changes !== changesSent;
      element.toggleAttribute("data-unsaved", changedSince);
      if (message) say(changedSince ? { text: `${message.text} What you have changed since is not saved yet.`, tone: "warn" } : message);
    } catch (error) {
      refuse(asRefusal(error));
    } finally {
      button.ariaBusy = null;
    }
  });
  return element;
}

/** Tells a form of a change that no control announces, such as a row that is removed. @param {Element} within */
export const announceChange = (within) => within.dispatchEvent(new Event("input", { bubbles: true }));
