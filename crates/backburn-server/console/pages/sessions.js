// The latest sessions.

/** @import { Session, Visit } from "../types.js" */
import { api } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { number, relative, sessionAddress } from "../lib/format.js";
import { empty, field, heading, searchForm, table, tag } from "../parts/widgets.js";

const MOST = 200;

/** @param {Session} session */
function row({ id, parent, actor, calls, asks, denials, ledger, last_event: last }) {
  return [
    [
      el("a", { class: "mono", href: sessionAddress(id) }, id),
      parent && el("div", { class: "muted" }, `part of ${parent}`),
    ],
    actor,
    number(calls),
    el(
      "div",
      { class: "tags" },
      asks > 0 && tag("ask", `${number(asks)} held`),
      denials > 0 && tag("deny", `${number(denials)} denied`),
      ledger.third_party && tag("untrusted", "Untrusted text"),
      ledger.private && tag("private", "Private data"),
      ledger.lost && tag("", "Unknown history"),
    ),
    relative(last),
  ];
}

/** @param {Visit} visit */
export async function sessions({ query, signal }) {
  const q = query.get("q") ?? "";
  /** @type {{sessions: Session[]}} */
  const found = await api(`sessions?${new URLSearchParams({ ...(q && { q }), limit: String(MOST) })}`, { signal });
  const nothing = q
    ? empty("No session matches", "Try part of its id or of its actor.")
    : empty("No sessions yet", "A session appears when an agent's host sends its first event.");
  return [
    heading("Sessions", "What each agent has read and done, latest first."),
    searchForm("sessions", field("Session or actor", el("input", { type: "search", name: "q", value: q }))),
    found.sessions.length
      ? table(["Session", "Actor", "Calls", "Signs", "Last event"], found.sessions.map(row))
      : nothing,
    found.sessions.length === MOST &&
      el("p", { class: "muted" }, `These are the latest ${MOST}. Search to find others.`),
  ];
}
