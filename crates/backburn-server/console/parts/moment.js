// One row of a session's timeline.

/** @import { Child, Entry } from "../types.js" */
/** @import { Moment } from "../lib/story.js" */
import { el } from "../lib/dom.js";
import { clock, eventName, number } from "../lib/format.js";
import { objections } from "../lib/story.js";
import { gist, isRecord, reasons, values } from "./values.js";
import { tag, verdictTag } from "./widgets.js";

/** @param {Moment} moment */
export function verdictOf({ entries }) {
  const has = (/** @type {string} */ verdict) =>
    entries.some((entry) => entry.verdict === verdict && entry.type !== "approval");
  return has("deny") ? "deny" : has("ask") ? "ask" : "allow";
}

/** @param {Entry} entry */
function answerTag({ type, detail }) {
  if (type !== "approval" || !isRecord(detail)) return undefined;
  const by = typeof detail.by === "string" ? ` by ${detail.by}` : "";
  const trust = detail.trust ? `, trusted ${detail.trust === "always" ? "always" : "for the session"}` : "";
  return detail.granted ? tag("allow", `Approved${by}${trust}`) : tag("deny", `Rejected${by}`);
}

/** @param {Moment} moment @returns {[string, Child]} */
function content(moment) {
  const { first } = moment;
  const { detail } = first;
  if (first.type === "prompt" && isRecord(detail)) {
    const title = detail.origin === "person" ? "The person asked" : "Message from a third party";
    return [title, el("blockquote", {}, String(detail.text).trimEnd())];
  }
  if (first.type === "tools" && isRecord(detail) && Array.isArray(detail.tools)) {
    return [eventName(first), el("p", { class: "gist" }, detail.tools.join(", "))];
  }
  if (objections(moment).length) return [eventName(first), values(detail)];
  const kept = moment.entries.filter((entry) => gist(entry.detail));
  if (!kept.length) return [eventName(first), undefined];
  const summary = el("summary", { class: "gist" }, gist(kept[0].detail));
  return [
    eventName(first),
    el(
      "details",
      {},
      summary,
      kept.map((entry) => values(entry.detail)),
    ),
  ];
}

/** @param {Moment} moment @param {string} session @param {Child} footer */
export function momentRow(moment, session, footer) {
  const { first, entries, step } = moment;
  const verdict = verdictOf(moment);
  const [title, body] = content(moment);
  const shown = (/** @type {unknown} */ value) => (typeof value === "number" ? number(value) : gist(value));
  const tags = [
    verdict !== "allow" && verdictTag(verdict),
    entries.map(answerTag),
    moment.isUntrusted && tag("untrusted", "Untrusted text"),
    moment.isPrivate && tag("private", "Private data"),
    entries.some((entry) => entry.modified) && tag("", "Modified"),
    entries.some((entry) => entry.contained) && tag("", "Sandboxed"),
    entries.some(({ type, detail }) => type === "tool_result" && isRecord(detail) && detail.is_error) &&
      tag("", "Failed"),
    first.session !== session && tag("", `in ${first.session}`),
    moment.changes.map(({ name, from, to }) => tag("", `${name} ${shown(from)} → ${shown(to)}`)),
  ];
  const observed = entries.flatMap((entry) => entry.observed ?? []);
  return el(
    "li",
    { class: `moment ${verdict}`, tabindex: -1 },
    el("span", { class: step ? "node" : "node minor" }, step),
    el(
      "div",
      { class: "body" },
      el("header", {}, el("h3", { class: step ? "mono" : undefined }, title), tags, clock(first.time)),
      body,
      reasons(moment.reasons, session),
      reasons(observed, session, "only observing"),
      footer,
    ),
  );
}
