// The clicks of all an owner's links, or of those with a tag.
import { api, segment } from "../app/api.js";
import { address } from "../app/router.js";
import { suggestTags } from "../links/choices.js";
import { newLinkButton } from "../links/list.js";
import { h, pageHead } from "../ui/dom.js";
import { addOptions, field, select } from "../ui/fields.js";
import { icon } from "../ui/icons.js";
import { statsPanel } from "./panel.js";

/** @param {import("../app/router.js").Route} route whose parameter owner, for those who moderate, names another owner */
export function overviewView(route) {
  const { owner, tag: chosen = "" } = route.params;
  const tags = select("tag", [["", "All links"]]);
  addOptions(tags, [chosen]);
  tags.value = chosen;
  suggestTags(owner).then((names) => addOptions(tags, names));
  const toLinks = h("a.button", icon("links"), "See the links");

  const panel = statsPanel(route, (query, { tag }) => {
    toLinks.href = address(owner ? "all" : "links", { owner, tag });
    return api("GET", tag ? `/tags/${segment(tag)}/stats` : "/stats", { query: { ...query, owner } });
  }, field("Tag", tags));
  return h("div", pageHead(owner ? `Clicks of ${owner}` : "Overview", "", h("div.buttons", toLinks, !owner && newLinkButton())), panel);
}
