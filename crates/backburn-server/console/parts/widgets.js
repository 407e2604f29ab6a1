// The small pieces that every page is made of.

/** @import { Child, Verdict } from "../types.js" */
import { el, fill } from "../lib/dom.js";

/** @param {Child} title @param {Child} about @param {Child} [tools] */
export function heading(title, about, tools) {
  const words = el("div", {}, el("h1", { tabindex: -1 }, title), el("p", { class: "muted" }, about));
  return el("header", { class: "heading" }, words, tools);
}

/** @param {string} tone @param {Child} text */
export const tag = (tone, text) => el("span", { class: `tag ${tone}` }, text);

export const VERDICT_NAMES = { allow: "Allowed", ask: "Held", deny: "Denied" };

/** @param {Verdict} verdict */
export const verdictTag = (verdict) => tag(verdict, VERDICT_NAMES[verdict]);

/** @param {string} title @param {Child} advice */
export const empty = (title, advice) => el("div", { class: "card empty" }, el("h2", {}, title), el("p", {}, advice));

/** @param {unknown} error */
export function failure(error) {
  const message = error instanceof Error ? error.message : String(error);
  return el("p", { class: "notice deny", role: "alert" }, message);
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => el("label", { class: "field" }, el("span", {}, label), control);

/** @param {string} name @param {Record<string, string>} choices @param {string | null} [chosen] */
export function select(name, choices, chosen) {
  const options = Object.entries(choices).map(([value, text]) =>
    el("option", { value, selected: value === chosen }, text),
  );
  return el("select", { name }, options);
}

/** @param {Child} label @param {() => unknown} onclick @param {string} [kind] */
export const button = (label, onclick, kind) => el("button", { type: "button", class: kind, onclick }, label);

/** Wraps work for a button or form: it runs once at a time, and a failure is shown in `outlet`.
 * @param {HTMLElement} outlet @param {() => Promise<unknown>} work */
export function action(outlet, work) {
  let isRunning = false;
  return async (/** @type {Event | void} */ event) => {
    event?.preventDefault();
    if (isRunning) return;
    isRunning = true;
    await work().catch((error) => fill(outlet, failure(error)));
    isRunning = false;
  };
}

/** A form whose fields become the page's address, so that a search can be linked to.
 * @param {string} page @param {Child[]} fields */
export function searchForm(page, ...fields) {
  const form = el("form", { class: "fields", role: "search" }, fields, el("button", {}, "Search"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const given = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
    const address = `#/${page}?${new URLSearchParams(given.filter(([, value]) => value))}`;
    if (address === location.hash) reload();
    else location.hash = address;
  });
  return form;
}

/** Shows the current page afresh. */
export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** On a phone each row becomes a card, and each cell carries its column's name.
 * @param {string[]} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const head = el(
    "tr",
    {},
    columns.map((name) => el("th", { scope: "col" }, name)),
  );
  const body = rows.map((cells) => {
    return el(
      "tr",
      {},
      cells.map((cell, index) => el("td", { "data-label": columns[index] }, el("div", {}, cell))),
    );
  });
  return el("div", { class: "card flush" }, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}
