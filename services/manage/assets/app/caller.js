// Says who is signed in, and what that key may do. The server decides; the page only leaves out what it would refuse.

/** @type {import("./types.js").Caller | undefined} */
export let caller;

/** @param {typeof caller} signedIn */
export function setCaller(signedIn) {
  caller = signedIn;
}

export const can = {
  ownLinks: () => caller.role !== "moderator",
  write: () => caller.role === "user" || caller.role === "admin",
  moderate: () => caller.role === "moderator" || caller.role === "admin",
  administer: () => caller.role === "admin",
  /** Totals and tags cover all domains, so a key that is limited to some has none. */
  seeTotals: () => can.ownLinks() && !caller.domains,
};
