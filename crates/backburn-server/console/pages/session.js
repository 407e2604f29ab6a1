// One session, laid out so that steps which add up can be seen to.

/** @import { Entry, Session, Visit } from "../types.js" */
/** @import { Cause, Moment } from "../lib/story.js" */
import { api } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { counted, eventName, relative, sessionAddress } from "../lib/format.js";
import { moments, objections, series } from "../lib/story.js";
import { chart } from "../parts/chart.js";
import { verdictOf } from "../parts/moment.js";
import { timeline } from "../parts/timeline.js";
import { VERDICT_NAMES, button, empty, heading, reload } from "../parts/widgets.js";

const CAUSE_NAMES = { untrusted: "Untrusted source", private: "Private read", earlier: "Also counted" };
const MOST_CHARTS = 12;
/** As many as the server gives. */
const MOST_ENTRIES = 10_000;

/** The timeline's lines in words, which also serve as their legend.
 * @param {Moment} moment @param {Cause[]} causes @param {string} session */
function chain(moment, causes, session) {
  const link = (/** @type {string} */ kind, /** @type {string} */ role, /** @type {Moment} */ { first, step }) => {
    const name = el("a", { class: "mono", href: sessionAddress(session, step) }, eventName(first));
    return el("li", { class: kind }, el("b", {}, role), name, step && el("span", { class: "muted" }, `step ${step}`));
  };
  const verdict = verdictOf(moment);
  const links = causes.map(({ kind, from }) => link(kind, CAUSE_NAMES[kind], from));
  return el(
    "ol",
    { class: "chain", "aria-label": "What led to the call" },
    links,
    link(verdict, VERDICT_NAMES[verdict], moment),
  );
}

/** @param {Moment[]} story */
function charts(story) {
  const lastStep = story.reduce((last, moment) => Math.max(last, moment.first.step), 1);
  const drawn = series(story)
    .slice(0, MOST_CHARTS)
    .map((one) => {
      const stops = story.flatMap((moment) => {
        const reason = objections(moment).find(({ policy, target }) => policy === one.policy && !target);
        return reason ? [{ step: moment.first.step, verdict: reason.verdict }] : [];
      });
      return chart(one, lastStep, stops);
    });
  return drawn.length > 0 && el("aside", { class: "stack", "aria-label": "Memory" }, drawn);
}

/** @param {Visit} visit */
export async function session({ id, query, signal }) {
  /** @type {{session: Session, entries: Entry[]}} */
  const { session, entries } = await api(`sessions/${encodeURIComponent(id)}`, { signal });
  const story = moments(entries);
  const linked = story.find((moment) => moment.step === Number(query.get("step")));
  const summary = el("div");
  const onTrace = (/** @type {Moment} */ moment, /** @type {Cause[]} */ causes) => {
    fill(summary, chain(moment, causes, session.id));
  };
  const facts = [
    session.actor && `for ${session.actor}`,
    session.parent && ["part of ", el("a", { href: sessionAddress(session.parent) }, session.parent)],
    !session.parent && `${counted(session.calls, "call")}, ${session.asks} held, ${session.denials} denied`,
    ["last event ", relative(session.last_event)],
  ];
  const log = el("a", { class: "button", href: `#/log?${new URLSearchParams({ session: session.id })}` }, "Log");
  return [
    heading(
      session.id,
      el(
        "span",
        { class: "facts" },
        facts.map((fact) => fact && el("span", {}, fact)),
      ),
      el("div", { class: "tags" }, log, button("Refresh", reload)),
    ),
    session.ledger.lost &&
      el(
        "p",
        { class: "notice ask" },
        "This session continues a history that is unknown or has expired. It counts as having read private data and reached every threshold.",
      ),
    entries.length >= MOST_ENTRIES &&
      el("p", { class: "notice" }, "This is the end of a longer session. The log has the earlier events."),
    summary,
    story.length
      ? el("div", { class: "session" }, charts(story), timeline(story, session.id, linked, onTrace, signal))
      : empty("Nothing is logged", "This session's log is empty or has expired."),
  ];
}
