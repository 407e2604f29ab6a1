// Signs in, draws the frame, and shows the page that the address names.

/** @import { Child, Me, Role, Visit } from "./types.js" */
import { SIGNED_OUT, api, unlessMissing } from "./lib/api.js";
import { el, fill } from "./lib/dom.js";
import { counted, refreshTimes } from "./lib/format.js";
import { pollPending, watchPending } from "./lib/pending.js";
import { forgetToken, takeTokenFromAddress, token } from "./lib/token.js";
import { approvals } from "./pages/approvals.js";
import { hosts } from "./pages/hosts.js";
import { log } from "./pages/log.js";
import { policies } from "./pages/policies.js";
import { session } from "./pages/session.js";
import { sessions } from "./pages/sessions.js";
import { signIn } from "./pages/sign-in.js";
import { tokens } from "./pages/tokens.js";
import { button, failure, heading } from "./parts/widgets.js";

/** @type {Role[]} */
const PEOPLE = ["approver", "admin"];
/** @type {{path: string, title: string, roles: Role[], show: (visit: Visit) => Promise<Child>}[]} */
const PAGES = [
  { path: "approvals", title: "Approvals", roles: PEOPLE, show: approvals },
  {
    path: "sessions",
    title: "Sessions",
    roles: PEOPLE,
    show: (visit) => (visit.id ? session(visit) : sessions(visit)),
  },
  { path: "policies", title: "Policies", roles: ["host", ...PEOPLE], show: policies },
  { path: "log", title: "Log", roles: PEOPLE, show: log },
  { path: "hosts", title: "Hosts", roles: PEOPLE, show: hosts },
  { path: "tokens", title: "Tokens", roles: ["admin"], show: tokens },
];

let signedIn = new AbortController();

/** @param {Me} me @param {boolean} isTeam @param {AbortSignal} signal */
function frame(me, isTeam, signal) {
  const pages = PAGES.filter((page) => page.roles.includes(me.role) && (isTeam || page.path === "approvals"));
  const count = el("span", { class: "count", hidden: true });
  const links = pages.map(({ path, title }) => el("a", { href: `#/${path}` }, title, path === "approvals" && count));
  const offline = el(
    "p",
    { class: "notice deny offline", role: "alert", hidden: true },
    "backburn can't be reached. Trying again…",
  );
  const main = el("main");
  let [title, waiting] = ["", 0];
  let visiting = new AbortController();
  const retitle = () => (document.title = `${waiting ? `(${waiting}) ` : ""}${title} · backburn`);
  const focusPage = () => main.querySelector("h1")?.focus({ preventScroll: true });

  async function route() {
    visiting.abort();
    const left = AbortSignal.any([signal, (visiting = new AbortController()).signal]);
    const [, path, id = "", query] = /^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/.exec(location.hash) ?? [];
    const page = pages.find((page) => page.path === path) ?? pages[0];
    /** @type {Child} */
    let content;
    try {
      const named = page.path === path ? decodeURIComponent(id) : "";
      content = await page.show({ me, isTeam, id: named, query: new URLSearchParams(query), signal: left });
    } catch (error) {
      content = [heading(page.title, "This page could not be loaded.", button("Try again", route)), failure(error)];
    }
    if (left.aborted) return;
    links.forEach((link, index) => (link.ariaCurrent = pages[index] === page ? "page" : null));
    title = page.title;
    retitle();
    fill(main, content);
    scrollTo(0, 0);
    const step = main.querySelector('[aria-current="step"]');
    if (step instanceof HTMLElement) step.focus();
    else focusPage();
  }

  const account = [
    el("b", {}, me.name),
    el("span", { class: "muted" }, `${me.role} · v${me.version}`),
    button("Sign out", signOut, "link"),
  ];
  const side = el(
    "header",
    { class: "side" },
    el("div", { class: "brand" }, el("img", { src: "console/icon.svg", alt: "", width: 28, height: 28 }), "backburn"),
    el("nav", { "aria-label": "Pages" }, links),
    isTeam && el("div", { class: "account" }, account),
  );
  fill(
    document.body,
    button("Skip to the page", focusPage, "skip"),
    el("div", { class: "frame" }, side, main),
    offline,
  );

  if (PEOPLE.includes(me.role)) {
    pollPending(signal);
    watchPending(({ calls, isLive }) => {
      waiting = calls.length;
      fill(count, waiting).hidden = waiting === 0;
      count.title = `${counted(waiting, "call")} waiting`;
      offline.hidden = isLive;
      retitle();
    }, signal);
  }
  addEventListener("hashchange", route, { signal });
  route();
}

async function start() {
  signedIn.abort();
  const { signal } = (signedIn = new AbortController());
  if (!token()) return signIn(undefined, start);
  try {
    /** @type {Me} */
    const me = await api("me", { signal });
    const isTeam = Boolean(await api("policies", { signal }).catch(unlessMissing));
    frame(me, isTeam, signal);
  } catch (error) {
    if (!signal.aborted) signIn(error, start);
  }
}

function signOut() {
  forgetToken();
  start();
}

addEventListener(SIGNED_OUT, () => {
  signedIn.abort();
  forgetToken();
  signIn("That token is not valid. It may have expired or been revoked.", start);
});
addEventListener("hashchange", () => takeTokenFromAddress() && start());
setInterval(refreshTimes, 15_000);
takeTokenFromAddress();
start();
