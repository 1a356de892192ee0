// Sets up two empty servers in a browser. tests/it/sync/setup.rs starts them, and a fake GitHub.
import assert from "node:assert/strict";
import { launch } from "./harness.js";

const [byToken, token, byApp, code] = process.argv.slice(2);
const MOST_CLICKS = 5;
const browser = await launch();

/**
 * @param {string} url
 * @param {(page: import("playwright-core").Page) => Promise<void>} use
 */
async function visit(url, use) {
  const page = await browser.newPage();
  await page.goto(url);
  await use(page).catch(async (error) => {
    throw new Error(`at ${page.url()}: ${await page.locator("body").innerText()}`, { cause: error });
  });
  await page.getByRole("link", { name: "All", exact: true }).waitFor();
  assert.match(await page.locator(".answer .big").first().innerText(), /\d/);
}

try {
  await visit(byToken, async (page) => {
    const clicked = [
      page.getByLabel("Token", { exact: true }),
      page.getByRole("button", { name: "Connect" }),
      page.getByRole("checkbox", { name: "acme/web" }),
      page.getByRole("button", { name: "Read these repositories" }),
      page.getByRole("link", { name: "Open the dashboard" }),
    ];
    assert.ok(clicked.length <= MOST_CLICKS);
    const started = Date.now();
    for (const [index, control] of clicked.entries()) {
      await control.click();
      if (index === 0) await page.keyboard.type(token);
    }
    await page.locator(".answer").first().waitFor();
    console.log(`By token: ${clicked.length} clicks, and ${Date.now() - started} ms from the first to the dashboard`);
  });

  await visit(byApp, async (page) => {
    await page.getByLabel("Code").fill(code);
    await page.keyboard.press("Enter");
    for (const onGithub of ["Create it too late", "Create GitHub App"]) {
      await page.getByLabel("Organisation", { exact: true }).fill("acme");
      await page.getByRole("button", { name: "Create the App" }).click();
      await page.getByRole("link", { name: onGithub }).click();
      if (onGithub.includes("late")) await page.getByRole("alert").getByText("works once and for an hour").waitFor();
    }
    // The tab is closed before the App is installed.
    await page.getByRole("link", { name: "Install" }).waitFor();
    await page.goto(`${byApp}/setup`);
    await page.getByRole("link", { name: "Install the App" }).click();
    await page.getByRole("link", { name: "Install", exact: true }).click();
    await page.getByRole("searchbox", { name: "Search the repositories" }).fill("WEB");
    const offered = page.locator("#offered").getByRole("checkbox");
    assert.equal(await offered.count(), 1);
    await offered.check();
    await page.getByRole("button", { name: "Read these repositories" }).click();
    await page.getByText("SAML is not in its way").waitFor();
    await page.getByRole("link", { name: "Sign in and open the dashboard" }).click();
    await page.getByRole("link", { name: /GitHub/ }).click();
    await page.locator("summary", { hasText: "ines" }).waitFor();
  });
} finally {
  await browser.close();
}
