// The field for a link's tags. Enter or a comma ends a tag.
import { fill, h, newID } from "../ui/dom.js";
import { addOptions, exactInput, field } from "../ui/fields.js";
import { announceChange } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { suggestTags } from "./choices.js";

/** @param {string[]} initial @returns {{element: HTMLElement, read: () => string[]}} */
export function tagsField(initial) {
  let tags = initial;
  const suggestions = h("datalist", { id: newID() });
  suggestTags().then((names) => addOptions(suggestions, names));
  const chips = h("span.chips");
  const entry = exactInput("tags", { list: suggestions.id, onkeydown });

  /** What is typed and not yet ended counts too. */
  function read() {
    const all = [...tags, ...entry.value.split(",").map((tag) => tag.trim()).filter(Boolean)];
    return all.filter((tag, index) => all.findIndex((other) => other.toLowerCase() === tag.toLowerCase()) === index);
  }
  function draw() {
    fill(chips, tags.map((tag) => h("span.tag", tag, h("button", { type: "button", "aria-label": `Remove the tag ${tag}`, onclick: () => remove(tag) }, icon("remove")))));
  }
  /** @param {string} tag */
  function remove(tag) {
    tags = tags.filter((other) => other !== tag);
    draw();
    entry.focus();
    announceChange(entry);
  }
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.isComposing) return;
    if (event.key === "Backspace" && !entry.value && !event.repeat && tags.length > 0) remove(tags.at(-1));
    if (event.key === "," || (event.key === "Enter" && entry.value)) {
      event.preventDefault();
      tags = read();
      entry.value = "";
      draw();
    }
  }

  draw();
  return { element: field("Tags", h("div.tags-input", chips, entry, suggestions), "Press Enter or type a comma after each."), read };
}
