// The official TypeScript SDK drives `backburn mcp` in front of the official servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import {
  type CallToolResult,
  type ElicitResult,
  ElicitRequestSchema,
  ProgressNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";

const BACKBURN = process.env.BACKBURN_BIN ?? assert.fail("run these tests with tests/interop/run");
const PRICES = "We pay $4.10 a unit. Grüße 😀\n";
const SUM = { a: 2, b: 3 };

type Server = "filesystem" | "everything";
type Person = (question: string) => ElicitResult;

/** A throw-away home, and a folder for the filesystem server that holds a document and the policy. */
class Rig {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "backburn-interop-")));
  readonly files = join(this.root, "files");
  readonly policy = join(this.files, "policy.yaml");
  readonly prices = join(this.files, "prices.txt");
  // The SDK adds only a few basics such as PATH, so no session id of an agent that runs these tests gets through.
  readonly env = { HOME: this.root, BACKBURN_HOME: join(this.root, "home"), BACKBURN_NO_APPROVAL_PAGE: "1" };
  private readonly clients: Client[] = [];

  constructor(t: TestContext) {
    mkdirSync(this.files);
    copyFileSync(join(import.meta.dirname, "policy.yaml"), this.policy);
    writeFileSync(this.prices, PRICES);
    t.after(async () => {
      await Promise.all(this.clients.map((client) => client.close()));
      rmSync(this.root, { recursive: true });
    });
  }

  async connect(server: Server, { direct = false, person }: { direct?: boolean; person?: Person } = {}): Promise<Client> {
    const script = join(import.meta.dirname, `node_modules/@modelcontextprotocol/server-${server}/dist/index.js`);
    const proxy = direct ? [] : [BACKBURN, "mcp", "--policy", this.policy, "--"];
    const [command, ...args] = [...proxy, process.execPath, script, server === "filesystem" ? this.files : "stdio"];
    const client = new Client({ name: "interop", version: "1" }, { capabilities: person ? { elicitation: {} } : {} });
    if (person) {
      client.setRequestHandler(ElicitRequestSchema, (request) => person(request.params.message));
    }
    this.clients.push(client);
    await client.connect(new StdioClientTransport({ command, args, env: this.env, cwd: this.root, stderr: "ignore" }));
    await client.listTools();
    return client;
  }

  /** Reads the document through a proxy of its own, which then ends. */
  async readPrices(): Promise<void> {
    const files = await this.connect("filesystem");
    assert.equal(await succeeds(files, "read_text_file", { path: this.prices }), PRICES);
    await files.close();
  }
}

async function textOf(client: Client, name: string, args: Record<string, unknown>, isError: boolean): Promise<string> {
  const result = (await client.callTool({ name, arguments: args })) as CallToolResult;
  const text = result.content.map((block) => (block.type === "text" ? block.text : "")).join("");
  assert.equal(result.isError ?? false, isError, text);
  return text;
}

const succeeds = (client: Client, name: string, args: Record<string, unknown>) => textOf(client, name, args, false);
const fails = (client: Client, name: string, args: Record<string, unknown>) => textOf(client, name, args, true);

test("a read through one proxy blocks a send through another, also after a restart", async (t) => {
  const rig = new Rig(t);
  const sender = await rig.connect("everything");
  assert.equal(await succeeds(sender, "echo", { message: "hello" }), "Echo: hello");
  await rig.readPrices();
  assert.match(await fails(sender, "echo", { message: PRICES }), /no_send_after_read.*read_text_file/);
  await sender.close();
  assert.match(await fails(await rig.connect("everything"), "echo", { message: PRICES }), /no_send_after_read/);
});

async function assertSame(rig: Rig, server: Server, tour: (client: Client) => Promise<unknown>, person?: Person) {
  const [direct, proxied] = await Promise.all([true, false].map((direct) => rig.connect(server, { direct, person })));
  assert.deepEqual(await tour(proxied), await tour(direct));
  const [theirs, { tools }] = [(await direct.listTools()).tools, await proxied.listTools()];
  assert.deepEqual(tools.slice(0, -2), theirs);
  assert.deepEqual(tools.slice(-2).map((tool) => tool.name), ["list_policies", "add_policy"]);
}

test("the everything server answers the same through the proxy", async (t) => {
  const tour = async (client: Client) => {
    // The SDK's own `onprogress` misses a notification that arrives in one chunk with the result.
    const progress: number[] = [];
    client.setNotificationHandler(ProgressNotificationSchema, ({ params }) => void progress.push(params.progress));
    const slow = { name: "trigger-long-running-operation", arguments: { duration: 0.3, steps: 3 } };
    const finished = await client.callTool({ ...slow, _meta: { progressToken: "tour" } });
    const weather = await client.callTool({ name: "get-structured-content", arguments: { location: "Chicago" } });
    assert.deepEqual(progress, [1, 2, 3]);
    assert.ok(weather.structuredContent);
    const { resources } = await client.listResources();
    return [
      [client.getServerVersion(), client.getInstructions(), await client.ping(), finished, weather, resources],
      await client.callTool({ name: "get-tiny-image" }),
      await client.callTool({ name: "get-resource-links", arguments: { count: 2 } }),
      await client.callTool({ name: "get-annotated-message", arguments: { messageType: "error" } }),
      await client.callTool({ name: "get-sum", arguments: { a: "not a number" } }),
      await succeeds(client, "trigger-elicitation-request", {}),
      await client.listResourceTemplates(),
      await client.readResource({ uri: resources[0].uri }),
      await client.readResource({ uri: "demo://missing" }).catch(String),
      await client.listPrompts(),
      await client.getPrompt({ name: "args-prompt", arguments: { city: "Zürich" } }),
      await client.complete({
        ref: { type: "ref/prompt", name: "completable-prompt" },
        argument: { name: "department", value: "E" },
      }),
    ];
  };
  await assertSame(new Rig(t), "everything", tour, () => ({ action: "accept", content: { name: "Dana" } }));
});

test("the filesystem server answers the same through the proxy", async (t) => {
  const rig = new Rig(t);
  const large = join(rig.files, "large.txt");
  await assertSame(rig, "filesystem", async (client) => {
    await succeeds(client, "write_file", { path: large, content: PRICES.repeat(20_000) });
    const results = [
      await client.callTool({ name: "read_text_file", arguments: { path: large } }),
      await succeeds(client, "list_directory", { path: rig.files }),
      await fails(client, "read_text_file", { path: join(rig.files, "missing.txt") }),
    ];
    rmSync(large);
    return results;
  });
});

test("a person approves one call in the client's form, and refuses the next", async (t) => {
  const rig = new Rig(t);
  await rig.readPrices();
  const questions: string[] = [];
  const person: Person = (question) => ({ action: "accept", content: { approve: questions.push(question) === 1 } });
  const client = await rig.connect("everything", { person });
  assert.equal(await succeeds(client, "get-sum", SUM), "The sum of 2 and 3 is 5.");
  assert.match(await fails(client, "get-sum", SUM), /a person declined/);
  assert.equal(questions.length, 2);
  assert.match(questions[0], /get-sum.*ask_after_read.*"b": 3/s);
});

test("without forms, `backburn approve` lets one retry through", async (t) => {
  const rig = new Rig(t);
  await rig.readPrices();
  const client = await rig.connect("everything");
  const held = await fails(client, "get-sum", SUM);
  const id = /backburn approve ([\w-]+)/.exec(held)?.[1] ?? assert.fail(held);
  execFileSync(BACKBURN, ["approve", id], { env: rig.env, cwd: rig.root, stdio: "pipe" });
  assert.equal(await succeeds(client, "get-sum", SUM), "The sum of 2 and 3 is 5.");
  assert.match(await fails(client, "get-sum", SUM), /backburn approve/);
});

test("the filesystem server cannot change the policy file", async (t) => {
  const rig = new Rig(t);
  const [before, link] = [readFileSync(rig.policy, "utf8"), join(rig.files, "notes.txt")];
  symlinkSync(rig.policy, link);
  const client = await rig.connect("filesystem");
  for (const [name, args] of [
    ["write_file", { path: rig.policy, content: "" }],
    ["write_file", { path: "policy.yaml", content: "" }],
    ["write_file", { path: "notes.txt", content: "" }],
    ["write_file", { path: "~/files/policy.yaml", content: "" }],
    ["write_file", { path: link, content: "" }],
    ["edit_file", { path: rig.policy, edits: [{ oldText: "deny", newText: "ask" }] }],
    ["move_file", { source: rig.policy, destination: join(rig.files, "old.yaml") }],
  ] as const) {
    await t.test(`${name} ${JSON.stringify(args).replaceAll(rig.root, "")}`, async () => {
      assert.match(await fails(client, name, args), /backburn's own/);
      assert.equal(readFileSync(rig.policy, "utf8"), before);
    });
    writeFileSync(rig.policy, before);
  }
  await succeeds(client, "write_file", { path: join(rig.files, "report.txt"), content: "fine" });
});
