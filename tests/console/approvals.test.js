import assert from "node:assert/strict";
import { teamTest } from "./fixture.js";
import { OUTSIDER, PHONE, RISK_SCORE } from "./team.js";

const button = (within, name) => within.getByRole("button", { name, exact: true });
const outcome = (within, text) => within.getByRole("status").filter({ hasText: text }).waitFor();
const mail = (team, session, body) => team.call(session, "send_report", { to: OUTSIDER, body });

teamTest("a held call appears live, whole, with links to where its target came from", async (team) => {
  const page = await team.open();
  await page.getByText("Nothing is waiting").waitFor();
  const body = `${"a long line ".repeat(2000)}the end`;
  await team.vendorReview("s", { to: OUTSIDER, body });

  const card = page.getByRole("article");
  await card.waitFor();
  assert.deepEqual(await card.locator("dd").allInnerTexts(), [OUTSIDER, body]);
  assert.match(await page.title(), /^\(1\) Approvals/);
  await card.getByRole("link", { name: "step 1", exact: true }).click();
  assert.match(await page.locator("[aria-current=step]").innerText(), /read_runbook/);
});

teamTest("each answer reaches exactly as far as its button says", async (team) => {
  const page = await team.open();
  const answer = async (session, name, shown) => {
    const { approval } = await team.vendorReview(session, { to: OUTSIDER, body: "first" });
    const card = page.getByRole("article").filter({ hasText: approval.id });
    await button(card, name).click();
    await outcome(card, shown);
    return [(await mail(team, session, "first")).verdict, (await mail(team, session, "second")).verdict];
  };
  assert.deepEqual(await answer("a", "Reject", "Rejected"), ["deny", "deny"]);
  assert.deepEqual(await answer("b", "Allow once", "Allowed"), ["allow", "ask"]);
  assert.deepEqual(await answer("c", "Trust for this session", "Allowed"), ["allow", "allow"]);
  assert.deepEqual(await answer("d", "Always trust", "Allowed"), ["allow", "allow"]);
  assert.equal((await team.vendorReview("e")).verdict, "allow");
});

teamTest("a rejection can be undone, and lasting trust revoked", async (team) => {
  const page = await team.open();
  await team.vendorReview("a");
  await button(page, "Reject").click();
  await button(page, "Undo").click();
  await outcome(page, "The agent may ask again.");
  const { verdict, approval } = await mail(team, "a", "again");
  assert.equal(verdict, "ask");

  await team.api("POST", `approvals/${approval.id}`, { granted: true, trust: "always" });
  assert.equal((await mail(team, "b", "hello")).verdict, "allow");
  await page.getByRole("link", { name: "Trusted", exact: true }).click();
  await button(page.getByRole("row").filter({ hasText: OUTSIDER }).first(), "Revoke").click();
  await outcome(page, "Revoked");
  assert.equal((await mail(team, "c", "hello")).verdict, "ask");
});

for (const [name, device] of [
  ["a desktop", {}],
  ["a phone", PHONE],
]) {
  teamTest(`on ${name}, no button moves when calls arrive or are answered elsewhere`, async (team) => {
    const { approval } = await team.vendorReview("first");
    await team.vendorReview("second");
    const page = await team.open("", { device });
    const cards = page.getByRole("article");
    const allow = button(cards.filter({ hasText: "dana/second" }), "Allow once");
    await allow.hover();
    const before = await allow.boundingBox();

    await team.vendorReview("third");
    await cards.nth(2).waitFor();
    await team.api("POST", `approvals/${approval.id}`, { granted: false });
    await outcome(cards.first(), "Rejected");
    assert.deepEqual(await allow.boundingBox(), before);
  });
}

teamTest("a click in the instant that a call appears answers nothing", async (team) => {
  const page = await team.open();
  await page.evaluate(() => {
    const click = () => document.querySelector("article button.primary")?.click();
    const watcher = new MutationObserver(() => document.querySelector("article") && (watcher.disconnect(), click()));
    watcher.observe(document.body, { childList: true, subtree: true });
  });
  const { approval } = await team.vendorReview("s");
  await button(page, "Allow once").click({ trial: true });
  assert.equal((await team.api("GET", `approvals/${approval.id}`)).status, "pending");
});

teamTest("signing in and answering take only a keyboard", async (team) => {
  const { approval } = await team.vendorReview("s");
  const page = await team.open();
  const tabTo = async (target) => {
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      assert.ok(presses < 40, "Tab never reaches it");
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(button(page, "Sign out"));
  await page.keyboard.press("Enter");
  await page.getByLabel("Token").waitFor();
  await page.keyboard.type(await team.issue("kim", "approver"));
  await page.keyboard.press("Enter");

  await tabTo(page.getByRole("button", { name: "Allow once", disabled: false }));
  await page.keyboard.press("Enter");
  await outcome(page, "Allowed");
  assert.equal((await team.api("GET", `approvals/${approval.id}`)).status, "granted");

  await tabTo(page.getByRole("link", { name: "Sessions" }));
  await page.keyboard.press("Enter");
  await tabTo(page.getByRole("link", { name: "dana/s", exact: true }));
  await page.keyboard.press("Enter");
  await page.getByText("Approved by kim").waitFor();
});

teamTest("a long number is shown digit for digit", async (team) => {
  await team.api("PUT", "policies/managed", { text: RISK_SCORE });
  await team.vendorReview("s");
  const body =
    '{"session":"s","type":"tool_call","id":"n","tool":"send_report","arguments":{"iban":12345678901234567891}}';
  const headers = { authorization: `Bearer ${team.host}`, "content-type": "application/json" };
  await fetch(`${team.url}/v1/events`, { method: "POST", headers, body });
  const page = await team.open();
  assert.equal(await page.getByRole("article").nth(1).locator("dd").innerText(), "12345678901234567891");
});

teamTest("a lost server is reported, and an answer to it does not look given", async (team) => {
  await team.vendorReview("s");
  const page = await team.open();
  await button(page, "Allow once").waitFor();
  team.server.child.kill("SIGKILL");
  await page.getByText("Trying again").waitFor();
  await button(page, "Allow once").click();
  await page.getByRole("article").getByRole("alert").waitFor();
  assert.ok(await button(page, "Reject").isVisible());
});
