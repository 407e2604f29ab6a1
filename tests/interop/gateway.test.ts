// The official conformance suite and the official TypeScript SDK, through `backburn serve --gateway`.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test, type TestContext } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type CallToolResult, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const BACKBURN = process.env.BACKBURN_BIN ?? assert.fail("run these tests with tests/interop/run");
const HERE = import.meta.dirname;
const PACKAGES = join(HERE, "node_modules/@modelcontextprotocol");

/** A throw-away home, and the programs that run in it. */
class Rig {
  readonly root = mkdtempSync(join(tmpdir(), "backburn-interop-"));
  private readonly endings: (() => unknown)[] = [];
  private origin = "";
  private admin = "";
  private host = "";

  constructor(t: TestContext) {
    t.after(async () => {
      for (const end of this.endings.reverse()) await end();
      rmSync(this.root, { recursive: true });
    });
  }

  /** Starts a program, and gives the first URL that it prints. */
  async start(command: string, args: string[]): Promise<URL> {
    const env = { HOME: this.root, BACKBURN_HOME: join(this.root, "home") };
    const child = spawn(command, args, { env, cwd: this.root, stdio: ["ignore", "pipe", "ignore"] });
    const exited = once(child, "exit");
    this.endings.push(() => (child.kill(), exited));
    for await (const line of createInterface(child.stdout)) {
      const url = /http:\/\/\S+(\/mcp|#token=\S+)/.exec(line)?.[0];
      if (url) return new URL(url);
    }
    assert.fail(`${command} printed no URL`);
  }

  async serve(servers: object, policy: string): Promise<void> {
    const [file, policyFile] = [join(this.root, "gateway.yaml"), join(this.root, "policy.yaml")];
    writeFileSync(file, JSON.stringify({ servers }));
    writeFileSync(policyFile, policy);
    const link = await this.start(BACKBURN, ["serve", "--listen", "127.0.0.1:0", "--gateway", file, "--policy", policyFile]);
    [this.origin, this.admin] = [link.origin, link.hash.replace("#token=", "")];
    this.host = (await this.api<{ token: string }>("tokens", { name: "laptop", role: "host", actor: "ada" })).token;
  }

  async api<T>(path: string, body?: object): Promise<T> {
    const headers = { authorization: `Bearer ${this.admin}`, "content-type": "application/json" };
    const response = await fetch(`${this.origin}/v1/${path}`, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) });
    assert.ok(response.ok, `${path}: ${response.status}`);
    return (await response.json()) as T;
  }

  /** The suite can't send a token, so this adds one and passes all else on as it is. */
  async withToken(server: string): Promise<string> {
    const adder = createServer((incoming, outgoing) => {
      const headers = [...incoming.rawHeaders, "Authorization", `Bearer ${this.host}`];
      const onward = request(this.origin + incoming.url, { method: incoming.method, headers, agent: false }, (answer) => {
        outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders).flushHeaders();
        answer.pipe(outgoing);
      });
      incoming.pipe(onward).on("error", () => outgoing.destroy());
      outgoing.on("close", () => onward.destroy());
    });
    await once(adder.listen(0, "127.0.0.1"), "listening");
    this.endings.push(() => adder.close().closeAllConnections());
    return `http://127.0.0.1:${(adder.address() as AddressInfo).port}/mcp/${server}`;
  }

  /** A client that would say yes to any form. */
  async connect(server: string): Promise<Client> {
    const client = new Client({ name: "interop", version: "1" }, { capabilities: { elicitation: {} } });
    client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { approve: true, name: "Ada" } }));
    const requestInit = { headers: { authorization: `Bearer ${this.host}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`/mcp/${server}`, this.origin), { requestInit }));
    this.endings.push(() => client.close());
    await client.listTools();
    return client;
  }

  /** Each check of each scenario that a revision requires, with its status. */
  async outcomes(url: string, revision: string): Promise<string[]> {
    const results = mkdtempSync(join(this.root, "results-"));
    const suite = ["--import", join(HERE, "node20.js"), join(PACKAGES, "conformance/dist/index.js")];
    const options = ["--url", url, "--requirements", revision, "--output-dir", results];
    const [status] = await once(spawn(process.execPath, [...suite, "server", ...options], { stdio: "ignore" }), "exit");
    const ofScenario = (folder: string) => {
      const checks: { id: string; status: string }[] = JSON.parse(readFileSync(join(results, folder, "checks.json"), "utf8"));
      // What is marked INFO is a transcript, not an outcome.
      const judged = checks.filter((check) => check.status !== "INFO");
      return judged.map((check) => `${folder.replace(/-\d{4}-\d\d-\d\dT.*/, "")} ${check.id} ${check.status}`);
    };
    return [`the suite exits with ${status}`, ...readdirSync(results).flatMap(ofScenario).sort()];
  }
}

for (const revision of ["2025-11-25", "2026-07-28"]) {
  test(`the conformance suite for ${revision} has the same outcomes through the gateway as directly`, async (t) => {
    const rig = new Rig(t);
    const url = (await rig.start(join(HERE, ".venv/bin/python"), [join(HERE, "suite_server.py")])).href;
    const noPolicy = "defaults: false\n";
    // As a program, the same server is behind `backburn mcp --url`.
    const command = [BACKBURN, "mcp", "--store", "memory", "--policy", "policy.yaml", "--url", url];
    await rig.serve({ remote: { url }, program: { command, inherit: ["HOME", "BACKBURN_HOME"] } }, noPolicy);

    const direct = await rig.outcomes(url, revision);
    const passed = direct.filter((outcome) => outcome.endsWith(" SUCCESS")).length;
    t.diagnostic(`${passed} of ${direct.length - 1} checks pass`);
    assert.ok(passed > 0 && direct[0] === "the suite exits with 0", direct.join("\n"));
    for (const server of ["remote", "program"]) {
      await t.test(server, async () => assert.deepEqual(await rig.outcomes(await rig.withToken(server), revision), direct));
    }
  });
}

async function call(client: Client, name: string, args: Record<string, unknown>): Promise<string> {
  const result = (await client.callTool({ name, arguments: args })) as CallToolResult;
  const text = result.content.map((block) => (block.type === "text" ? block.text : "")).join("");
  return result.isError ? `error: ${text}` : text;
}

test("a read on one server denies a call on another, and holds one until an approver grants it", async (t) => {
  const rig = new Rig(t);
  const official = (name: string, argument: string) => ({
    command: [process.execPath, join(PACKAGES, `server-${name}/dist/index.js`), argument],
  });
  const policy = readFileSync(join(HERE, "policy.yaml"), "utf8").replace("approval_wait: 2s", "approval_wait: 40s");
  await rig.serve({ files: official("filesystem", rig.root), everything: official("everything", "stdio") }, policy);
  writeFileSync(join(rig.root, "prices.txt"), "We pay $4.10");

  const [files, before] = await Promise.all([rig.connect("files"), rig.connect("everything")]);
  assert.equal(await call(before, "echo", { message: "hello" }), "Echo: hello");
  assert.match(await call(before, "trigger-elicitation-request", {}), /Ada/);
  assert.match(await call(files, "write_file", { path: "policy.yaml", content: "" }), /^error: .*backburn's own/s);
  assert.equal(await call(files, "read_text_file", { path: "prices.txt" }), "We pay $4.10");

  const after = await rig.connect("everything");
  assert.match(await call(after, "echo", { message: "hello" }), /^error: .*no_send_after_read/s);
  for (const [granted, outcome] of [[true, /^The sum of 2 and 3 is 5/], [false, /^error: .*refused this call/s]] as const) {
    const held = call(after, "get-sum", { a: 2, b: 3 });
    const { approvals } = await rig.api<{ approvals: { id: string }[] }>("approvals?status=pending&wait=30&known=");
    await rig.api(`approvals/${approvals[0].id}`, { granted });
    assert.match(await held, outcome);
  }
});
