// The lists of links: the caller's own, and every owner's.
import { api } from "../app/api.js";
import { can } from "../app/caller.js";
import { address } from "../app/router.js";
import { fill, h, pageHead } from "../ui/dom.js";
import { startOf } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { emptyState, pagedList } from "../ui/pagedlist.js";
import { loadDomains } from "./choices.js";
import { keyOf } from "./identity.js";
import { caughtUp, changesAfter, lastSerial, withNewLinks } from "./recent.js";
import { linkRow } from "./row.js";
import { searchForm } from "./search.js";

/** @typedef {import("../app/router.js").Route} Route */
/** @typedef {import("../app/types.js").Link} Link */

export const newLinkButton = () => can.write() && h("a.button.primary", { href: address("new") }, icon("add"), "New link");

/** @param {Route} route */
export const ownLinksView = (route) => listView(route, "links", pageHead("Links", "", newLinkButton()));

/** @param {Route} route */
export function allLinksView(route) {
  const about = "Every owner’s links, with hash links and deleted ones, in no particular order. One owner’s come newest first.";
  const totals = h("div");
  const offerTotals = (/** @type {Record<string, string>} */ { owner }) => fill(totals, owner && h("a.button", { href: address("owner", { owner }) }, icon("overview"), "This owner’s clicks"));
  return listView(route, "all", pageHead("All links", about, totals), offerTotals);
}

/**
 * @param {Route} route
 * @param {"links" | "all"} section
 * @param {HTMLElement} head
 * @param {(filter: Record<string, string>) => void} [onFilter]
 * @returns {import("../app/router.js").View}
 */
function listView(route, section, head, onFilter) {
  // Without the domains the list still works. It only lacks their filter, and can't mark those that were removed.
  const domains = loadDomains().catch(() => []);
  /** @type {Record<string, string>} */
  let filter = {};
  let seen = lastSerial();
  const isFiltered = () => Object.values(filter).some(Boolean);
  const showsNew = () => section === "links" && !isFiltered();
  const belongs = (/** @type {Link} */ link) => !link.deleted || (section === "all" && !filter.owner);

  /** @param {string} cursor */
  async function load(cursor) {
    const { from, to, owner, ...rest } = filter;
    const query = {
      ...rest, cursor, owner: section === "all" && (owner || "*"),
      since: from && startOf(from).toISOString(), until: to && startOf(to, 1).toISOString(),
    };
    const [page] = await Promise.all([api("GET", "/links", { query }), domains]);
    let links = await caughtUp(page.links);
    if (!cursor && showsNew()) links = await withNewLinks(links, !page.next_cursor);
    return { ...page, items: links.filter(belongs) };
  }
  const list = pagedList({
    label: "Links", load, keyOf, row: (/** @type {Link} */ link) => linkRow(link, section),
    empty: () => (isFiltered()
      ? emptyState("search", "No link matches", "Try other words, or fewer filters.", h("a.button", { href: address(section) }, "Show all links"))
      : emptyState("links", "No links yet", "Each link shows up here with its clicks, a moment after it is made.", section === "links" && newLinkButton())),
  });
  const search = searchForm(route, section, domains, (values) => {
    filter = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.trim()]));
    onFilter?.(filter);
    list.reload();
  });

  function resume() {
    for (const { link, isNew } of changesAfter(seen)) {
      if (!belongs(link)) list.drop(link);
      else if (list.has(link) || (isNew && showsNew())) list.put(link);
    }
    seen = lastSerial();
  }
  return Object.assign(h("div", head, search, list.element), { resume });
}
