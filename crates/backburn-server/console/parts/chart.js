// A number that a policy keeps, step by step, against its threshold.

/** @import { Series } from "../lib/story.js" */
import { el, svg } from "../lib/dom.js";
import { number } from "../lib/format.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [320, 190, 14, 16, 14, 26];
const MOST_LABELS = 8;

/** @param {Series} series @param {number} lastStep @param {{step: number, verdict: string}[]} stops Where its policy objected. */
export function chart({ policy, name, threshold, points }, lastStep, stops) {
  const [first, last] = [points[0], points[points.length - 1]];
  const levels = points.flatMap((point) => [point.from, point.to]);
  const top = levels.reduce((a, b) => Math.max(a, b), threshold ?? 0) * 1.2 || 1;
  const floor = levels.reduce((a, b) => Math.min(a, b), 0);
  const x = (/** @type {number} */ step) => LEFT + (step / Math.max(lastStep, 1)) * (WIDTH - LEFT - RIGHT);
  const y = (/** @type {number} */ value) => TOP + ((top - value) / (top - floor)) * (HEIGHT - TOP - BOTTOM);
  const levelAt = (/** @type {number} */ step) => points.findLast((point) => point.step <= step)?.to ?? first.from;

  const rises = points.map(({ step, from, to }) => `L${x(step)} ${y(from)}V${y(to)}`);
  const line = `M${x(0)} ${y(first.from)}${rises.join("")}H${x(lastStep)}`;
  const stride = Math.ceil((lastStep + 1) / MOST_LABELS);
  const ticks = Array.from({ length: Math.floor(lastStep / stride) }, (_, index) => (index + 1) * stride);
  const labelled = points.length <= MOST_LABELS && stride <= 2 ? points : [last];
  const limit = threshold === undefined ? "" : `; the threshold is ${number(threshold)}`;
  const summary = `${name} went from ${number(first.from)} to ${number(last.to)} by step ${last.step}${limit}`;

  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" },
    svg("title", {}, summary),
    threshold !== undefined && [
      svg("rect", { class: "beyond", x: 0, y: 0, width: WIDTH, height: y(threshold), rx: 4 }),
      svg("path", { class: "threshold", d: `M0 ${y(threshold)}H${WIDTH}` }),
      svg("text", { class: "threshold-label", x: 6, y: y(threshold) - 6 }, `threshold ${number(threshold)}`),
    ],
    svg("path", { class: "area", d: `${line}V${y(0)}H${x(0)}Z` }),
    svg("path", { class: "axis", d: `M0 ${y(0)}H${WIDTH}` }),
    svg("path", { class: "level", d: line }),
    svg("text", { x: 0, y: HEIGHT - 8 }, "step"),
    ticks.map((step) => svg("text", { x: x(step), y: HEIGHT - 8, "text-anchor": "middle" }, step)),
    labelled.map(({ step, to }) => [
      svg("circle", { class: "point", cx: x(step), cy: y(to), r: 3.5 }),
      svg("text", { class: "figure", x: x(step) + 4, y: y(to) - 9, "text-anchor": "end" }, number(to)),
    ]),
    stops.map(({ step, verdict }) =>
      svg("circle", { class: `stop ${verdict}`, cx: x(step), cy: y(levelAt(step)), r: 6 }),
    ),
  );
  const isReached = threshold !== undefined && last.to >= threshold;
  const now = el("strong", { class: isReached && "reached" }, number(last.to));
  const caption = el(
    "figcaption",
    {},
    el("span", {}, el("b", {}, policy), " ", el("span", { class: "muted" }, name)),
    now,
  );
  return el("figure", { class: "card chart" }, caption, drawing);
}
