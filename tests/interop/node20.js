// The conformance suite imports `globSync`, which Node 20 lacks and no server scenario calls. This lets it load there.

import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const FS = 'export * from "node:fs"; export function globSync() { throw new Error("globSync needs Node 22"); }';

export function resolve(specifier, context, next) {
  const isSuite = context.parentURL?.includes("/@modelcontextprotocol/conformance/dist/");
  return next(specifier === "fs" && isSuite ? `data:text/javascript,${encodeURIComponent(FS)}` : specifier, context);
}

if (isMainThread) {
  register(import.meta.url);
}
