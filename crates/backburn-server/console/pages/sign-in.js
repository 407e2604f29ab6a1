// Asks for a token.

import { el, fill } from "../lib/dom.js";
import { keepToken, tokenIn } from "../lib/token.js";
import { failure, field } from "../parts/widgets.js";

/** @param {unknown} problem Why the last token did not work, if there was one. @param {() => void} proceed */
export function signIn(problem, proceed) {
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  const outlet = el("div", {}, Boolean(problem) && failure(problem));
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const given = tokenIn(input.value) ?? input.value.trim();
    if (!/^[!-~]+$/.test(given)) return fill(outlet, failure("That is not a token or a sign-in link."));
    keepToken(given);
    return proceed();
  };
  const form = el(
    "form",
    { class: "card", onsubmit },
    el("img", { src: "console/icon.svg", alt: "", width: 44, height: 44 }),
    el("h1", {}, "Sign in to backburn"),
    el(
      "p",
      { class: "muted" },
      "Open the link that ",
      el("code", {}, "backburn serve"),
      " printed, or paste a token from your administrator.",
    ),
    field("Token", input),
    outlet,
    el("button", { class: "primary" }, "Sign in"),
  );
  document.title = "Sign in · backburn";
  fill(document.body, el("main", { class: "sign-in" }, form));
  input.focus();
}
