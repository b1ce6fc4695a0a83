// The form that takes a key.
import { h } from "../ui/dom.js";
import { field, input } from "../ui/fields.js";
import { form } from "../ui/form.js";
import { notice } from "../ui/messages.js";
import { Refusal } from "../ui/refusal.js";
import { allow, api } from "./api.js";
import { keepKey } from "./key.js";

/** Removes what a key picks up in a chat, a document or a shell command. @param {string} pasted */
const cleanKey = (pasted) => pasted.replace(/\p{C}/gu, "").trim()
  .replace(/^["'`“”„‘’‚«»‹›]\s*(.*?)\s*["'`“”‘’«»‹›]$/, "$1")
  .replace(/^[“”„‘’«»]|[“”‘’«»]$/g, "")
  .replace(/^(Authorization:\s*)?Bearer\s+/i, "");

/** @param {string} refusal why the last key no longer works, or "" */
export function signInView(refusal) {
  const hint = ["It is kept until you sign out or close this page’s last tab. The first key is in the data folder’s file ", h("code", "admin-key"), "."];
  return h("div.card.sign-in",
    h("h1", { tabindex: -1 }, "Sign in"),
    refusal && notice({ text: refusal, tone: "bad" }),
    form({
      label: "Sign in", submit: "Sign in",
      fields: field("API key", input("key", { type: "password", autocomplete: "current-password", required: true, autofocus: true }), hint),
      async run(values) {
        const key = cleanKey(values.key);
        if (!key || !(await api("GET", "/me", { key }).catch(allow(401)))) {
          throw new Refusal("This key is wrong, has expired or has been revoked.", { field: "key" });
        }
        keepKey(key);
      },
    }));
}
