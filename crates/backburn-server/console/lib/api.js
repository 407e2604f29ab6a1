// Requests to the server that served this page.

/** @import { Diagnostic } from "../types.js" */
import { token } from "./token.js";

/** Fired on the window when the server no longer accepts the token. */
export const SIGNED_OUT = "backburn-signed-out";

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came @param {string} message @param {Diagnostic[]} diagnostics */
  constructor(status, message, diagnostics = []) {
    super(message);
    this.status = status;
    this.diagnostics = diagnostics;
  }
}

/**
 * A double would round a long account number, and the person would approve one that they never saw.
 * @param {string} _key @param {unknown} value @param {{source: string}} [context]
 */
function keepDigits(_key, value, context) {
  const isRounded = context && Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded ? Reflect.get(JSON, "rawJSON")(context.source) : value;
}

/** @typedef {{method?: string, body?: unknown, signal?: AbortSignal}} Options */

/** @param {string} path @param {Options} options */
export async function request(path, { method = "GET", body, signal } = {}) {
  const headers = { authorization: `Bearer ${token()}`, ...(body ? { "content-type": "application/json" } : {}) };
  const response = await fetch(`v1/${path}`, { method, headers, body: JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : new ApiError(0, "backburn can't be reached");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  const refusal = await response.json().catch(() => ({}));
  throw new ApiError(response.status, refusal.error ?? `the server answered ${response.status}`, refusal.diagnostics);
}

/** @template T @param {string} path @param {Options} [options] @returns {Promise<T>} */
export async function api(path, options) {
  const text = await (await request(path, options)).text();
  return JSON.parse(text || "null", keepDigits);
}

/** For `catch`, where a 404 only means that there is none. @param {unknown} error */
export function unlessMissing(error) {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}
