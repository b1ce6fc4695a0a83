// Keeps the API key for as long as a tab of this page is open. It is never put in lasting storage, so a new tab asks
// the open ones for it.

/** The path under which the server's routes are. */
export const root = document.documentElement.dataset.root;

const slot = "shortline-key" + root;
const tabs = new BroadcastChannel(slot);
/** How long a new tab waits before it shows the sign-in form. A later answer still signs it in. */
const answerMilliseconds = 150;

let asking = false;
/** @type {(reason: string) => void} */
let changed = () => {};

export const currentKey = () => sessionStorage.getItem(slot);

/** @param {(reason: string) => void} listener gets the reason if the server has refused the key, or else "" */
export function onKeyChange(listener) {
  changed = listener;
}

/** @param {string} key */
export function keepKey(key) {
  asking = false;
  sessionStorage.setItem(slot, key);
  changed("");
}

/** Signs out every tab that has this tab's key. @param {string} [reason] */
export function dropKey(reason = "") {
  tabs.postMessage({ dropped: currentKey(), reason });
  forget(reason);
}

/** @param {string} reason */
function forget(reason) {
  sessionStorage.removeItem(slot);
  changed(reason);
}

export async function askOtherTabs() {
  if (currentKey()) return;
  asking = true;
  tabs.postMessage({ asks: true });
  await new Promise((resolve) => setTimeout(resolve, answerMilliseconds));
}

tabs.addEventListener("message", ({ data }) => {
  const key = currentKey();
  if (data.asks && key) tabs.postMessage({ offered: key });
  if (data.offered && asking) keepKey(data.offered);
  if (data.dropped && data.dropped === key) forget(data.reason);
});
