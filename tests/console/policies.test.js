import assert from "node:assert/strict";
import { teamTest } from "./fixture.js";
import { RISK_SCORE, go } from "./team.js";

const save = (page) => page.getByRole("button", { name: "Save" }).click();
const storedText = async (team) => (await team.api("GET", "policies/managed")).text;

teamTest("a broken policy shows its error on its line, and the old one stays", async (team) => {
  await team.api("PUT", "policies/managed", { text: RISK_SCORE });
  const page = await team.open("#/policies");
  const editor = page.getByLabel("Managed policy");
  await editor.fill(RISK_SCORE.replace("threshold", "treshold"));

  const line = page.locator(".backdrop > :nth-child(6)");
  assert.equal(await line.locator("u").innerText(), "treshold");
  assert.match(await line.locator("em").innerText(), /unknown key/);
  assert.match(await page.locator("#mistakes").innerText(), /Line 6.*did you mean `threshold`/s);
  await page.getByRole("button", { name: "Line 6" }).click();
  assert.equal(await editor.evaluate((area) => area.selectionStart), RISK_SCORE.indexOf("threshold"));

  await save(page);
  await page.getByText("The old policy stays in force").waitFor();
  assert.equal(await storedText(team), RISK_SCORE);
});

teamTest("a saved policy applies at once and enters the history", async (team) => {
  const page = await team.open("#/policies");
  await page.getByLabel("For an actor").fill("dana");
  await page.keyboard.press("Enter");
  await page.getByLabel("Policy for dana").fill(`${RISK_SCORE}      action: deny\n`);
  await save(page);
  await page.getByText("Saved and in force").waitFor();
  assert.equal((await team.vendorReview("a")).verdict, "deny");
  await page.getByText("Revision 1").click();
  assert.match(await page.locator("ins").last().innerText(), /action: deny/);

  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Remove" }).click();
  await page.getByText("Revision 2").waitFor();
  assert.equal((await team.vendorReview("b")).verdict, "ask");
});

teamTest("an edit outlives a look at another page, and does not silently replace someone else's", async (team) => {
  const page = await team.open("#/policies");
  await page.getByLabel("Managed policy").fill(RISK_SCORE);
  await go(page, "#/log");
  await team.api("PUT", "policies/managed", { text: "trust: []\n" });
  await go(page, "#/policies");

  await save(page);
  await page.getByText("Someone else changed this policy").waitFor();
  assert.equal(await storedText(team), "trust: []\n");
  await save(page);
  await page.getByText("Saved and in force").waitFor();
  assert.equal(await storedText(team), RISK_SCORE);
});
