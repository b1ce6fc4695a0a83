// The blocks in force, and the dialogs that add and lift one.
import { allow, api } from "../app/api.js";
import { address, forgetViews } from "../app/router.js";
import { ask } from "../ui/dialog.js";
import { badge, facts, h, pageHead, rowButton, smallPrint } from "../ui/dom.js";
import { field, urlInput } from "../ui/fields.js";
import * as format from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { done, toast } from "../ui/messages.js";
import { emptyState, listOf } from "../ui/pagedlist.js";

/** @typedef {{pattern: string, key?: string, created_at?: string, warning?: string}} Block */

/** @param {string} url @returns {string | undefined} the host of a web address */
export const hostOf = (url) => url.match(/^https?:\/\/(\[[^\]]*\]|[^/:]+)/)?.[1];

export function blocksView() {
  const list = listOf("blocks", {
    label: "Blocks", keyOf: ({ pattern }) => pattern,
    row(/** @type {Block} */ block) {
      const { kind, filter } = meaningOf(block.pattern);
      return [
        h("span.avatar", icon("blocks")),
        h("div.what",
          h("div.line", h("span.name", block.pattern), badge(kind)),
          smallPrint(block.created_at && format.time(block.created_at), block.key && `by ${block.key}`)),
        h("div.buttons",
          h("a.button.small", { href: address("all", filter), "aria-label": `Links: ${block.pattern}` }, "Links"),
          rowButton("Lift", block.pattern, () => askToLift(block, () => list.drop(block)))),
      ];
    },
    empty: () => emptyState("blocks", "No blocks", "The hosts in the server’s blocklist file are not listed here."),
  });
  const add = h("button.primary", { onclick: () => askToBlock("", list.put) }, icon("add"), "Add a block");
  return h("div", pageHead("Blocks", "No link leads to what is blocked, and none can be made.", add), list.element);
}

/** @param {string} pattern @returns {{kind: string, filter: Record<string, string>}} with the filter that finds its links */
function meaningOf(pattern) {
  if (pattern.startsWith("owner:")) return { kind: "Owner", filter: { owner: pattern.slice("owner:".length) } };
  return pattern.includes("/") ? { kind: "Start of a URL", filter: { q: pattern } } : { kind: "Host", filter: { host: pattern } };
}

/** @param {string} suggested @param {(block: Block) => void} onDone */
export const askToBlock = (suggested, onDone) => ask({
  title: "Add a block", submit: "Block", danger: true,
  fields: [
    field("What to block", urlInput("pattern", { value: suggested, required: true }), "It applies to every owner’s links. A pattern is kept for ever, so leave personal data out."),
    facts([["bad.example", "That host and its subdomains"], ["files.example/bad/", "Every URL that starts like this"], ["owner:team", "Every link of that owner"]]),
  ],
  run: ({ pattern }) => api("PUT", "/blocks", { query: { pattern: pattern.trim() } }),
  after(/** @type {Block} */ block) {
    forgetViews(); // a list that is kept for Back would show the blocked links as live
    onDone(block);
    toast(done(`${block.pattern} is blocked.`, block.warning));
  },
});

/** @param {Block} block @param {() => void} onDone */
const askToLift = ({ pattern }, onDone) => ask({
  title: "Lift this block?", submit: "Lift",
  fields: h("p.about", `The links that ${pattern} covers work again, and new ones can be made.`),
  run: () => api("DELETE", "/blocks", { query: { pattern } }).catch(allow(404)), // an earlier try may have lifted it
  after(answer) {
    forgetViews();
    onDone();
    toast(done(`The block of ${pattern} is lifted.`, answer?.warning));
  },
});
