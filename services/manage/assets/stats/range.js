// The ranges that statistics can be asked for, and the points of their charts, in the viewer's zone.
import { dayOf, startOf, zone } from "../ui/format.js";

/** @typedef {{range: string, from?: string, to?: string}} Choice from and to are days, and count only for "custom" */
/** @typedef {{name: string, short: string, clicks: number}} Point */

/** @type {[string, string][]} */
export const ranges = [
  ["24h", "Last 24 hours"], ["7d", "Last 7 days"], ["30d", "Last 30 days"], ["90d", "Last 90 days"], ["365d", "Last 12 months"],
  ["all", "All time"], ["custom", "Other days"],
];
export const usualRange = "30d";
/** The server lists no more days than this. */
export const mostDays = 400;

const hour = 3_600_000;
const names = (/** @type {Intl.DateTimeFormatOptions} */ options) => new Intl.DateTimeFormat(undefined, options).format;
const dayName = names({ weekday: "short", year: "numeric", month: "short", day: "numeric" });
const shortDayName = names({ month: "short", day: "numeric" });
const hourName = names({ weekday: "short", hour: "numeric", minute: "2-digit" });
const shortHourName = names({ hour: "numeric" });

/** @param {Choice} choice @returns {{tz: string, from?: string, to?: string}} */
export function queryOf({ range, from, to }) {
  const now = new Date();
  if (range === "24h") {
    const thisHour = now.getTime() - (now.getMinutes() * 60 + now.getSeconds()) * 1000 - now.getMilliseconds();
    return { tz: zone, from: new Date(thisHour - 23 * hour).toISOString() };
  }
  if (range === "all") return { tz: zone };
  if (range === "custom") return { tz: zone, from, to };
  return { tz: zone, from: dayOf(startOf(dayOf(now), 1 - parseInt(range))), to: dayOf(now) };
}

/** @param {string} from the start of the first hour @param {import("../app/types.js").Stats} stats @returns {Point[]} */
export function hourPoints(from, stats) {
  const first = Date.parse(from);
  const points = Array.from({ length: 24 }, (_, i) => ({ name: hourName(first + i * hour), short: shortHourName(first + i * hour), clicks: 0 }));
  for (const { start, clicks } of stats.hours) {
    const point = points[Math.round((Date.parse(start) - first) / hour)];
    if (point) point.clicks += clicks;
  }
  return points;
}

/**
 * @param {{from?: string, to?: string}} query with no first day, the chart starts at the first click, or 30 days before its end
 * @param {import("../app/types.js").Stats} stats
 * @returns {Point[]} the range's last mostDays days at most
 */
export function dayPoints({ from, to }, stats) {
  const today = dayOf(new Date());
  const last = to || (from > today ? from : today);
  const first = from || [stats.days[0]?.date ?? last, dayOf(startOf(last, -29))].sort()[0];
  const clicksOn = new Map(stats.days.map(({ date, clicks }) => [date, clicks]));
  const points = [];
  for (let day = startOf(last); dayOf(day) >= first && points.length < mostDays; day = startOf(last, -points.length)) {
    const isToday = dayOf(day) === today;
    points.push({ name: isToday ? `Today, ${shortDayName(day)}` : dayName(day), short: isToday ? "Today" : shortDayName(day), clicks: clicksOn.get(dayOf(day)) ?? 0 });
  }
  return points.reverse();
}
