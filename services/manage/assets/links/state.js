// Whether a link works, and if not, why. Every list, page and message takes that from here.
import { badge } from "../ui/dom.js";
import * as format from "../ui/format.js";
import { isRemoved } from "./choices.js";

/** @typedef {import("../app/types.js").Link} Link */

/** @param {Link} link */
const afterItsEnd = (link) => (link.expired_url ? "visitors go to its fallback destination" : "it no longer leads to its destination");

/** @type {{name: string, holds: (link: Link) => unknown, why: (link: Link) => string}[]} The weightiest comes first. */
const endings = [
  { name: "Erased", holds: (link) => link.erased, why: () => "The link has been erased, and leads nowhere." },
  { name: "Deleted", holds: (link) => link.deleted && !link.erased, why: () => "The link has been deleted, and leads nowhere." },
  { name: "Taken down", holds: (link) => link.taken_down, why: () => "The link has been taken down, and leads nowhere." },
  { name: "Blocked", holds: (link) => link.blocked, why: () => "The link’s owner or one of its destinations is blocked, and nobody is sent there." },
  { name: "Domain removed", holds: (link) => isRemoved(link.domain), why: () => "The link’s domain has been removed, so it leads nowhere." },
  { name: "Expired", holds: (link) => format.isPast(link.expires_at), why: (link) => `The link has expired, so ${afterItsEnd(link)}.` },
  { name: "Used up", holds: (link) => link.max_visits && link.visits >= link.max_visits, why: (link) => `The link’s visits are used up, so ${afterItsEnd(link)}.` },
];

/** @param {Link} link @returns {string | undefined} a sentence, unless the link works or is yet to start */
export const whyEnded = (link) => endings.find(({ holds }) => holds(link))?.why(link);

/** @param {Link} link @returns {HTMLElement[]} none for a plain link that works */
export function stateBadges(link) {
  const ended = endings.filter(({ holds }) => holds(link));
  if (ended.length > 0) return ended.map(({ name }) => badge(name, "bad"));
  return [
    link.starts_at && !format.isPast(link.starts_at) && badge(`Starts ${format.date(link.starts_at)}`, "warn"),
    link.expires_at && badge(`Expires ${format.date(link.expires_at)}`),
    link.has_password && badge("Password"),
    link.max_visits && badge(`${format.number(link.visits ?? 0)} of ${format.count(link.max_visits, "visit")}`),
    link.rules.length > 0 && badge(format.count(link.rules.length, "rule")),
  ].filter(Boolean);
}
