// A link's routing rules: their editor, and a rule in words.
import { choices, columns, exactInput, field, input, urlInput } from "../ui/fields.js";
import { Refusal } from "../ui/refusal.js";
import { repeater } from "../ui/repeater.js";

/** @typedef {import("../app/types.js").Rule} Rule */

const systems = { ios: "iOS", android: "Android", windows: "Windows", macos: "macOS", linux: "Linux" };
const devices = { phone: "Phone", tablet: "Tablet", desktop: "Desktop" };

/** @param {Rule} rule @returns {string} "" for a rule with no condition */
function conditionsOf({ os = [], device = [], language = [], country = [], percent }) {
  return [
    os.map((name) => systems[name] ?? name).join(" or "), device.join(" or "),
    language.length > 0 && `language ${language.join(" or ")}`, country.length > 0 && `country ${country.join(" or ")}`,
    percent && `${percent}% of visits`,
  ].filter(Boolean).join(", ");
}

/** @param {Rule} rule */
export const describeRule = (rule) => `${conditionsOf(rule)} → ${rule.url}`;

/** @param {Rule[]} rules @throws {Refusal} */
export function checkRules(rules) {
  const index = rules.findIndex((rule) => !conditionsOf(rule));
  if (index >= 0) throw new Refusal(`Rule ${index + 1} would take every visitor. Give it at least one condition.`, { field: `rules[${index}].os` });
}

/** @param {Rule[]} rules */
export const rulesEditor = (rules) => repeater({ noun: "rule", values: rules, blank: { url: "" }, most: 20, ordered: true, edit: ruleFields });

/** @param {Rule} rule @param {number} index */
function ruleFields(rule, index) {
  const name = (/** @type {string} */ part) => `rules[${index}].${part}`;
  const entries = (/** @type {HTMLInputElement} */ control) => control.value.split(/[\s,;]+/).filter(Boolean);
  const url = urlInput(name("url"), { value: rule.url, required: true });
  const os = choices("System", name("os"), Object.entries(systems), rule.os);
  const device = choices("Device", name("device"), Object.entries(devices), rule.device);
  const language = exactInput(name("language"), { value: rule.language?.join(", "), placeholder: "de, pt-BR" });
  const country = exactInput(name("country"), { value: rule.country?.join(", "), placeholder: "DE, AT" });
  const percent = input(name("percent"), { type: "number", min: 1, max: 100, value: rule.percent, placeholder: "100" });
  return {
    fields: [field("Destination", url), os.element, device.element, columns(field("Language", language), field("Country", country), field("Share, in percent", percent))],
    read: () => ({
      url: url.value, os: os.read(), device: device.read(), language: entries(language), country: entries(country),
      percent: percent.value ? Number(percent.value) : undefined,
    }),
  };
}
