// Making and revoking tokens.

/** @import { Token, Visit } from "../types.js" */
import { api } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { relative } from "../lib/format.js";
import { action, button, field, heading, select, table, tag } from "../parts/widgets.js";

const ROLES = { host: "Host", approver: "Approver", admin: "Admin" };
const LIFETIMES = { "": "Until revoked", "1d": "1 day", "30d": "30 days", "90d": "90 days", "365d": "1 year" };

/** @param {Token & {token: string}} issued */
function secret({ name, role, token }) {
  const copy = (/** @type {string} */ label, /** @type {string} */ text) => {
    return button(
      label,
      action(copied, () => navigator.clipboard.writeText(text).then(() => fill(copied, "Copied"))),
    );
  };
  const copied = el("span", { class: "muted" });
  const link = `${location.origin}${location.pathname}#token=${token}`;
  // Browsers keep the clipboard from pages that come over plain HTTP.
  const copying = isSecureContext && [
    copy("Copy the token", token),
    role !== "host" && copy("Copy a sign-in link", link),
  ];
  return el(
    "div",
    { class: "card stack" },
    el("p", {}, "This is the token for ", el("b", {}, name), ". Copy it now: it is never shown again."),
    el("div", { class: "value secret" }, token),
    el("div", { class: "tags" }, copying, copied),
  );
}

/** @param {Visit} visit */
export async function tokens({ signal }) {
  const outlet = el("div", { role: "status" });
  const list = el("div");

  /** @param {Token} token */
  function row({ id, name, role, actor, created, by, expires, revoked }) {
    const revoke = action(outlet, async () => {
      if (!confirm(`Revoke the token of ${name}? Whoever holds it is refused from now on.`)) return;
      await api(`tokens/${id}`, { method: "DELETE" });
      await refresh();
      fill(outlet, el("p", { class: "notice allow" }, `The token of ${name} is revoked.`));
    });
    const hasExpired = expires && Date.parse(expires) <= Date.now();
    const control = el(
      "button",
      { type: "button", class: "link", "aria-label": `Revoke ${name}`, onclick: revoke },
      "Revoke",
    );
    return [
      [el("b", {}, name), el("div", { class: "muted mono" }, id)],
      role,
      actor ?? "everyone",
      [relative(created), el("div", { class: "muted" }, `by ${by}`)],
      expires ? relative(expires) : "never",
      revoked
        ? tag("deny", "Revoked")
        : hasExpired
          ? tag("", "Expired")
          : el("div", { class: "tags" }, tag("allow", "Active"), control),
    ];
  }

  async function refresh() {
    /** @type {{tokens: Token[]}} */
    const found = await api("tokens", { signal });
    fill(list, table(["Name", "Role", "Actor", "Made", "Expires", "State"], found.tokens.toReversed().map(row)));
  }

  const onsubmit = action(outlet, async () => {
    const given = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
    const body = Object.fromEntries(given.filter(([, value]) => value));
    fill(outlet, secret(await api("tokens", { method: "POST", body })));
    form.reset();
    await refresh();
  });
  const form = el(
    "form",
    { class: "fields", onsubmit },
    field("Name", el("input", { name: "name", required: true, autocomplete: "off" })),
    field("Role", select("role", ROLES)),
    field("Actor (optional)", el("input", { name: "actor", autocomplete: "off" })),
    field("Lasts", select("expires_in", LIFETIMES)),
    el("button", { class: "primary" }, "Make a token"),
  );
  const about =
    "A host sends events for its actor, by default its name. An approver answers held calls: everyone's, or one actor's. An admin also changes policies and tokens.";
  await refresh();
  return [
    heading("Tokens", "Who may use this server, and for what."),
    el("section", { class: "card stack" }, form, el("p", { class: "muted" }, about)),
    outlet,
    list,
  ];
}
