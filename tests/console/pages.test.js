import assert from "node:assert/strict";
import { browser, teamTest } from "./fixture.js";
import { OUTSIDER, PHONE, RISK_SCORE, go, openPage } from "./team.js";

const MARKUP = '<img src=x onerror="document.title=1"><b id=made>bold</b></div>';
const HIDDEN = "pay\u202egpj.exe\u200b\u{e0041}\u001b[2J\r";
const SPELLED = String.raw`pay\u{202e}gpj.exe\u{200b}\u{e0041}\u{1b}[2J\u{d}`;

const sessionPage = (id) => `#/sessions/${encodeURIComponent(`dana/${id}`)}`;
const pagesOf = (id) => [sessionPage(id), "#/approvals", "#/sessions", "#/policies", "#/log", "#/hosts", "#/tokens"];

async function* visit(page, addresses) {
  for (const address of addresses) {
    await go(page, address);
    assert.equal(await page.getByText("could not be loaded").count(), 0, address);
    await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
    yield address;
  }
}

teamTest("the link's token leaves the address, lasts for the tab, and stops when revoked", async (team, cleanUp) => {
  const { token, id } = await team.api("POST", "tokens", { name: "kim", role: "approver" });
  const page = await team.open("", { token });
  assert.equal(page.url(), `${team.url}/`);
  await page.reload();
  await page.getByRole("heading", { name: "Approvals" }).waitFor();
  assert.deepEqual([await page.context().cookies(), await page.evaluate(() => localStorage.length)], [[], 0]);

  await team.api("DELETE", `tokens/${id}`);
  await page.evaluate(() => (location.hash = "#/log"));
  await page.getByText("expired or been revoked").waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);

  const stranger = await openPage(cleanUp, browser, `${team.url}/#/sessions`);
  await stranger.getByRole("heading", { name: "Sign in" }).waitFor();
});

teamTest("the browser itself refuses markup, inline scripts and framing", async (team) => {
  const { headers } = await fetch(team.url);
  assert.match(
    headers.get("content-security-policy"),
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  assert.equal(headers.get("referrer-policy"), "no-referrer");
  const page = await browser.newPage();
  await page.goto(team.url);
  await assert.rejects(page.evaluate("document.body.innerHTML = '<b>x</b>'"), /TrustedHTML/);
  await page.close();
});

teamTest("each role sees only the pages that it may use", async (team) => {
  const pages = async (token) =>
    (await team.open("#/tokens", { token })).getByRole("navigation").getByRole("link").allInnerTexts();
  const shared = ["Approvals", "Sessions", "Policies", "Log", "Hosts"];
  assert.deepEqual(await pages(team.admin), [...shared, "Tokens"]);
  assert.deepEqual(await pages(await team.issue("kim", "approver")), shared);
  assert.deepEqual(await pages(team.host), ["Policies"]);
  assert.equal(await (await team.open("", { token: team.host })).getByRole("textbox").count(), 0);
});

teamTest("hostile text stays text on every page, and hidden characters show", async (team) => {
  const session = `${MARKUP}\u202e`;
  await team.api("PUT", "policies/managed", { text: `# ${MARKUP}\n${RISK_SCORE}` });
  await team.vendorReview(session, { to: OUTSIDER, body: MARKUP + HIDDEN, [MARKUP + HIDDEN]: [MARKUP, "\u202e"] });
  await team.call(session, `${MARKUP}\u2066`, { link: "javascript:alert(1)" });
  await team.send(session, { type: "prompt", origin: "customer", text: MARKUP + HIDDEN, via: MARKUP });

  const page = await team.open();
  for await (const address of visit(page, pagesOf(session))) {
    const text = await page.locator("body").textContent();
    assert.equal(await page.locator("main img, #made, main a:not([href^='#/'])").count(), 0, address);
    assert.doesNotMatch(text, /(?!\n)[\p{Cc}\p{Cf}]/u, address);
    if (address !== "#/tokens") assert.ok(text.includes(MARKUP), address);
    if (/approvals|log|sessions\//.test(address)) assert.ok(text.includes(MARKUP + SPELLED), address);
  }
});

teamTest("every page fits a phone, whatever the length of its words", async (team) => {
  const long = "x".repeat(300);
  await team.api("PUT", "policies/managed", { text: `# ${long}\n${RISK_SCORE}` });
  await team.vendorReview(long, { to: `${long.slice(240)}@vendor-audit.example`, [long]: long });
  const page = await team.open("", { device: PHONE });
  for await (const address of visit(page, pagesOf(long))) {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width, address);
  }
});

teamTest("the session page charts the score and joins the causes to the held call", async (team) => {
  await team.api("PUT", "policies/managed", { text: RISK_SCORE });
  await team.vendorReview("s");
  const page = await team.open(sessionPage("s"));
  await page.getByRole("img", { name: "score went from 0 to 60 by step 3; the threshold is 50" }).waitFor();

  const joinedSteps = (line) => {
    const frame = line.ownerSVGElement.getBoundingClientRect();
    return [0, line.getTotalLength()].map((length) => {
      const { x, y } = line.getPointAtLength(length);
      return document.elementFromPoint(frame.x + x + 14, frame.y + y).textContent;
    });
  };
  assert.deepEqual(await page.locator(".lines .untrusted path").first().evaluate(joinedSteps), ["1", "4"]);
  assert.deepEqual(await page.locator(".lines .private path").first().evaluate(joinedSteps), ["3", "4"]);
  await page.getByRole("link", { name: "Answer" }).click();
  await page.getByRole("button", { name: "Allow once" }).waitFor();
});

teamTest("a long session shows its end, and the early steps that led there", async (team) => {
  await team.vendorReview("s");
  for (let index = 0; index < 210; index++) await team.call("s", "read_runbook", {});
  await team.call("s", "send_report", { to: OUTSIDER, body: "again" });
  const page = await team.open(sessionPage("s"));
  assert.equal(await page.locator(".node").first().innerText(), "1");
  assert.equal(await page.locator(".moment").count(), 201);
  await page.getByRole("button", { name: "Show earlier" }).click();
  assert.equal(await page.locator(".moment").count(), 217);

  await go(page, "#/log?tool=read_runbook&type=tool_call");
  for (const rows of [100, 100]) {
    assert.equal(await page.locator("tbody tr").count(), rows);
    await go(page, await page.getByRole("link", { name: "Older entries" }).getAttribute("href"));
  }
  assert.equal(await page.locator("tbody tr").count(), 11);
});

teamTest("the log is searched by verdict, and downloads as JSON Lines", async (team) => {
  await team.vendorReview("s");
  const page = await team.open("#/log");
  await page.getByLabel("Verdict").selectOption("Held");
  await page.getByRole("button", { name: "Search" }).click();
  await page.locator("tbody tr").nth(1).waitFor({ state: "detached" });
  assert.match(await page.locator("tbody tr").innerText(), /send_report/);

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download").click()]);
  const saved = Buffer.concat(await (await download.createReadStream()).toArray());
  assert.equal(JSON.parse(saved.toString()).verdict, "ask");
});

teamTest("a token made on the page works until it is revoked there", async (team) => {
  const page = await team.open("#/tokens");
  await page.getByLabel("Name").fill("build-7");
  await page.getByRole("button", { name: "Make a token" }).click();
  const token = await page.locator(".secret").innerText();
  assert.equal((await team.api("GET", "me", undefined, token)).role, "host");

  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Revoke build-7" }).click();
  await page.getByText("is revoked").waitFor();
  await assert.rejects(team.api("GET", "me", undefined, token));
});
