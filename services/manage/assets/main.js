// Starts the page, and starts it anew whenever its key changes.
import { api } from "./app/api.js";
import { caller, setCaller } from "./app/caller.js";
import { askOtherTabs, currentKey, onKeyChange } from "./app/key.js";
import { claimEntry, startOver, startRouter } from "./app/router.js";
import { resolve } from "./app/sections.js";
import { showSidebar } from "./app/sidebar.js";
import { signInView } from "./app/signin.js";
import { forgetDomains } from "./links/choices.js";
import { forgetChanges } from "./links/recent.js";
import { ignoreRepeats } from "./ui/repeats.js";

/** Why the last key no longer works, or "". */
let refusal = "";

/** @returns {Promise<import("./app/router.js").Builder>} */
async function chooseView() {
  if (!currentKey()) {
    showSidebar();
    return () => signInView(refusal);
  }
  if (!caller) setCaller(await api("GET", "/me"));
  claimEntry(caller.name);
  forgetDomains();
  const { section, view } = resolve();
  showSidebar(section);
  return view;
}

ignoreRepeats();
await askOtherTabs();
onKeyChange((reason) => {
  refusal = reason;
  setCaller(undefined);
  forgetChanges();
  startOver();
});
startRouter(chooseView);

// A key may have been revoked while the tab was out of sight. Any other failure can wait for the next real request.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && caller) api("GET", "/me").catch(() => {});
});
