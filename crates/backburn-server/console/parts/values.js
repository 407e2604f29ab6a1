// What an agent or tool said, and what the policies made of it.

/** @import { Reason } from "../types.js" */
import { el } from "../lib/dom.js";
import { sessionAddress } from "../lib/format.js";
import { tag } from "./widgets.js";

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export function isRecord(value) {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** @param {unknown} value */
function shown(value) {
  const isText = typeof value === "string" && value !== "";
  return el("div", { class: isText ? "value" : "value json" }, isText ? value : JSON.stringify(value, null, 2));
}

/** Nothing is cut or folded. Each value has its own box, so that none can pass for another or for our words.
 * @param {unknown} value */
export function values(value) {
  if (value === undefined || value === null) return undefined;
  if (!isRecord(value)) return shown(value);
  const rows = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => [el("dt", {}, name), el("dd", {}, shown(item))]);
  return rows.length ? el("dl", { class: "values" }, rows) : undefined;
}

/** One line, for lists. @param {unknown} value */
export function gist(value) {
  const pairs = isRecord(value) ? Object.entries(value).filter(([, item]) => item !== null) : undefined;
  const text =
    pairs?.map(([name, item]) => `${name}: ${JSON.stringify(item)}`).join(", ") ?? JSON.stringify(value) ?? "";
  return text.length > 200 ? `${text.slice(0, 200).toWellFormed()}…` : text;
}

/** @param {Reason[]} list @param {string | undefined} session Where the cited steps can be seen, if anywhere.
 * @param {string} [note] */
export function reasons(list, session, note) {
  const item = (/** @type {Reason} */ { policy, verdict, message, steps = [] }) => {
    const links = session && steps.map((step) => el("a", { href: sessionAddress(session, step) }, `step ${step}`));
    const by = el("div", { class: "by" }, el("b", {}, policy), note && tag("", note), links);
    return el("li", { class: verdict }, by, el("p", {}, message));
  };
  return list.length ? el("ul", { class: "reasons" }, list.map(item)) : undefined;
}
