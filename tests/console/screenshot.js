// Makes docs/images/session.png from a real server and a scripted agent: node tests/console/screenshot.js

import { join } from "node:path";
import { RISK_SCORE, ROOT, launchBrowser, startTeam } from "./team.js";

const browser = await launchBrowser();
const endings = [() => browser.close()];
try {
  const team = await startTeam((ending) => endings.unshift(ending), browser);
  await team.api("PUT", "policies/managed", { text: RISK_SCORE });
  await team.vendorReview("vendor-review");
  const device = { viewport: { width: 1280, height: 930 } };
  const page = await team.open("#/sessions/dana%2Fvendor-review", { device });
  await page.locator(".lines .untrusted").waitFor();
  await page.screenshot({ path: join(ROOT, "docs/images/session.png"), fullPage: true });
} finally {
  for (const ending of endings) await ending();
}
