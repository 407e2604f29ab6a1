// Searches every decision.

/** @import { Entry, Visit } from "../types.js" */
import { api, request } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { EVENT_NAMES, clock, eventName, sessionAddress } from "../lib/format.js";
import { gist, reasons, values } from "../parts/values.js";
import {
  VERDICT_NAMES,
  action,
  button,
  empty,
  field,
  heading,
  searchForm,
  select,
  table,
  tag,
  verdictTag,
} from "../parts/widgets.js";

const PAGE = 100;

/** @param {Entry} entry */
function row(entry) {
  const { time, verdict, session, step, type, tool, detail } = entry;
  const objectors = [...new Set([...(entry.reasons ?? []), ...(entry.observed ?? [])].map((reason) => reason.policy))];
  const summary = [objectors.map((policy) => [tag("", policy), " "]), gist(detail)];
  const whole = [
    values(detail),
    reasons(entry.reasons ?? [], session),
    reasons(entry.observed ?? [], session, "only observing"),
  ];
  return [
    clock(time),
    verdictTag(verdict),
    [el("b", { class: tool && "mono" }, eventName(entry)), tool && el("div", { class: "muted" }, EVENT_NAMES[type])],
    el("a", { href: sessionAddress(session, step) }, session),
    whole.some(Boolean) && el("details", {}, el("summary", { class: "gist" }, summary), whole),
  ];
}

/** @param {URLSearchParams} search */
async function download(search) {
  const lines = await (await request(`log?${search}&format=jsonl`)).blob();
  const href = URL.createObjectURL(lines);
  el("a", { href, download: "backburn-log.jsonl" }).click();
  URL.revokeObjectURL(href);
}

/** @param {Visit} visit */
export async function log({ query, signal }) {
  const search = new URLSearchParams(query);
  search.set("limit", String(PAGE));
  /** @type {{entries: Entry[]}} */
  const found = await api(`log?${search}`, { signal });
  const entries = found.entries.toSorted((a, b) => b.number - a.number);
  const older = new URLSearchParams(query);
  older.set("before", String(entries.at(-1)?.number));

  const text = (/** @type {string} */ name) => el("input", { type: "search", name, value: query.get(name) ?? "" });
  const problem = el("div");
  return [
    heading(
      "Log",
      "Every decision, latest first, with secrets masked.",
      button(
        "Download this page",
        action(problem, () => download(search)),
      ),
    ),
    searchForm(
      "log",
      field("Text", text("q")),
      field("Session", text("session")),
      field("Actor", text("actor")),
      field("Tool", text("tool")),
      field("Verdict", select("verdict", { "": "Any", ...VERDICT_NAMES }, query.get("verdict"))),
      field("Event", select("type", { "": "Any", ...EVENT_NAMES }, query.get("type"))),
    ),
    problem,
    entries.length
      ? table(["Time", "Verdict", "Event", "Session", "Detail"], entries.map(row))
      : empty("No entries", "Nothing in the log matches this search."),
    entries.length === PAGE && el("p", {}, el("a", { class: "button", href: `#/log?${older}` }, "Older entries")),
  ];
}
