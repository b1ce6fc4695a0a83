// The caller's tags, with their clicks.
import { address } from "../app/router.js";
import { h, pageHead } from "../ui/dom.js";
import * as format from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { emptyState, listOf } from "../ui/pagedlist.js";

export function tagsView() {
  const list = listOf("tags", {
    label: "Tags", keyOf: ({ tag }) => tag,
    row: (/** @type {{tag: string, clicks: number}} */ { tag, clicks }) => [
      h("span.avatar", icon("tags")),
      h("div.what.brief", h("a.name", { href: address("overview", { tag }) }, tag)),
      h("div.buttons",
        h("p.clicks", format.count(clicks, "click")),
        h("a.button.small", { href: address("links", { tag }), "aria-label": `Links: ${tag}` }, "Links")),
    ],
    empty: () => emptyState("tags", "No tags yet", "Give a link a tag, and the clicks of all the links with that tag add up here."),
  });
  return h("div", pageHead("Tags", "Each tag’s clicks of all time. Choose one for its statistics."), list.element);
}
