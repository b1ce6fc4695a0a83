// The statistics of a link, a tag or an owner, for a range that the user chooses.
import { fill, h } from "../ui/dom.js";
import { dayInput, field, select } from "../ui/fields.js";
import { filterForm } from "../ui/filters.js";
import * as format from "../ui/format.js";
import { failure } from "../ui/messages.js";
import { chart } from "./chart.js";
import { dayPoints, hourPoints, mostDays, queryOf, ranges, usualRange } from "./range.js";
import { rankings } from "./rankings.js";

/** @typedef {import("../app/types.js").Stats} Stats */
/** @typedef {import("./range.js").Point} Point */

/**
 * @param {import("../app/router.js").Route} route
 * @param {(query: import("../app/api.js").Query, values: Record<string, string>) => Promise<Stats>} load
 * @param {import("../ui/dom.js").Content} [moreFields] whose values load gets too
 */
export function statsPanel(route, load, moreFields) {
  const { params } = route;
  const range = select("range", ranges, ranges.some(([name]) => name === params.range) ? params.range : usualRange);
  const days = [field("First day", dayInput("from", params.from)), field("Last day", dayInput("to", params.to))];
  const offerDays = () => days.forEach((day) => (day.hidden = day.querySelector("input").disabled = range.value !== "custom"));
  range.addEventListener("input", offerDays);
  offerDays();
  const figures = h("div.stats");
  const status = h("p.unseen", { role: "status" });
  let latestTurn = 0;

  /** @param {Record<string, string>} values */
  async function show(values) {
    const turn = ++latestTurn;
    const query = queryOf({ range: values.range, from: values.from, to: values.to });
    if (figures.contains(document.activeElement)) range.focus();
    figures.ariaBusy = "true";
    if (!figures.querySelector(".chart")) fill(figures, h("p.loading", "Loading…"));
    let content, summary = "";
    try {
      const stats = await load(query, values);
      content = values.range === "24h" ? report(stats, hourPoints(query.from, stats), "hour") : report(stats, dayPoints(query, stats), "day");
      summary = `${format.count(stats.clicks, "click")} in this range.`;
    } catch (error) {
      content = failure(error, () => show(values));
    }
    if (turn !== latestTurn) return;
    figures.ariaBusy = null;
    fill(figures, content);
    status.textContent = summary;
  }

  const zone = h("p.label.zone", `Times are in ${format.zoneName}`);
  return h("div", filterForm(route, "Choose the statistics", h("div.toolbar", moreFields, field("Range", range), days, zone), show), figures, status);
}

/** @param {Stats} stats @param {Point[]} points @param {"day" | "hour"} unit */
function report(stats, points, unit) {
  const charted = points.reduce((sum, { clicks }) => sum + clicks, 0);
  const busiest = points.reduce((best, point) => (point.clicks > best.clicks ? point : best));
  const average = charted / points.length;
  const total = (/** @type {string} */ name, /** @type {string} */ value, note = "") => h("div", h("dt", name), h("dd", value, note && h("small", note)));
  return [
    h("section.card.over-time", { "aria-label": "Clicks over time" },
      h("dl.totals",
        total("Clicks", format.number(stats.clicks)),
        total(unit === "day" ? "Daily average" : "Hourly average", average.toLocaleString(undefined, { maximumFractionDigits: average < 10 ? 1 : 0 })),
        total(`Busiest ${unit}`, format.number(busiest.clicks), busiest.clicks > 0 ? busiest.short : ""),
        total("Bots", format.number(stats.bot_clicks))),
      chart(points, unit)),
    rankings(stats),
    caveats(stats, points).map((text) => h("p.label", text)),
  ];
}

/** Says why figures don't add up, where they don't. @param {Stats} stats @param {Point[]} points */
function caveats({ clicks, imported_clicks, ranked, rounded_before, kept_from }, points) {
  return [
    ranked.clicks !== clicks && `Rankings are kept by whole days in UTC, so these cover a little more than the range: ${format.count(ranked.clicks, "click")}.`,
    imported_clicks > 0 && `The chart leaves out ${format.count(imported_clicks, "imported click")} with no date.`,
    points.length === mostDays && `The chart shows the last ${mostDays} days of the range.`,
    rounded_before && `Clicks before ${format.date(rounded_before)} are known only roughly, so some may show on the day before or after.`,
    kept_from && `The days of clicks before ${format.date(kept_from)} are no longer kept.`,
  ].filter(Boolean);
}
