// The form that edits a link.
import { h } from "../ui/dom.js";
import { form } from "../ui/form.js";
import { done } from "../ui/messages.js";
import { linkAPI } from "./identity.js";
import { checkSettings, settingsFields } from "./settingsfields.js";
import { whyEnded } from "./state.js";

/** @typedef {import("../app/types.js").Link} Link */

/** @param {Link} link @param {(edited: Link) => Link} onChange returns the link with its counts, which an edit's answer lacks */
export function editForm(link, onChange) {
  const settings = settingsFields(link);
  let saved = settings.read();
  /** The fields of a request that got no answer. They are sent again even if the user has changed them back. */
  let inDoubt = {};

  async function run() {
    // Only what the user changed is sent. The form shows a time to the minute and a title on one line, and somebody else
    // may have changed another field meanwhile.
    const typed = settings.read();
    const changed = Object.fromEntries(Object.entries(typed).filter(([name, value]) => name in inDoubt || JSON.stringify(value) !== JSON.stringify(saved[name])));
    checkSettings(changed);
    const password = settings.password.read();
    const answer = await linkAPI("PATCH", "/links/*", link, { body: { ...changed, password } }).catch((error) => {
      if (error.inDoubt) inDoubt = changed;
      throw error;
    });
    [saved, inDoubt] = [typed, {}];
    if (settings.password.read() === password) settings.password.reset(answer.has_password);
    return done("Saved.", whyEnded(onChange(answer)), answer.warning);
  }
  const fields = [settings.destination, settings.description, h("div.folds", settings.folds)];
  return h("div.card", form({ label: "Edit the link", fields, submit: "Save changes", run }));
}
