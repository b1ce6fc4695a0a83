// Draws a link's clicks.
import { clone, fill } from "./dom.js";
import * as format from "./format.js";

const shownDays = 30;
const shownNames = 6;
const dayName = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const countryName = new Intl.DisplayNames(undefined, { type: "region" });

/** @param {HTMLElement} section @param {object} stats */
export function showStats(section, stats) {
  const byDate = new Map(stats.days.map((day) => [day.date, day.clicks]));
  const days = Array.from({ length: shownDays }, (_, i) => {
    const day = new Date(Date.now() - (shownDays - 1 - i) * 86_400_000);
    return { name: dayName.format(day), clicks: byDate.get(day.toISOString().slice(0, 10)) ?? 0 };
  });
  const peak = Math.max(...days.map((day) => day.clicks));
  fill(section, {
    clicks: format.number(stats.clicks),
    recent: format.number(days.reduce((sum, day) => sum + day.clicks, 0)),
    bots: format.number(stats.bot_clicks),
    from: days[0].name,
    peak: peak ? `Busiest day: ${format.clicks(peak)}` : "No clicks in this time",
  });
  section.querySelector(".chart").append(...days.map((day) => bar(day, peak)));
  section.querySelector(".rankings").append(
    ranking("Referrers", stats.referrers),
    ranking("Browsers", stats.browsers),
    ranking("Devices", stats.devices),
    ranking("Countries", stats.countries.map(({ name, clicks }) => ({ name: countryName.of(name), clicks }))),
  );
}

/** @param {{name: string, clicks: number}} day @param {number} peak */
function bar(day, peak) {
  const item = document.createElement("li");
  item.title = item.ariaLabel = `${day.name}: ${format.clicks(day.clicks)}`;
  item.classList.toggle("none", day.clicks === 0);
  setShare(item, day.clicks, peak);
  return item;
}

/** @param {string} heading @param {{name: string, clicks: number}[]} ranks */
function ranking(heading, ranks) {
  const view = clone("ranking", { heading });
  view.querySelector("p").hidden = ranks.length > 0;
  for (const rank of ranks.slice(0, shownNames)) {
    const item = clone("rank", { name: rank.name, clicks: format.number(rank.clicks) });
    setShare(item.firstElementChild, rank.clicks, ranks[0].clicks);
    view.querySelector("ol").append(item);
  }
  return view;
}

/** @param {HTMLElement} element @param {number} part @param {number} whole */
const setShare = (element, part, whole) => element.style.setProperty("--share", `${(100 * part) / (whole || 1)}%`);
