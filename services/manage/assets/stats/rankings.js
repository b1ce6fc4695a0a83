// Where clicks came from. The rows of each ranking always add up to all its clicks.
import { fill, h } from "../ui/dom.js";
import * as format from "../ui/format.js";

/** @typedef {import("../app/types.js").Rank & {isNameless?: boolean}} Row */

const shownAtFirst = 6;
const regions = new Intl.DisplayNames(undefined, { type: "region" });
/** A proxy may give any text as a country. @param {string} code */
const countryName = (code) => (/^[A-Z]{2}$/.test(code) ? regions.of(code) : code);

/** @type {[import("../app/types.js").Trait, string][]} */
const traits = [["referrers", "Referrers"], ["countries", "Countries"], ["devices", "Devices"], ["browsers", "Browsers"], ["systems", "Systems"]];

/** @param {import("../app/types.js").Stats} stats */
export const rankings = (stats) => h("div.rankings", traits.map(([trait, title]) => {
  const named = stats[trait].map(({ name, clicks }) => ({ name: trait === "countries" ? countryName(name) : name, clicks }));
  return ranking(title, named, stats.ranked[trait], stats.ranked.clicks);
}));

/** @param {string} title @param {Row[]} named @param {import("../app/types.js").Remainder} remainder @param {number} total */
function ranking(title, named, { direct = 0, unknown, other }, total) {
  const list = h("ol");
  let isOpen = false;
  const toggle = named.length > shownAtFirst && h("button.quiet.small", { onclick: () => draw(!isOpen) });

  /** @param {boolean} open */
  function draw(open) {
    isOpen = open;
    const shown = open ? named : named.slice(0, shownAtFirst);
    const rest = named.slice(shown.length).reduce((sum, { clicks }) => sum + clicks, other);
    const rows = [
      ...[...shown, { name: "Direct", clicks: direct, isNameless: true }].sort((a, b) => b.clicks - a.clicks),
      { name: "The rest", clicks: rest, isNameless: true }, { name: "Unknown", clicks: unknown, isNameless: true },
    ];
    fill(list, rows.filter(({ clicks }) => clicks > 0).map((row) => rankRow(row, total)));
    if (toggle) toggle.textContent = open ? "Show fewer" : `Show all ${named.length}`;
  }
  draw(false);
  return h("section.card.ranking", { "aria-label": title }, h("div.line", h("h2", title), toggle), list, total === 0 && h("p.label", "No clicks in this range."));
}

const percent = new Intl.NumberFormat(undefined, { style: "percent" });

/** @param {Row} row @param {number} total */
function rankRow({ name, clicks, isNameless }, total) {
  const row = h("li", { "data-nameless": isNameless }, h("span.cut", { title: name }, name), h("b", format.number(clicks)), h("span.label", percent.format(clicks / total)));
  row.style.setProperty("--share", `${(100 * clicks) / total}%`);
  return row;
}
