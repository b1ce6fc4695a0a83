// The domains and tags that forms offer.
import { api } from "../app/api.js";
import { caller, can } from "../app/caller.js";

/** @type {string[] | undefined} The added domains, if this view has read them. */
let added;

export function forgetDomains() {
  added = undefined;
}

/** @returns {Promise<string[]>} the domains that this key reaches, where the default one is "default" */
export async function loadDomains() {
  const { domains } = await api("GET", "/domains");
  added = domains.map((/** @type {{host: string}} */ { host }) => host).filter((/** @type {string} */ host) => host !== "default");
  return !caller.domains || caller.domains.includes("default") ? ["default", ...added] : added;
}

/** @param {string} [domain] */
export const isRemoved = (domain) => Boolean(domain && added && !added.includes(domain));

/** Tags are only suggested, so a failure gives none. @param {string} [owner] @returns {Promise<string[]>} the newest hundred */
export async function suggestTags(owner) {
  if (!owner && !can.seeTotals()) return [];
  const { tags } = await api("GET", "/tags", { query: { owner } }).catch(() => ({ tags: [] }));
  return tags.map((/** @type {{tag: string}} */ { tag }) => tag).sort(new Intl.Collator().compare);
}
