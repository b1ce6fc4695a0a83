// Calls the API with the key of this tab.

const keyName = "shortline-key";

/** The path under which the server's routes are. */
export const root = document.documentElement.dataset.root;

export const hasKey = () => sessionStorage.getItem(keyName) !== null;
/** @param {string} key */
export const keepKey = (key) => sessionStorage.setItem(keyName, key);
export const forgetKey = () => sessionStorage.removeItem(keyName);

/**
 * Throws an Error whose message is for the user, and whose status is the HTTP status if there was one.
 * @param {string} method
 * @param {string} path under /api/v1
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function api(method, path, body) {
  let response;
  try {
    response = await fetch(root + "/api/v1" + path, {
      method,
      // Strict handling refuses a mistyped URL, where a program would only be warned of it.
      headers: { Accept: "application/json", Prefer: "handling=strict", Authorization: "Bearer " + sessionStorage.getItem(keyName) },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(20_000),
    });
  } catch {
    throw new Error("The server did not answer. Check your connection, and try again.");
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw Object.assign(new Error(answer.detail ?? `The server answered ${response.status}.`), { status: response.status });
  }
  return answer;
}

/** @typedef {{domain?: string, code: string}} LinkID */

/** The part of a route that names a link. @param {LinkID} link @param {string} [suffix] */
export const named = ({ domain, code }, suffix = "") => `/${encodeURIComponent(code)}${suffix}?domain=${encodeURIComponent(domain ?? "")}`;

/** @param {LinkID} link @param {string} [suffix] */
export const linkPath = (link, suffix) => "/links" + named(link, suffix);

/** Where this page shows a link. @param {LinkID} link */
export const detailHash = ({ domain, code }) => "#/links/" + encodeURIComponent(code) + (domain ? "/" + domain : "");

/** @param {LinkID} link @param {boolean} down */
export const setTakenDown = (link, down) => api(down ? "PUT" : "DELETE", "/takedowns" + named(link));
