// Calls the API with the key of this tab.

const keyName = "shortline-key";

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
    response = await fetch("/api/v1" + path, {
      method,
      headers: { Accept: "application/json", Authorization: "Bearer " + sessionStorage.getItem(keyName) },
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

/** @param {string} code */
export const linkPath = (code) => "/links/" + encodeURIComponent(code);

/** @param {string} code @param {boolean} down */
export const setTakenDown = (code, down) => api(down ? "PUT" : "DELETE", "/takedowns/" + encodeURIComponent(code));
