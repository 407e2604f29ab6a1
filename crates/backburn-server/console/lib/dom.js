// Builds elements. Every string becomes a text node with its hidden characters spelled out, so no page can forget to.

/** @import { Child } from "../types.js" */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

// Line breaks and tabs are left to the style sheet. An emoji's own presentation selector hides nothing.
const HIDDEN = /(?![\n\t]|(?<=\p{Emoji})\ufe0f)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/u;
const HIDDEN_RUNS = new RegExp(`((?:${HIDDEN.source}){1,4096})`, "u");

/** @param {string} run */
const spell = (run) => Array.from(run, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`).join("");

/** For places that take only a string, such as a label or the window's title. @param {string} text */
export function visible(text) {
  return text
    .split(HIDDEN_RUNS)
    .map((part, index) => (index % 2 ? spell(part) : part))
    .join("");
}

/** @param {Element} parent @param {Child} child */
function add(parent, child) {
  if (Array.isArray(child)) {
    for (const item of child) add(parent, item);
  } else if (child instanceof Node) {
    parent.append(child);
  } else if (child || child === 0) {
    if (parent instanceof SVGElement) return parent.append(visible(String(child)));
    String(child)
      .split(HIDDEN_RUNS)
      .forEach((part, index) => {
        parent.append(
          index % 2 ? el("mark", { class: "hidden-text", title: "Invisible characters" }, spell(part)) : part,
        );
      });
  }
}

/** Replaces an element's content. @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren();
  add(element, children);
  return element;
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export function el(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @template {keyof SVGElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
