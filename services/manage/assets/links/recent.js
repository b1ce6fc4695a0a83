// Remembers the links that this tab has changed. The server's lists may lag, and a list that is kept for Back knows
// nothing of later changes, so both are mended from here.
import { allow } from "../app/api.js";
import { getLink, keyOf } from "./identity.js";

/** @typedef {import("../app/types.js").Link} Link */
/** @typedef {{link: Link, isNew: boolean, serial: number, listed?: boolean}} Change listed is set once a list has shown it */

const remembered = 50;
/** @type {Map<string, Change>} the oldest first */
const changes = new Map();
let serial = 0;

export const forgetChanges = () => changes.clear();
export const lastSerial = () => serial;
/** @param {number} seen an earlier lastSerial() */
export const changesAfter = (seen) => [...changes.values()].filter((change) => change.serial > seen);

/** @param {Link} link as it now is @param {boolean} [isNew] */
export function noteChange(link, isNew = changes.get(keyOf(link))?.isNew ?? false) {
  changes.delete(keyOf(link));
  changes.set(keyOf(link), { link, isNew, serial: ++serial });
  if (changes.size > remembered) changes.delete(changes.keys().next().value);
}

/** @param {Link} link */
const gist = ({ clicks, bot_clicks, visits, warning, ...rest }) => JSON.stringify(Object.entries(rest).sort());
/** @param {Link} link */
const madeAt = (link) => Date.parse(link.created_at);

/**
 * Reads anew each link of a page that is not as this tab left it. Only that tells a lag from somebody's later change.
 * @param {Link[]} page
 * @returns {Promise<Link[]>}
 */
export function caughtUp(page) {
  return Promise.all(page.map(async (link) => {
    const change = changes.get(keyOf(link));
    if (!change || change.listed) return link;
    change.listed = gist(link) === gist(change.link);
    return change.listed ? link : readAnew(link);
  }));
}

/**
 * Adds the new links that the first page of the caller's list should have, and lacks.
 * @param {Link[]} page
 * @param {boolean} isWhole
 * @returns {Promise<Link[]>}
 */
export async function withNewLinks(page, isWhole) {
  const listed = new Set(page.map(keyOf));
  const oldest = isWhole || page.length === 0 ? 0 : madeAt(page.at(-1));
  const missing = [...changes.values()].filter(({ link, isNew }) => isNew && !link.deleted && !listed.has(keyOf(link)) && madeAt(link) >= oldest);
  const added = await Promise.all(missing.map(({ link }) => readAnew(link)));
  return [...added, ...page].sort((a, b) => madeAt(b) - madeAt(a));
}

/** @param {Link} link */
const readAnew = async (link) => (await getLink(link).catch(allow(404, 410))) ?? erased(link);

/** What is left of a link after its erasure. @param {Link} link @returns {Link} */
export const erased = (link) => ({
  ...link, url: "", title: "", tags: [], external_id: undefined, takedown_reason: undefined, clicks: 0, erased: true, deleted: link.kind === "named",
});
