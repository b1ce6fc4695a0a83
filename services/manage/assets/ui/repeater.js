// A part of a form that the user can have several of, and can reorder.
import { fill, h } from "./dom.js";
import { announceChange } from "./form.js";
import { icon } from "./icons.js";

/**
 * @template T
 * @param {object} parts
 * @param {string} parts.noun such as "rule"
 * @param {T[]} parts.values
 * @param {T} parts.blank
 * @param {number} parts.most
 * @param {boolean} [parts.ordered]
 * @param {(value: T, index: number) => {fields: import("./dom.js").Content, read: () => T}} parts.edit
 * @returns {{element: HTMLElement, read: () => T[]}}
 */
export function repeater({ noun, values, blank, most, ordered, edit }) {
  const list = h("div.stack");
  const add = h("button.small.add", { type: "button", onclick: () => change((all) => all.push(blank) - 1) }, icon("add"), `Add a ${noun}`);
  /** @type {ReturnType<typeof edit>[]} */
  let editors = [];
  const read = () => editors.map((editor) => editor.read());

  /** All are drawn anew at each change, since a control's name has its place in it. @param {T[]} all */
  function draw(all) {
    editors = all.map(edit);
    fill(list, editors.map(({ fields }, index) => h("fieldset.repeated.stack", h("legend", `${noun} ${index + 1}`), tools(index, all.length), fields)));
    add.hidden = all.length >= most;
  }
  /** @param {(all: T[]) => number} alter returns the place that gets the focus */
  function change(alter) {
    const all = read();
    const place = alter(all);
    draw(all);
    (list.children[place]?.querySelector("input") ?? add).focus();
    announceChange(list);
  }
  /** @param {number} index @param {number} length */
  function tools(index, length) {
    /** @param {string} iconName @param {string} label @param {(all: T[]) => number} alter */
    const tool = (iconName, label, alter) => h("button.quiet.square", { type: "button", "aria-label": label, title: label, onclick: () => change(alter) }, icon(iconName));
    const moveTo = (/** @type {number} */ place) => (/** @type {T[]} */ all) => {
      all.splice(place, 0, ...all.splice(index, 1));
      return place;
    };
    const name = `${noun} ${index + 1}`;
    return h("div.tools",
      ordered && index > 0 && tool("up", `Move ${name} up`, moveTo(index - 1)),
      ordered && index < length - 1 && tool("down", `Move ${name} down`, moveTo(index + 1)),
      tool("remove", `Remove ${name}`, (all) => {
        all.splice(index, 1);
        return index;
      }));
  }

  draw(values);
  return { element: h("div.stack", list, add), read };
}
