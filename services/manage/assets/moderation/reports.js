// The queue of visitors' reports.
import { keyOf, linkAPI, nameLink, nameOf } from "../links/identity.js";
import { ownerOf } from "../links/row.js";
import { stateBadges } from "../links/state.js";
import { ask } from "../ui/dialog.js";
import { badge, h, pageHead, rowButton, smallPrint } from "../ui/dom.js";
import * as format from "../ui/format.js";
import { done, toast } from "../ui/messages.js";
import { emptyState, listOf } from "../ui/pagedlist.js";
import { askToBlock, hostOf } from "./blocks.js";
import { askToTakeDown } from "./decisions.js";

/**
 * @typedef {import("../app/types.js").LinkID & {
 *   count: number, first_at: string, reasons: {reason: string}[], link: ?import("../app/types.js").Link,
 * }} Case link is null until it is stored
 */

export function reportsView() {
  const list = listOf("reports", {
    label: "Reported links", keyOf, row,
    empty: () => emptyState("reports", "No reports", "Visitors report a link from its preview page. None is waiting."),
  });

  /** @param {Case} reported */
  function row(reported) {
    const { link, count, first_at, reasons } = reported;
    const name = nameOf(reported);
    const host = link && !link.blocked && hostOf(link.url);
    return [
      h("div.what",
        h("div.line", nameLink(reported), badge(format.count(count, "report"), "warn"), link && stateBadges(link)),
        link && h("p.label.cut", link.url),
        reasons.map(({ reason }) => reason && h("p.quote", reason)),
        smallPrint(`First reported ${format.time(first_at)}`, link && `Made ${format.date(link.created_at)}, ${ownerOf(link)}`)),
      h("div.buttons",
        rowButton("Dismiss", name, () => askToDismiss(reported, () => list.drop(reported))),
        host && rowButton("Block", host, () => askToBlock(host, list.reload)),
        link && rowButton("Take down", name, () => askToTakeDown(link, () => list.drop(reported)))),
    ];
  }
  return h("div", pageHead("Reports", "Links that visitors have reported, from the one that has waited longest."), list.element);
}

/** @param {Case} reported @param {() => void} onDone */
const askToDismiss = (reported, onDone) => ask({
  title: "Dismiss these reports?", submit: "Dismiss",
  fields: h("p.about", `${nameOf(reported)} leaves the queue and stays as it is. What the visitors wrote is not kept.`),
  run: () => linkAPI("DELETE", "/reports/*", reported),
  after() {
    onDone();
    toast(done(`The reports about ${nameOf(reported)} are dismissed.`));
  },
});
