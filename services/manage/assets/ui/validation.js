// Checks a form's controls, and shows a refusal under the one that it is about.
import { h, newID } from "./dom.js";
import { Refusal } from "./refusal.js";

/** @param {HTMLFormElement} form @returns {Record<string, string>} @throws {Refusal} about the first control that is not valid */
export function checkedValues(form) {
  for (const control of form.querySelectorAll("input")) {
    const fault = faultOf(control);
    if (fault) throw new Refusal(fault, { field: control.name });
  }
  return /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
}

/** @param {HTMLInputElement} control */
function faultOf({ type, value, defaultValue, required, validity, disabled, min, max }) {
  if (required && !value.trim()) return "Fill this in.";
  // The API takes more than the controls do, and a value that came from it may stay.
  if (disabled || validity.valid || (!validity.badInput && value === defaultValue)) return "";
  if (type === "number") return `Give a whole number from ${min} to ${Number(max).toLocaleString()}, or leave this empty.`;
  if (validity.badInput) return `Give a whole ${type === "date" ? "date" : "date and time"}, or leave this empty.`;
  return `Give a date in the years ${parseInt(min)} to ${parseInt(max)}.`;
}

/** @param {HTMLFormElement} form @param {Refusal} refusal @returns {HTMLElement | null} the control, if the form has it */
export function markField(form, { field, message }) {
  const control = /** @type {HTMLElement} */ (field && form.querySelector(`[name="${CSS.escape(field)}"]`));
  if (!control) return null;
  const error = h("p.field-error", { id: newID(), role: "alert" }, message);
  const holder = control.closest(".field");
  holder.insertBefore(error, holder.querySelector(".hint"));
  control.ariaInvalid = "true";
  control.setAttribute("aria-errormessage", error.id);
  control.closest("details")?.setAttribute("open", "");
  return control;
}

/** @param {HTMLFormElement} form */
export function clearMarks(form) {
  for (const error of form.querySelectorAll(".field-error")) error.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}
