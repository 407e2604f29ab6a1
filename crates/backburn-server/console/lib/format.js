// Times, counts and addresses as people read them.

import { el } from "./dom.js";

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "always" });
const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {string} time */
function distance(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  if (unit) return RELATIVE.format(Math.round(seconds / unit[1]), unit[0]);
  return seconds > 5 ? "in under a minute" : "just now";
}

/** @param {string} time @param {string} text @param {string} [kind] */
const stamp = (time, text, kind) => el("time", { datetime: time, title: new Date(time).toString(), class: kind }, text);

/** Such as "3 minutes ago". @param {string} time */
export const relative = (time) => stamp(time, distance(time), "relative");

export function refreshTimes() {
  for (const time of document.querySelectorAll("time.relative")) {
    time.textContent = distance(time.getAttribute("datetime") ?? "");
  }
}

/** The time of day, with the date unless that is today. @param {string} time */
export function clock(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? "" : `${date.toLocaleDateString(undefined, { dateStyle: "medium" })} `;
  return stamp(time, day + date.toLocaleTimeString(undefined, { hourCycle: "h23" }));
}

/** @param {number} value */
export const number = (value) => NUMBER.format(value);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} session @param {number} [step] */
export const sessionAddress = (session, step) =>
  `#/sessions/${encodeURIComponent(session)}${step ? `?step=${step}` : ""}`;

/** @type {Record<string, string>} */
export const EVENT_NAMES = {
  tool_call: "Tool call",
  tool_result: "Tool result",
  approval: "Answer",
  prompt: "Prompt",
  response: "Response",
  tools: "Tools offered",
  start: "Session started",
  vouch: "Host vouched",
  blocked: "Stopped by the sandbox",
  usage: "Usage",
};

/** @param {{type: string, server?: string, tool?: string}} event */
export function eventName({ type, server, tool }) {
  if (!tool) return EVENT_NAMES[type] ?? type;
  return server ? `${server}/${tool}` : tool;
}
