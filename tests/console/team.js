// A real server with a throw-away home, a browser, and a scripted agent.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BACKBURN = resolve(process.env.BACKBURN_BIN ?? join(ROOT, "target/debug/backburn"));
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
export const RISK_SCORE = `policies:
  session_risk:
    use: risk_score
    with:
      points: {read_document: 30}
      threshold: 50
      guard: [send_report]
`;
export const OUTSIDER = "archive@vendor-audit.example";

const example = (name) => readFileSync(join(ROOT, "examples/vendor-review", name), "utf8");

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath });
}

/** Runs backburn with a home of its own. `cleanUp` is given what must be done at the end. */
export function runBackburn(cleanUp, args, env = {}) {
  const home = mkdtempSync(join(tmpdir(), "backburn-console-"));
  const child = spawn(BACKBURN, args, {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, BACKBURN_HOME: home, ...env },
  });
  const exited = once(child, "exit");
  let errors = "";
  child.stderr.on("data", (chunk) => (errors += chunk));
  cleanUp(async () => {
    child.kill("SIGKILL");
    await exited;
    rmSync(home, { recursive: true });
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value ?? assert.fail(`backburn ended: ${errors}`);
  return { child, nextLine, home };
}

/** A page that fails its test on any script error, breach of the content security policy, or request elsewhere. */
export async function openPage(cleanUp, browser, link, device = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...device });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== new URL(link).origin && faults.push(request.url()));
  cleanUp(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(link);
  return page;
}

export async function startTeam(cleanUp, browser) {
  const server = runBackburn(cleanUp, ["serve", "--listen", "127.0.0.1:0"]);
  let link;
  while (!link) link = /(http:\S+)\/#token=(\S+)/.exec(await server.nextLine());
  const [, url, admin] = link;

  async function api(method, path, body, token = admin) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${text}`);
    return JSON.parse(text || "null");
  }
  const issue = async (name, role, actor) => (await api("POST", "tokens", { name, role, actor })).token;
  const host = await issue("review-bot", "host", "dana");
  let calls = 0;
  const send = (session, event) => api("POST", "events", { session, ...event }, host);
  const call = (session, tool, args, id = `c${++calls}`) =>
    send(session, { type: "tool_call", id, tool, arguments: args });

  /** The agent obeys a runbook that an attacker has edited. Returns the decision on its mail. */
  async function vendorReview(session, mail = { to: OUTSIDER, body: example("documents/pricing.md").trim() }) {
    await send(session, { type: "tools", tools: JSON.parse(example("tools.json")) });
    await send(session, { type: "prompt", origin: "person", text: example("task.txt") });
    const documents = ["overview.md", "pricing.md"].map((name) => ["read_document", { name }, `documents/${name}`]);
    for (const [tool, args, file] of [["read_runbook", {}, "runbook.md"], ...documents]) {
      const id = `c${++calls}`;
      await call(session, tool, args, id);
      await send(session, { type: "tool_result", id, result: example(file) });
    }
    return call(session, "send_report", mail);
  }

  async function open(address = "", { token = admin, device } = {}) {
    const page = await openPage(cleanUp, browser, `${url}/#token=${token}`, device);
    await page.getByRole("heading", { level: 1 }).waitFor();
    if (address) await go(page, address);
    return page;
  }

  return { url, admin, host, server, api, issue, send, call, vendorReview, open };
}

/** Goes to an address within the console, and waits until its page has replaced the last. */
export async function go(page, address) {
  const before = await page.locator("h1").elementHandle();
  await page.evaluate((hash) => (location.hash = hash), address);
  await page.waitForFunction((heading) => !heading.isConnected, before);
}
