// The inbox. New calls go to the end and answered ones stay where they are, so no button ever moves by itself.

/** @import { HeldCall, Visit } from "../types.js" */
import { api } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { watchPending } from "../lib/pending.js";
import { heldCall } from "../parts/held-call.js";
import { button, empty, heading, reload } from "../parts/widgets.js";

const MOST_ANSWERED = 50;

/** @param {HeldCall[]} calls */
const oldestFirst = (calls) => calls.toSorted((a, b) => Date.parse(a.created) - Date.parse(b.created));

/** @param {Visit} visit @returns {Promise<HeldCall[]>} */
async function settled({ id, query, signal }) {
  if (id) return [await api(`approvals/${encodeURIComponent(id)}`, { signal })];
  if (!query.has("answered")) return [];
  /** @type {{approvals: HeldCall[]}} */
  const { approvals } = await api("approvals?status=all", { signal });
  return oldestFirst(approvals.filter((call) => call.status !== "pending"))
    .reverse()
    .slice(0, MOST_ANSWERED);
}

/** @param {Visit} visit */
export async function approvals(visit) {
  const { isTeam, signal } = visit;
  const isHistory = visit.query.has("answered");
  /** @type {Map<string, ReturnType<typeof heldCall>>} */
  const cards = new Map();
  const list = el("div", { class: "stack" });
  const nothing = isHistory
    ? empty("Nothing has been answered", "Calls that were allowed, rejected or left to expire appear here.")
    : empty("Nothing is waiting", "When an agent needs a person's yes, its call appears here at once.");

  /** @param {HeldCall} call */
  function show(call) {
    const made = heldCall(call, isTeam);
    cards.set(call.id, made);
    list.append(made.card);
    nothing.hidden = true;
  }

  (await settled(visit)).forEach(show);
  if (!isHistory) {
    watchPending(({ calls }) => {
      oldestFirst(calls)
        .filter((call) => !cards.has(call.id))
        .forEach(show);
      const waiting = new Set(calls.map((call) => call.id));
      for (const [id, { close, isOpen }] of cards) {
        if (waiting.has(id) || !isOpen()) continue;
        // If this fails, the next poll tries again.
        api(`approvals/${id}`, { signal }).then(
          (call) => close(call.status),
          () => {},
        );
      }
    }, signal);
  }

  const tab = (/** @type {string} */ name, /** @type {string} */ href, /** @type {boolean} */ isCurrent) =>
    el("a", { href, "aria-current": isCurrent && "page" }, name);
  const tabs = [tab("Waiting", "#/approvals", !isHistory), tab("Answered", "#/approvals?answered", isHistory)];
  return [
    heading("Approvals", "Calls that a policy holds until a person answers."),
    el("div", { class: "tabs" }, tabs, !isHistory && button("Clear answered", reload, "link clear")),
    nothing,
    list,
  ];
}
