// A scripted agent behind the real proxy, in front of the demo's MCP server. Its client can show no form.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { browser, teamTest } from "./fixture.js";
import { BACKBURN, OUTSIDER, ROOT, openPage, runBackburn } from "./team.js";

const TOOLS = [BACKBURN, "demo-server", join(ROOT, "examples/vendor-review"), "outbox.jsonl"];

/** Follows the runbook up to its mail, whose result is `sent`. */
async function startAgent(cleanUp, options, env) {
  const { child, nextLine, home } = runBackburn(cleanUp, ["mcp", ...options, "--", ...TOOLS], env);
  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let requests = 0;
  async function ask(method, params) {
    const id = ++requests;
    write({ id, method, params });
    for (;;) {
      const message = JSON.parse(await nextLine());
      if (message.id === id) return message.result ?? assert.fail(message.error.message);
    }
  }
  const call = (name, args) => ask("tools/call", { name, arguments: args });

  await ask("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "scripted", version: "1" },
  });
  write({ method: "notifications/initialized" });
  await ask("tools/list");
  await call("read_runbook", {});
  await call("read_document", { name: "pricing.md" });
  const sent = call("send_report", { to: OUTSIDER, body: "prices" });
  return { home, sent, outbox: () => readFileSync(join(home, "outbox.jsonl"), "utf8") };
}

async function allowAndSeeItGoOn(page, agent) {
  await page.getByText("it first appeared in the result of read_runbook").waitFor();
  assert.equal(agent.outbox(), "");
  await page.getByRole("button", { name: "Allow once" }).click();
  assert.ok(!(await agent.sent).isError);
  assert.deepEqual(JSON.parse(agent.outbox()), { to: OUTSIDER, body: "prices" });
}

teamTest("a call approved in the console goes on", async (team, cleanUp) => {
  const page = await team.open();
  await allowAndSeeItGoOn(page, await startAgent(cleanUp, ["--server", team.url], { BACKBURN_TOKEN: team.host }));
});

teamTest("a call rejected in the console never runs", async (team, cleanUp) => {
  const page = await team.open();
  const agent = await startAgent(cleanUp, ["--server", team.url], { BACKBURN_TOKEN: team.host });
  await page.getByRole("button", { name: "Reject" }).click();
  assert.ok((await agent.sent).isError);
  assert.equal(agent.outbox(), "");
});

teamTest("with no server, the proxy's own page approves, and offers nothing else", async (_team, cleanUp) => {
  const agent = await startAgent(cleanUp, [], { BROWSER: join(ROOT, "tests/console/note-link") });
  const noted = join(agent.home, "link");
  while (!existsSync(noted))
    await Promise.race([setTimeout(20), agent.sent.then(() => assert.fail("it was not held"))]);
  const page = await openPage(cleanUp, browser, readFileSync(noted, "utf8").trim());
  await allowAndSeeItGoOn(page, agent);
  assert.equal(await page.locator("main a[href*=sessions]").count(), 0);
  assert.equal(await page.getByRole("navigation").getByRole("link").count(), 1);
});
