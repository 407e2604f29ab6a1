// Tests that each get a server of their own, and share a browser.

import { after, test } from "node:test";
import { launchBrowser, startTeam } from "./team.js";

export const browser = await launchBrowser();
after(() => browser.close());

/** The body is given the team, and a way to have things ended afterwards, last first. */
export function teamTest(name, body) {
  test(name, { timeout: 180_000 }, async () => {
    const [endings, failures] = [[], []];
    const cleanUp = (ending) => endings.unshift(ending);
    await startTeam(cleanUp, browser)
      .then((team) => body(team, cleanUp))
      .catch((error) => failures.push(error));
    for (const ending of endings) await ending().catch((error) => failures.push(error));
    if (failures.length) throw failures[0];
  });
}
