// Tells the user how something went.
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { asRefusal } from "./refusal.js";

/** @typedef {{text: string, tone: "good" | "warn" | "bad"}} Message */

/** Says that something is done. Any reservation turns that into a warning. @param {string} text @param {...(string | undefined)} reservations @returns {Message} */
export const done = (text, ...reservations) => ({ text: [text, ...reservations].filter(Boolean).join(" "), tone: reservations.some(Boolean) ? "warn" : "good" });

/** @param {Message} message */
export const notice = ({ text, tone }) => h("p.notice", { "data-tone": tone, role: tone === "bad" && "alert" }, text);

/** Stands in the place of what could not be loaded. @param {unknown} error @param {() => void} retry */
export function failure(error, retry) {
  const { message, status } = asRefusal(error);
  const isFinal = status >= 400 && status <= 410;
  return h("div.failure", notice({ text: message, tone: "bad" }), !isFinal && h("button", { type: "button", onclick: () => retry() }, "Try again"));
}

const toasts = document.getElementById("toast");

export const clearToast = () => fill(toasts);

/** Shows a message at the window's edge, wherever the view is scrolled to. Only good news fades by itself. @param {Message} message */
export function toast({ text, tone }) {
  const dismiss = tone !== "good" && h("button.quiet.square", { "aria-label": "Dismiss", onclick: clearToast }, icon("remove"));
  fill(toasts, h("div", { "data-tone": tone }, tone === "good" && icon("done"), h("p", text), dismiss));
}
