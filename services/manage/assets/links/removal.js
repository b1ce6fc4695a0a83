// The dialogs that delete and erase a link.
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { done, toast } from "../ui/messages.js";
import { linkAPI, nameOf } from "./identity.js";
import { erased } from "./recent.js";
import { linkCard } from "./row.js";

/** @typedef {import("../app/types.js").Link} Link */

/** @param {Link} link @param {(changed: Link) => void} onChange */
export const askToDelete = (link, onChange) => ask({
  title: "Delete this link for good?", submit: "Delete", danger: true,
  fields: [linkCard(link), h("p.about", "It stops working for everyone, and its code can never be used again. Its history and statistics stay.")],
  run: () => linkAPI("DELETE", "/links/*", link),
  after({ warning }) {
    onChange({ ...link, deleted: true });
    toast(done(`${nameOf(link)} is deleted.`, warning));
  },
});

/** @param {Link} link @param {(changed: Link) => void} onChange */
export const askToErase = (link, onChange) => ask({
  title: "Erase this link’s data?", submit: "Erase", danger: true,
  fields: [linkCard(link), h("p.about", "Its destination, title, tags, history and statistics are removed now, and can’t be brought back. It never works again.")],
  run: () => linkAPI("DELETE", "/links/*", link, { query: { erase: true } }),
  after({ warning }) {
    onChange(erased(link));
    toast(done(`${nameOf(link)} is erased.`, warning));
  },
});
