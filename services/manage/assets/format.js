// Says numbers, times and states as the user reads them.

/** @param {number} n */
export const number = (n) => n.toLocaleString();

/** @param {number} n */
export const clicks = (n) => `${number(n)} ${n === 1 ? "click" : "clicks"}`;

/** @param {string} time in RFC 3339 */
export const date = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

/** @param {string} at in RFC 3339 */
export const time = (at) => new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} url */
export const withoutScheme = (url) => url.replace(/^https?:\/\//, "");

/** @param {string} local the value of a datetime-local input @returns {string | null} */
export const fromInput = (local) => (local ? new Date(local).toISOString() : null);

/** @param {string | null} time in RFC 3339 */
export function toInput(time) {
  if (!time) return "";
  const t = new Date(time);
  return new Date(t - t.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** @typedef {{erased?: boolean, deleted: boolean, blocked?: boolean, taken_down: boolean, expires_at: string | null}} State */

/** Why a link leads nowhere, or "". @param {State} link */
function ending(link) {
  if (link.erased) return "Erased";
  if (link.taken_down) return "Taken down";
  if (link.deleted) return "Deleted";
  if (link.blocked) return "Blocked";
  return link.expires_at && new Date(link.expires_at) <= new Date() ? "Expired" : "";
}

/** @param {State} link */
export const isLive = (link) => !ending(link);

/** @param {HTMLElement} badge @param {State} link */
export function showState(badge, link) {
  badge.classList.toggle("off", !isLive(link));
  badge.textContent = ending(link) || (link.expires_at ? "Expires " + date(link.expires_at) : "");
}
