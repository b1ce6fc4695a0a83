// Modal dialogs. The browser keeps the focus inside one, and gives it back afterwards.
import { copyButton } from "./copy.js";
import { h, newID } from "./dom.js";
import { form } from "./form.js";
import { notice } from "./messages.js";

/** @typedef {import("./dom.js").Content} Content */

/**
 * The focus starts in a field that must be filled in, or else on the title, where a second Enter confirms nothing.
 * @param {string} title
 * @param {Content} content
 * @returns {HTMLDialogElement}
 */
function open(title, content) {
  const id = newID();
  const dialog = h("dialog.card", { "aria-labelledby": id, onclose: () => dialog.remove() }, h("h2", { id, tabindex: -1 }, title), content);
  (dialog.querySelector("input:invalid") ?? dialog.querySelector("h2")).autofocus = true;
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before something is done. The dialog stays open until that has worked, so that a failure is shown in it.
 * @template T
 * @param {object} parts
 * @param {string} parts.title
 * @param {Content} parts.fields
 * @param {string} parts.submit
 * @param {boolean} [parts.danger]
 * @param {(values: Record<string, string>) => Promise<T>} parts.run
 * @param {(result: T) => void} parts.after is called once the dialog has closed, even if the user closed it too late to stop run
 */
export function ask({ title, run, after, ...parts }) {
  const dialog = open(title, form({
    ...parts, label: title,
    cancel: h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
    async run(values) {
      const result = await run(values);
      dialog.close();
      after(result);
    },
  }));
}

/** Shows a secret that the server gives only once. @param {string} title @param {string} secret @param {string} [warning] */
export function showSecret(title, secret, warning) {
  const dialog = open(title, h("div.stack",
    h("p.about", "Copy it now. It is never shown again."),
    h("div.secret", h("code", secret), copyButton(secret, "the secret")),
    warning && notice({ text: warning, tone: "warn" }),
    h("div.buttons", h("button.primary", { onclick: () => dialog.close() }, "Done"))));
}
