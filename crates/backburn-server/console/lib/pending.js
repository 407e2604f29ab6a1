// The calls that wait for a person, kept current by one long poll that every page shares.

/** @import { HeldCall } from "../types.js" */
import { api } from "./api.js";

const WAIT_SECONDS = 25;
const RETRY_MS = 2000;
/** Past this many the ids would not fit in an address, so the list is fetched at intervals. */
const MOST_KNOWN = 200;

/** @typedef {{calls: HeldCall[], isLive: boolean}} Pending */

/** @type {Pending | undefined} */
let latest;
const changes = new EventTarget();

/** @param {Pending} pending */
function publish(pending) {
  latest = pending;
  changes.dispatchEvent(new Event("change"));
}

/** Calls the listener now if the list is known, and whenever it changes.
 * @param {(pending: Pending) => void} listener @param {AbortSignal} signal */
export function watchPending(listener, signal) {
  const tell = () => latest && listener(latest);
  changes.addEventListener("change", tell, { signal });
  tell();
}

/** @param {AbortSignal} signal */
export async function pollPending(signal) {
  const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  latest = /** @type {Pending | undefined} */ (undefined);
  while (!signal.aborted) {
    const known = latest?.calls.map((call) => call.id) ?? [];
    const waits = latest?.isLive && known.length <= MOST_KNOWN;
    try {
      const path = `approvals?status=pending${waits ? `&wait=${WAIT_SECONDS}&known=${known.join(",")}` : ""}`;
      /** @type {{approvals: HeldCall[]}} */
      const { approvals } = await api(path, { signal });
      publish({ calls: approvals, isLive: true });
      if (approvals.length > MOST_KNOWN) await pause();
    } catch {
      if (!signal.aborted) publish({ calls: latest?.calls ?? [], isLive: false });
      await pause();
    }
  }
}
