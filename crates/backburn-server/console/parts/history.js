// Who changed which policy, and how.

/** @import { PolicyChange } from "../types.js" */
import { el } from "../lib/dom.js";
import { relative } from "../lib/format.js";
import { button, tag } from "./widgets.js";

/** The stretch between what both texts begin and end with, as removed and added lines.
 * @param {string} before @param {string} after */
function difference(before, after) {
  const [old, now] = [before, after].map((text) => (text ? text.trimEnd().split(/\r?\n/) : []));
  const shortest = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === now[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  return el(
    "div",
    { class: "value difference" },
    now.slice(0, head).map((line) => el("span", {}, `  ${line}`)),
    old.slice(head, old.length - tail).map((line) => el("del", {}, `- ${line}`)),
    now.slice(head, now.length - tail).map((line) => el("ins", {}, `+ ${line}`)),
    now.slice(now.length - tail).map((line) => el("span", {}, `  ${line}`)),
  );
}

/** @param {PolicyChange[]} changes Of one file. @param {(text: string) => void} restore */
export function policyHistory(changes, restore) {
  const items = changes
    .toSorted((a, b) => b.revision - a.revision)
    .map(({ revision, by, time, text }, index, all) => {
      const isRemoval = typeof text !== "string";
      const summary = el(
        "summary",
        {},
        el("b", {}, `Revision ${revision}`),
        ` by ${by}, `,
        relative(time),
        " ",
        isRemoval && tag("", "Removed"),
      );
      const reuse = !isRemoval && button("Put in the editor", () => restore(text));
      return el("details", { class: "revision" }, summary, difference(all[index + 1]?.text ?? "", text ?? ""), reuse);
    });
  return items.length ? items : el("p", { class: "muted" }, "No changes yet.");
}
