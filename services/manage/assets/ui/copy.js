// A button that copies a text.
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { done, toast } from "./messages.js";

/** @param {string} text @param {string} what it is, for a screen reader @returns {HTMLButtonElement} */
export function copyButton(text, what) {
  const button = h("button.quiet.square.copy", { type: "button", "aria-label": `Copy ${what}`, title: "Copy" }, icon("copy"));
  button.addEventListener("click", async () => {
    if (!(await copy(text, button))) return toast({ text: "The browser did not allow copying. Select the text, and copy it yourself.", tone: "bad" });
    toast(done("Copied."));
    fill(button, icon("done"));
    setTimeout(() => fill(button, icon("copy")), 2000);
  });
  return button;
}

/** @param {string} text @param {HTMLElement} button */
async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page on plain HTTP has only the older way, which copies what is selected.
    const holder = h("textarea.unseen", text);
    button.after(holder);
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    button.focus();
    return copied;
  }
}
