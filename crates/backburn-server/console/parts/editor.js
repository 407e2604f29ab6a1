// A text area with line numbers that shows each mistake on its line.

/** @import { Diagnostic } from "../types.js" */
import { el, fill } from "../lib/dom.js";
import { button } from "./widgets.js";

/** A copy of a line that lies unseen behind the text area, to place the underline and the message.
 * @param {string} text @param {Diagnostic | undefined} mistake */
function backdropLine(text, mistake) {
  // Not spelled out: the copy must be exactly as wide as what the text area shows.
  const copy = (/** @type {string} */ part) => document.createTextNode(part);
  if (!mistake) return el("div", {}, copy(text));
  const before = [...text].slice(0, mistake.column - 1).join("");
  const [, word = "", after = ""] = /^(.[\w-]*)(.*)$/su.exec(text.slice(before.length)) ?? [];
  return el(
    "div",
    { class: "wrong" },
    copy(before),
    el("u", {}, copy(word)),
    copy(after),
    el("em", {}, mistake.message),
  );
}

/** @param {string} label @param {string} text @param {string} placeholder @param {() => void} onEdit */
export function editor(label, text, placeholder, onEdit) {
  const area = el("textarea", {
    "aria-label": label,
    "aria-describedby": "mistakes",
    wrap: "off",
    spellcheck: "false",
    autocapitalize: "off",
    placeholder,
  });
  const backdrop = el("div", { class: "backdrop", "aria-hidden": "true" });
  const list = el("ul", { class: "mistakes", id: "mistakes", "aria-live": "polite" });

  /** @param {Diagnostic} mistake */
  function goTo({ line, column }) {
    const lines = area.value.split("\n");
    const at = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")].join(
      "\n",
    ).length;
    area.focus();
    area.setSelectionRange(at, at);
  }

  /** @param {Diagnostic[]} mistakes */
  function mark(mistakes) {
    const at = (/** @type {number} */ index) => mistakes.find((mistake) => mistake.line === index + 1);
    fill(
      backdrop,
      area.value.split("\n").map((line, index) => backdropLine(line, at(index))),
    );
    area.setAttribute("aria-invalid", String(mistakes.length > 0));
    const item = (/** @type {Diagnostic} */ mistake) => {
      const place = button(`Line ${mistake.line}`, () => goTo(mistake), "link");
      return el("li", { class: "notice deny" }, place, " ", mistake.message, mistake.help && `; ${mistake.help}`);
    };
    fill(list, mistakes.map(item));
  }

  area.value = text;
  area.addEventListener("input", () => {
    mark([]);
    onEdit();
  });
  mark([]);
  return { element: el("div", {}, el("div", { class: "editor" }, el("div", {}, backdrop, area)), list), area, mark };
}
