// The policies in force by level and, for an admin, the stored files.

/** @import { Diagnostic, Policy, PolicyChange, Visit } from "../types.js" */
import { ApiError, api } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { editor } from "../parts/editor.js";
import { policyHistory } from "../parts/history.js";
import { gist } from "../parts/values.js";
import { action, button, failure, field, heading, table, tag } from "../parts/widgets.js";

const CHECK_AFTER_MS = 400;
const EXAMPLE = '# For example:\ntrust: ["*@your-company.example"]';
/** @type {Record<string, string>} */
const LEVELS = { builtin: "Built in", managed: "Managed", user: "User", project: "Project", session: "Session" };

/** @typedef {{text: string | null, revision: number}} File */

/** Unsaved edits by path, with the revision that they began from. They outlive a look at another page.
 * @type {Map<string, File>} */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

/** @param {Policy[]} policies */
function inForce(policies) {
  const rows = policies.map((policy) => [
    LEVELS[policy.level] ?? policy.level,
    [el("b", {}, policy.name), " ", policy.mode === "observe" && tag("", "only observing")],
    el("code", {}, policy.use),
    policy.with ? el("span", { class: "gist" }, gist(policy.with)) : undefined,
  ]);
  return table(["Level", "Name", "Rule", "Settings"], rows);
}

/** @param {string | null} actor @param {PolicyChange[]} stored */
function shelves(actor, stored) {
  const address = (/** @type {string} */ name) => `#/policies?${new URLSearchParams({ actor: name })}`;
  const actors = new Set([...stored.map((file) => file.actor), actor].filter((name) => typeof name === "string"));
  const input = el("input", { required: true });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = address(input.value.trim());
  };
  return el(
    "div",
    { class: "tabs" },
    el("a", { href: "#/policies", "aria-current": !actor && "page" }, "Managed"),
    [...actors].map((name) =>
      el("a", { href: address(name), "aria-current": name === actor && "page" }, `User: ${name}`),
    ),
    el("form", { class: "inline", onsubmit }, field("For an actor", input), el("button", {}, "Open")),
  );
}

/** @param {string | null} actor @param {() => Promise<void>} onSaved @param {AbortSignal} signal */
async function fileEditor(actor, onSaved, signal) {
  const path = actor ? `policies/user/${encodeURIComponent(actor)}` : "policies/managed";
  /** @returns {Promise<File>} */
  const load = () => api(path, { signal });
  let saved = await load();
  let { text, revision } = drafts.get(path) ?? saved;
  const status = el("div", { role: "status", class: "status" });
  const history = el("div");
  let timer = 0;

  async function check() {
    const checked = area.value;
    /** @type {{diagnostics: Diagnostic[]}} */
    const { diagnostics } = await api("policies/check", { method: "POST", body: { text: checked }, signal });
    if (checked === area.value) mark(diagnostics);
  }

  function onEdit() {
    if (area.value === (saved.text ?? "")) drafts.delete(path);
    else drafts.set(path, { text: area.value, revision });
    fill(status, drafts.has(path) && tag("ask", "Not saved"));
    clearTimeout(timer);
    timer = setTimeout(() => check().catch((error) => fill(status, failure(error))), CHECK_AFTER_MS);
  }

  /** @param {string} replacement */
  function replace(replacement) {
    area.value = replacement;
    mark([]);
    onEdit();
    area.focus();
  }

  async function showHistory() {
    /** @type {{changes: PolicyChange[]}} */
    const { changes } = await api("policies/history?limit=1000", { signal });
    fill(
      history,
      policyHistory(
        changes.filter((change) => (change.actor ?? null) === actor),
        replace,
      ),
    );
    remove.hidden = typeof saved.text !== "string";
  }

  /** @param {string} method @param {File | undefined} body @param {string} outcome */
  async function store(method, body, outcome) {
    try {
      saved = await api(body ? path : `${path}?revision=${revision}`, { method, body });
    } catch (error) {
      if (!(error instanceof ApiError) || ![409, 422].includes(error.status)) throw error;
      mark(error.diagnostics);
      if (error.status === 422) throw new Error("Not saved. The old policy stays in force.", { cause: error });
      saved = await load();
      revision = saved.revision;
      await showHistory();
      throw new Error("Someone else changed this policy; see the history. Saving again replaces their change.", {
        cause: error,
      });
    }
    ({ text, revision } = saved);
    drafts.delete(path);
    if (!body) area.value = "";
    mark([]);
    fill(status, tag("allow", outcome));
    await Promise.all([showHistory(), onSaved()]);
  }

  const { element, area, mark } = editor(actor ? `Policy for ${actor}` : "Managed policy", text ?? "", EXAMPLE, onEdit);
  const save = action(status, () => store("PUT", { text: area.value, revision }, "Saved and in force"));
  const removal = action(
    status,
    async () => confirm("Remove this policy? It stops applying at once.") && store("DELETE", undefined, "Removed"),
  );
  const remove = button("Remove", removal, "danger");
  await showHistory();
  if (drafts.has(path)) onEdit();
  const reach = actor ? "Applies to this actor's sessions, on top of the managed policy." : "Applies to every session.";
  return [
    el(
      "section",
      { class: "card stack" },
      el("p", { class: "muted" }, reach),
      element,
      el("div", { class: "tags" }, button("Save", save, "primary"), remove, status),
    ),
    el("h2", {}, "History"),
    el("section", { class: "card" }, history),
  ];
}

/** @param {Visit} visit */
export async function policies({ me, query, signal }) {
  const actor = query.get("actor") || null;
  const [listing, tabs] = [el("div"), el("div")];
  async function list() {
    /** @type {{policies: Policy[], stored?: PolicyChange[]}} */
    const { policies, stored = [] } = await api("policies", { signal });
    fill(listing, inForce(policies));
    fill(tabs, shelves(actor, stored));
  }
  await list();
  return [
    heading("Policies", "Levels add up, and the strictest verdict wins."),
    me.role === "admin" && [tabs, await fileEditor(actor, list, signal)],
    el("h2", {}, "In force for your own sessions"),
    listing,
  ];
}
