// Reads a session's log as a story: its moments, what led to each objection, and how memory grew.

/** @import { Change, Entry, Reason } from "../types.js" */

/**
 * A call with its result and its approval, or any other event.
 * @typedef {object} Moment
 * @property {Entry} first
 * @property {Entry[]} entries
 * @property {number | undefined} step The call's number, if it is a call.
 * @property {Reason[]} reasons
 * @property {Change[]} changes
 * @property {boolean} isUntrusted
 * @property {boolean} isPrivate
 */
/** @typedef {{from: Moment, kind: "untrusted" | "private" | "earlier"}} Cause */
/** @typedef {{step: number, from: number, to: number}} Point */
/** @typedef {{policy: string, name: string, threshold: number | undefined, points: Point[]}} Series */

/** @param {Entry[]} entries @returns {Moment[]} */
export function moments(entries) {
  /** @type {Map<string, Entry[]>} */
  const groups = new Map();
  for (const entry of entries.toSorted((a, b) => a.number - b.number)) {
    const key = entry.tool ? `call ${entry.step}` : `event ${entry.approval ?? `#${entry.number}`}`;
    const group = groups.get(key);
    if (group) group.push(entry);
    else groups.set(key, [entry]);
  }
  return Array.from(groups.values(), (group) => {
    const reasons = group.flatMap((entry) => entry.reasons ?? []);
    return {
      first: group[0],
      entries: group,
      step: group[0].tool ? group[0].step : undefined,
      reasons: [...new Map(reasons.map((reason) => [`${reason.policy} ${reason.message}`, reason])).values()],
      changes: group.flatMap((entry) => entry.changes ?? []),
      isUntrusted: group.some((entry) => entry.brings?.third_party),
      isPrivate: group.some((entry) => entry.brings?.private),
    };
  });
}

/** @param {Moment} moment */
export const objections = (moment) => moment.reasons.filter((reason) => reason.verdict !== "allow");

/** The earlier calls that a moment's objections cite, and as what. @param {Moment} moment @param {Moment[]} story */
export function causes(moment, story) {
  const before = story.slice(0, story.indexOf(moment));
  // One call may bring in both. A reason cites the latest private read as such, and any other as a source.
  const privateRead = before.findLast((earlier) => earlier.isPrivate);
  /** @type {Map<Moment, Cause>} */
  const found = new Map();
  for (const reason of objections(moment)) {
    for (const from of before.filter(({ step }) => step && reason.steps?.includes(step))) {
      const onlyCounted = !reason.target && from.changes.some((change) => change.policy === reason.policy);
      if (!onlyCounted && from === privateRead) found.set(from, { from, kind: "private" });
      else if (!onlyCounted && from.isUntrusted) found.set(from, { from, kind: "untrusted" });
      else if (!found.has(from)) found.set(from, { from, kind: "earlier" });
    }
  }
  return [...found.values()].sort((a, b) => a.from.first.number - b.from.first.number);
}

/** Every number that a policy keeps, those nearest their threshold first. @param {Moment[]} story */
export function series(story) {
  /** @type {Map<string, Series>} */
  const all = new Map();
  for (const moment of story) {
    for (const { policy, name, from, to, threshold } of moment.changes) {
      if (typeof to !== "number") continue;
      const key = JSON.stringify([policy, name]);
      const one = all.get(key) ?? { policy, name, threshold, points: [] };
      one.points.push({ step: moment.first.step, from: typeof from === "number" ? from : 0, to });
      all.set(key, { ...one, threshold });
    }
  }
  /** @param {Series} one */
  const nearness = ({ threshold, points }) => (threshold ? points[points.length - 1].to / threshold : 0);
  return [...all.values()].sort((a, b) => nearness(b) - nearness(a));
}
