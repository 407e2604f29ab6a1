// The inbox. New calls go to the end and answered ones stay where they are, so no button ever moves by itself.

/** @import { HeldCall, Visit } from "../types.js" */
import { api } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { watchPending } from "../lib/pending.js";
import { heldCall } from "../parts/held-call.js";
import { action, button, empty, heading, reload, table } from "../parts/widgets.js";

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
async function alwaysTrusted({ signal }) {
  /** @type {{trusted: {target: string, actor: string, policy: string}[]}} */
  const { trusted } = await api("trust", { signal });
  if (!trusted.length) return empty("Nothing is always trusted", "Targets answered with Always trust appear here.");
  const rows = trusted.map(({ target, actor, policy }) => {
    const [control, problem] = [el("div", { role: "status", tabindex: -1 }), el("div")];
    const revoke = action(problem, async () => {
      await api("trust/revoke", { method: "POST", body: { actor, target } });
      fill(control, "Revoked").focus();
    });
    return [el("code", {}, target), actor, policy, [fill(control, button("Revoke", revoke, "danger")), problem]];
  });
  return table(["Target", "Actor", "Policy", "Trust"], rows);
}

/** @param {Visit} visit @param {"Waiting" | "Answered" | "Trusted"} current */
function top({ isTeam }, current) {
  const tab = (/** @type {string} */ name, /** @type {string} */ query) =>
    el("a", { href: `#/approvals${query}`, "aria-current": name === current && "page" }, name);
  const tabs = [tab("Waiting", ""), tab("Answered", "?answered"), isTeam && tab("Trusted", "?trusted")];
  return [
    heading("Approvals", "Calls that a policy holds until a person answers."),
    el("div", { class: "tabs" }, tabs, current === "Waiting" && button("Clear answered", reload, "link clear")),
  ];
}

/** @param {Visit} visit */
export async function approvals(visit) {
  const { isTeam, signal } = visit;
  if (isTeam && visit.query.has("trusted")) return [...top(visit, "Trusted"), await alwaysTrusted(visit)];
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

  return [...top(visit, isHistory ? "Answered" : "Waiting"), nothing, list];
}
