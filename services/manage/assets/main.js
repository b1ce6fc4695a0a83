// Signs in, and shows the view that the address names.
import { api, forgetKey, hasKey, keepKey } from "./api.js";
import { detailView } from "./detail.js";
import { clone, onSubmit } from "./dom.js";
import { listView } from "./list.js";
import { takedownsView } from "./takedowns.js";

/** @type {{name: string, role: string, base_url: string} | undefined} */
let caller;
let latest = 0;

/** @param {string} [refusal] why the last key no longer works */
function signInView(refusal) {
  const view = clone("sign-in");
  Object.assign(view.querySelector(".notice"), { textContent: refusal ?? "", hidden: !refusal });
  onSubmit(view.querySelector("form"), async ({ key }) => {
    keepKey(key.trim());
    try {
      caller = await api("GET", "/me");
    } catch (error) {
      forgetKey();
      throw error;
    }
    await render();
  });
  return view;
}

function signOut() {
  forgetKey();
  caller = undefined;
}

async function currentView() {
  if (!hasKey()) return signInView();
  try {
    caller ??= await api("GET", "/me");
    const [, section, code, domain] = location.hash.split("/");
    if (section === "links" && code) return await detailView({ code: decodeURIComponent(code), domain });
    return await (section === "takedowns" ? takedownsView(caller.base_url) : listView());
  } catch (error) {
    if (error.status !== 401) return clone("failure", { detail: error.message });
    signOut();
    return signInView(error.message);
  }
}

async function render() {
  const turn = ++latest;
  const view = await currentView();
  if (turn !== latest) return; // the user has moved on
  const main = document.getElementById("view");
  main.replaceChildren(view);
  document.getElementById("bar").hidden = !caller;
  document.getElementById("who").textContent = caller ? `Signed in as ${caller.name}` : "";
  for (const element of document.querySelectorAll("[data-admin]")) element.hidden = !["admin", "moderator"].includes(caller?.role);
  for (const tab of document.querySelectorAll("#bar nav a")) {
    tab.ariaCurrent = (tab.hash === "#/takedowns") === (location.hash === "#/takedowns") ? "page" : null;
  }
  (main.querySelector(".sign-in input") ?? main.querySelector("h1")).focus();
}

document.getElementById("sign-out").addEventListener("click", () => {
  signOut();
  render();
});
addEventListener("hashchange", render);
render();
