// The dialogs that take a link down and put it back. Each shows the link first.
import { allow } from "../app/api.js";
import { getLink, linkAPI, nameOf } from "../links/identity.js";
import { noteChange } from "../links/recent.js";
import { linkCard } from "../links/row.js";
import { whyEnded } from "../links/state.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/fields.js";
import { done, toast } from "../ui/messages.js";

/** @typedef {import("../app/types.js").Link} Link */

/** @param {Link} link @param {(changed: Link) => void} onChange */
export const askToTakeDown = (link, onChange) => ask({
  title: "Take this link down?", submit: "Take down", danger: true,
  fields: [
    linkCard(link), h("p.about", "It stops working for everyone until it is put back. Its history is kept as evidence."),
    field("Reason", input("reason", { value: link.takedown_reason }), "Optional. The link’s owner can read it."),
  ],
  run: async ({ reason }) => ({ reason: reason.trim(), ...(await linkAPI("PUT", "/takedowns/*", link, { body: { reason } })) }),
  after({ reason, warning }) {
    const changed = { ...link, taken_down: true, takedown_reason: reason || link.takedown_reason };
    noteChange(changed);
    onChange(changed);
    toast(done(`${nameOf(link)} is taken down.`, warning));
  },
});

/**
 * @param {import("../app/types.js").LinkID & {url: ?string}} id with where it led
 * @param {(changed: Link | undefined) => void} onChange gets undefined for a link that has been erased
 */
export const askToPutBack = (id, onChange) => ask({
  title: "Put this link back?", submit: "Put back",
  fields: [h("div.link-card", h("span.name", nameOf(id)), id.url && h("p.target", id.url)), h("p.about", "Its takedown is lifted. If its owner has edited it meanwhile, it leads to its new destination.")],
  async run() {
    // What the message says depends on whatever else has happened to the link.
    const link = await getLink(id).catch(allow(410));
    const { warning } = await linkAPI("DELETE", "/takedowns/*", id);
    return { link: link && { ...link, taken_down: false, takedown_reason: undefined }, warning };
  },
  after({ link, warning }) {
    if (link) noteChange(link);
    onChange(link);
    const ended = link ? whyEnded(link) : "The link has been erased, and leads nowhere.";
    toast(done(ended ? `The takedown of ${nameOf(id)} is lifted.` : `${nameOf(id)} is back.`, ended, warning));
  },
});
