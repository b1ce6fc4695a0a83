// The caller's links, and the form that makes one.
import { api } from "./api.js";
import { clone, onSubmit, report, slot } from "./dom.js";
import * as format from "./format.js";

export async function listView() {
  const view = clone("list");
  const [form, rows, empty, more] = ["form", ".rows", ".empty", ".more"].map((selector) => view.querySelector(selector));
  let cursor = "";

  /** @param {object[]} links @param {"append" | "prepend"} where */
  function add(links, where) {
    rows[where](...links.filter((link) => !rows.querySelector("#link-" + link.code)).map(row));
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
  onSubmit(form, async ({ url, alias, title, expires }) => {
    const link = await api("POST", "/links", { url, alias: alias.trim(), title, expires_at: format.fromInput(expires) });
    add([link], "prepend");
    form.reset();
    return link.warning ?? `Created ${link.short_url}`;
  });
  await loadMore();
  return view;
}

/** @param {object} link */
function row(link) {
  const view = clone("row", {
    short: format.withoutScheme(link.short_url),
    about: [link.title, format.withoutScheme(link.url)].filter(Boolean).join(" · "),
    clicks: format.clicks(link.clicks ?? 0),
  });
  const id = "link-" + link.code;
  Object.assign(slot(view, "short"), { id, href: link.short_url });
  format.showState(slot(view, "state"), link);
  view.querySelector("button").dataset.copy = id;
  Object.assign(view.querySelector(".details"), { href: "#/links/" + link.code, ariaLabel: "Details of " + link.code });
  return view;
}
