// A moderator's list of takedowns, and the form that adds one.
import { api, detailHash, setTakenDown } from "./api.js";
import { clone, onSubmit, report, slot } from "./dom.js";

/** @typedef {import("./api.js").LinkID} LinkID */

/** @param {string} baseURL */
export async function takedownsView(baseURL) {
  const view = clone("takedowns");
  const [form, rows, empty] = ["form", ".rows", ".empty"].map((selector) => view.querySelector(selector));

  async function load() {
    const all = [];
    for (let cursor = ""; cursor !== undefined; ) {
      const page = await api("GET", "/takedowns?limit=1000&cursor=" + encodeURIComponent(cursor));
      all.push(...page.takedowns);
      cursor = page.next_cursor;
    }
    rows.replaceChildren(...all.map(row));
    rows.hidden = all.length === 0;
    empty.hidden = !rows.hidden;
  }
  /** @param {LinkID} link @param {boolean} down */
  async function change(link, down) {
    const { warning } = await setTakenDown(link, down);
    await load();
    form.reset();
    form.elements.code.focus();
    return warning ?? `${link.code} is ${down ? "taken down" : "back"}.`;
  }
  /** @param {LinkID} link */
  function row(link) {
    const item = clone("taken-down", { code: link.domain ? `${link.domain}/${link.code}` : link.code });
    slot(item, "code").href = detailHash(link);
    item.querySelector("button").addEventListener("click", () => report(form.querySelector(".notice"), () => change(link, false)));
    return item;
  }

  onSubmit(form, ({ code }) => change(linkOf(code, new URL(baseURL + "/")), true));
  await load();
  return view;
}

/**
 * A short link keeps its host, so that the server refuses one that is not ours, and no other domain's link is taken for it.
 * @param {string} typed a code, or a short link as it was reported
 * @param {URL} base
 * @returns {LinkID}
 */
function linkOf(typed, base) {
  const text = typed.trim().replace(/^[<("']+/, "").split(/[?#&]/)[0].replace(/(?:(?![-_])[\p{P}\s>+])+$/u, "");
  if (!/^(https?:\/\/|[^/]*[.:][^/]*\/)/i.test(text)) return { code: text };
  const url = new URL(text.includes("://") ? text : "https://" + text);
  const start = url.hostname === base.hostname && url.pathname.startsWith(base.pathname) ? base.pathname.length : 1;
  return { domain: url.hostname, code: decodeURIComponent(url.pathname.slice(start)) };
}
