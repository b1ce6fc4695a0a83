// Tabs within a view. A panel is built when it is first shown and then kept, with whatever was typed into it.
import { fill, h, newID } from "./dom.js";

/**
 * @param {import("../app/router.js").Route} route whose parameter tab names the one that is shown
 * @param {{name: string, label: string, build: () => HTMLElement}[]} parts
 */
export function tabs(route, parts) {
  const panels = parts.map(() => h("div", { role: "tabpanel", id: newID() }));
  const buttons = parts.map(({ name, label }, index) =>
    h("button", { role: "tab", id: `tab-${name}`, "aria-controls": panels[index].id, onclick: () => choose(index) }, label));
  let current = Math.max(0, parts.findIndex(({ name }) => name === route.params.tab));

  function show() {
    parts.forEach(({ build }, index) => {
      const isCurrent = index === current;
      Object.assign(buttons[index], { ariaSelected: String(isCurrent), tabIndex: isCurrent ? 0 : -1 });
      panels[index].hidden = !isCurrent;
      panels[index].setAttribute("aria-labelledby", buttons[index].id);
      if (isCurrent && !panels[index].hasChildNodes()) fill(panels[index], build());
    });
  }
  /** @param {number} index */
  function choose(index) {
    current = (index + parts.length) % parts.length;
    route.update({ tab: current > 0 ? parts[current].name : "" });
    show();
    buttons[current].focus();
  }
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const index = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: parts.length - 1 }[event.key];
    if (index === undefined || event.altKey) return;
    event.preventDefault();
    choose(index);
  }

  show();
  return {
    element: h("div", h("div.tabs", { role: "tablist", onkeydown }, buttons), panels),
    /** Has a panel built anew. @param {string} name */
    refresh(name) {
      fill(panels[parts.findIndex((part) => part.name === name)]);
      show();
    },
  };
}
