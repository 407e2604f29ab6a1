// The machines that have reported.

/** @import { Host, Visit } from "../types.js" */
import { api } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { relative } from "../lib/format.js";
import { empty, heading, table, tag } from "../parts/widgets.js";

/** @param {Visit} visit */
export async function hosts({ me, signal }) {
  /** @type {{hosts: Host[]}} */
  const found = await api("hosts", { signal });
  const rows = found.hosts
    .toSorted((a, b) => Date.parse(b.last_seen) - Date.parse(a.last_seen))
    .map((host) => [
      el("b", {}, host.name),
      host.actor,
      host.via,
      host.version && [host.version, " ", host.version !== me.version && tag("ask", `server has ${me.version}`)],
      el("code", {}, host.token),
      relative(host.last_seen),
    ]);
  return [
    heading("Hosts", "Which machines have reported, when, and with which version."),
    rows.length
      ? table(["Host", "Actor", "Through", "Version", "Token", "Last seen"], rows)
      : empty("No host has reported", "Give a machine a host's token. It appears here with its first event."),
  ];
}
