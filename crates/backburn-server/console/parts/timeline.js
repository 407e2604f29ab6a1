// A session's moments in order, with lines from what led to a held or denied call.

/** @import { Cause, Moment } from "../lib/story.js" */
import { el, fill, svg } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { watchPending } from "../lib/pending.js";
import { causes, objections } from "../lib/story.js";
import { momentRow } from "./moment.js";
import { button } from "./widgets.js";

const PAGE = 200;

/** Nearer causes take inner lanes, so that no lines cross.
 * @param {SVGSVGElement} canvas @param {{kind: string, row: Element}[]} sources @param {Element} target */
function drawLines(canvas, sources, target) {
  const frame = canvas.getBoundingClientRect();
  const anchor = (/** @type {Element} */ row) => {
    const node = (row.firstElementChild ?? row).getBoundingClientRect();
    return { x: node.left - frame.left, y: node.top + node.height / 2 - frame.top };
  };
  const end = anchor(target);
  const spacing = Math.min(16, (end.x - 14) / sources.length);
  const spread = Math.min(8, 20 / sources.length);
  const lines = sources.toReversed().map(({ kind, row }, lane) => {
    const start = anchor(row);
    const x = end.x - 10 - spacing * (lane + 1);
    const y = end.y + spread * (lane - (sources.length - 1) / 2);
    const d = `M${start.x} ${start.y}H${x + 8}q-8 0 -8 8V${y - 8}q0 8 8 8H${end.x - 3}`;
    return svg("g", { class: kind }, svg("path", { d }), svg("path", { d: `M${end.x - 7} ${y - 3}l4 3l-4 3` }));
  });
  fill(canvas, lines);
}

/**
 * @param {Moment[]} story @param {string} session @param {Moment | undefined} linked The one that the address names.
 * @param {(moment: Moment, causes: Cause[]) => void} onTrace @param {AbortSignal} signal
 */
export function timeline(story, session, linked, onTrace, signal) {
  const list = el("ol");
  const canvas = svg("svg", { class: "lines", "aria-hidden": "true" });
  /** @type {Map<Moment, HTMLElement>} */
  const rows = new Map();
  /** @type {Map<string, HTMLElement>} */
  const answerLinks = new Map();
  /** @type {Set<string>} */
  let waiting = new Set();
  let hiddenBefore = Math.max(0, story.length - PAGE);
  /** @type {Moment | undefined} */
  let traced;
  /** @type {Cause[]} */
  let led = [];

  const earlier = button("", () => {
    hiddenBefore = Math.max(0, hiddenBefore - PAGE);
    show();
  });
  const isTraceable = (/** @type {Moment} */ moment) => objections(moment).some((reason) => reason.steps?.length);

  /** @param {Moment} moment */
  function rowOf(moment) {
    const made = rows.get(moment);
    if (made) return made;
    const id = moment.entries.findLast((entry) => entry.approval)?.approval;
    const link =
      id && el("a", { class: "button primary", href: `#/approvals/${id}`, hidden: !waiting.has(id) }, "Answer");
    if (id && link) answerLinks.set(id, link);
    const tracer = isTraceable(moment) && button("Show what led here", () => trace(moment), "tracer");
    const row = momentRow(moment, session, el("footer", {}, link, tracer));
    rows.set(moment, row);
    return row;
  }

  function draw() {
    if (traced && led.length)
      drawLines(
        canvas,
        led.map(({ from, kind }) => ({ kind, row: rowOf(from) })),
        rowOf(traced),
      );
    else fill(canvas);
  }

  function show() {
    const needed = new Set([linked, traced, ...led.map((cause) => cause.from)]);
    const shown = story.filter((moment, index) => index >= hiddenBefore || needed.has(moment));
    fill(list, shown.map(rowOf));
    for (const [moment, row] of rows) {
      row.classList.toggle("traced", moment === traced);
      row.dataset.cause = led.find((cause) => cause.from === moment)?.kind ?? "";
    }
    earlier.hidden = shown.length === story.length;
    fill(earlier, `Show earlier (${counted(story.length - shown.length, "event")} not shown)`);
    draw();
  }

  /** @param {Moment} moment */
  function trace(moment) {
    [traced, led] = [moment, causes(moment, story)];
    onTrace(moment, led);
    show();
    rowOf(moment).focus({ preventScroll: true });
  }

  watchPending(({ calls }) => {
    waiting = new Set(calls.map((call) => call.id));
    for (const [id, link] of answerLinks) link.hidden = !waiting.has(id);
  }, signal);
  const citesLinked = (/** @type {Moment} */ moment) => {
    return moment === linked || objections(moment).some((reason) => reason.steps?.includes(linked?.step ?? 0));
  };
  const traceable = story.filter(isTraceable);
  const first = traceable.find(citesLinked) ?? traceable.at(-1);
  if (first) trace(first);
  else show();
  if (linked) rowOf(linked).setAttribute("aria-current", "step");

  const resizing = new ResizeObserver(draw);
  resizing.observe(list);
  signal.addEventListener("abort", () => resizing.disconnect());
  return el(
    "section",
    { class: "card", "aria-label": "Timeline" },
    earlier,
    el("div", { class: "timeline" }, canvas, list),
  );
}
