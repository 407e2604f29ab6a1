// One held call, whole, with the buttons that answer it.

/** @import { HeldCall, Status } from "../types.js" */
import { api } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { clock, eventName, relative, sessionAddress } from "../lib/format.js";
import { reasons, values } from "./values.js";
import { action, button, tag } from "./widgets.js";

/** A card may appear just as the person clicks or types for some other purpose. */
const ARM_MS = 700;

/** @type {Record<Status, [string, string]>} */
const OUTCOMES = {
  pending: ["ask", "Waiting"],
  granted: ["allow", "Allowed"],
  used: ["allow", "Allowed"],
  refused: ["deny", "Rejected"],
  expired: ["", "Expired"],
  withdrawn: ["", "Withdrawn"],
};

/** @param {HeldCall} held @param {boolean} isTeam */
function description({ event, step, reasons: why, modified_arguments: modified }, isTeam) {
  const place = `session ${event.session}, step ${step}`;
  const { origin, text, result } = event;
  const content = event.type === "tool_call" ? event.arguments : { origin, text };
  return [
    el(
      "p",
      { class: "facts" },
      isTeam ? el("a", { href: sessionAddress(event.session, step) }, place) : el("span", {}, place),
      event.actor && el("span", {}, `for ${event.actor}`),
      event.cwd && el("span", {}, `in ${event.cwd}`),
    ),
    values(result ?? content),
    modified !== undefined && [el("h3", {}, "Policies change it to"), values(modified)],
    el("h3", {}, "Why it is held"),
    reasons(why, isTeam ? event.session : undefined),
  ];
}

/** The card keeps its size when it closes, so nothing below it moves. @param {HeldCall} held @param {boolean} isTeam */
export function heldCall(held, isTeam) {
  const targets = new Set(held.reasons.flatMap(({ verdict, target }) => (verdict === "ask" && target ? [target] : [])));
  const outcome = el("div", { class: "outcome", role: "status", tabindex: -1 });
  const problem = el("div");
  let isArmed = false;
  let isOpen = true;

  /** @param {Status} status @param {string} [note] */
  function close(status, note) {
    if (status === "pending" || (!isOpen && !note)) return;
    const hadFocus = choices.contains(document.activeElement);
    isOpen = false;
    card.classList.add("closed");
    fill(outcome, tag(...OUTCOMES[status]), note, isTeam && status === "refused" && button("Undo", undo, "link"));
    if (hadFocus) outcome.focus({ preventScroll: true });
  }

  const undo = action(problem, async () => {
    /** @type {HeldCall} */
    const undone = await api(`approvals/${held.id}/undo`, { method: "POST" });
    close(undone.status, "The agent may ask again.");
    outcome.focus({ preventScroll: true });
  });

  /** @param {string} label @param {string} kind @param {boolean} granted @param {string | null} trust @param {string} note */
  function choice(label, kind, granted, trust, note) {
    const onclick = action(problem, async () => {
      if (!isArmed) return;
      /** @type {HeldCall} */
      const answered = await api(`approvals/${held.id}`, { method: "POST", body: { granted, trust } });
      close(answered.status, note);
    });
    return el("button", { type: "button", class: kind, "aria-disabled": "true", onclick }, label);
  }

  const choices = el(
    "div",
    { class: "choices" },
    choice("Reject", "danger", false, null, "The agent is told no."),
    choice("Allow once", "primary", true, null, "This call may run once."),
    targets.size > 0 && [
      choice("Trust for this session", "", true, "session", "Trusted for this session."),
      choice("Always trust", "", true, "always", "Trusted from now on."),
    ],
  );
  const trusted = [...targets].map((target) => [" ", el("code", {}, target)]);
  const expiry = el("span", { class: "expiry" }, "expires ", relative(held.expires));
  const card = el(
    "article",
    { class: "card held", "aria-labelledby": `held-${held.id}` },
    el(
      "header",
      {},
      el("h2", { id: `held-${held.id}` }, eventName(held.event)),
      el("span", { class: "muted id" }, held.id),
      el("span", { class: "muted" }, clock(held.created)),
      expiry,
    ),
    description(held, isTeam),
    el("footer", {}, choices, outcome),
    targets.size > 0 && el("p", { class: "muted trusts" }, "Trusting also allows, without asking again:", trusted),
    problem,
  );
  close(held.status);
  setTimeout(() => {
    isArmed = true;
    for (const choice of choices.children) choice.removeAttribute("aria-disabled");
  }, ARM_MS);
  return { card, close, isOpen: () => isOpen };
}
