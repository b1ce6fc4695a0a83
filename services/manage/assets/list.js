// The caller's links, and the form that makes one.
import { api, detailHash } from "./api.js";
import { clone, onSubmit, report, slot } from "./dom.js";
import * as format from "./format.js";

export async function listView() {
  const view = clone("list");
  const [form, rows, empty, more] = ["form", ".rows", ".empty", ".more"].map((selector) => view.querySelector(selector));
  let cursor = "";

  /** @param {object[]} links @param {"append" | "prepend"} where */
  function add(links, where) {
    rows[where](...links.filter((link) => !rows.querySelector("#" + CSS.escape(idOf(link)))).map(row));
    rows.hidden = rows.children.length === 0;
    empty.hidden = !rows.hidden;
  }
  async function loadMore() {
    const page = await api("GET", "/links?cursor=" + encodeURIComponent(cursor));
    cursor = page.next_cursor;
    more.hidden = !cursor;
    add(page.links, "append");
  }

  more.addEventListener("click", () => report(form.querySelector(".notice"), loadMore));
  onSubmit(form, async ({ url, domain, alias, title, expires }) => {
    const link = await api("POST", "/links", { url, domain, alias: alias.trim(), title, expires_at: format.fromInput(expires) });
    add([link], "prepend");
    form.reset();
    return link.warning ?? `Created ${link.short_url}`;
  });
  await Promise.all([loadMore(), offerDomains(form.elements.domain)]);
  return view;
}

/** @param {HTMLSelectElement} choice */
async function offerDomains(choice) {
  const { domains } = await api("GET", "/domains");
  choice.append(...domains.filter(({ host }) => host !== "default").map(({ host }) => new Option(host)));
  choice.closest("label").hidden = choice.options.length === 1;
}

/** @param {object} link */
const idOf = (link) => "link-" + (link.domain ? link.domain + ":" : "") + link.code;

/** @param {object} link */
function row(link) {
  const view = clone("row", {
    short: format.withoutScheme(decodeURI(link.short_url)),
    about: [link.title, format.withoutScheme(link.url)].filter(Boolean).join(" · "),
    clicks: format.clicks(link.clicks ?? 0),
  });
  const id = idOf(link);
  Object.assign(slot(view, "short"), { id, href: link.short_url });
  format.showState(slot(view, "state"), link);
  view.querySelector("button").dataset.copy = id;
  Object.assign(view.querySelector(".details"), { href: detailHash(link), ariaLabel: "Details of " + link.code });
  return view;
}
