// Sets up an empty server against a real Gitea, and signs in through it.
// tests/it/forges/gitea/sign_in.rs starts both.
import assert from "node:assert/strict";
import { launch } from "./harness.js";

const { turnaround, code, gitea, host, token, id, secret, password, team } = JSON.parse(process.argv[2]);
const browser = await launch();

/** @typedef {import("playwright-core").Page} Page */

/**
 * Opens the server in a browser that has no cookies.
 * @param {(page: Page) => Promise<void>} use
 */
async function visit(use) {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(turnaround);
  await use(page).catch(async (error) => {
    throw new Error(`at ${page.url()}: ${await page.locator("body").innerText()}`, { cause: error });
  });
  await page.close();
}

/**
 * @param {Page} page
 * @param {string} login
 */
async function signIn(page, login) {
  await page.getByRole("link", { name: "Sign in with Gitea" }).click();
  await page.locator("#user_name").fill(login);
  await page.locator("#password").fill(password);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Authorize Application" }).click();
  await page.waitForURL(`${turnaround}/**`);
}

/**
 * Waits until the list has the pull requests of exactly these repositories.
 * @param {Page} page
 * @param {string[]} expected
 */
async function listShows(page, expected) {
  for (let tries = 1; ; tries++) {
    await page.goto(`${turnaround}/pulls?range=all`);
    const shown = [...new Set((await page.content()).match(/(?<=Change acme\/)\w+/g))].sort();
    if (String(shown) === String(expected) || tries === 60) return assert.deepEqual(shown, expected);
    await page.waitForTimeout(500);
  }
}

try {
  await visit(async (page) => {
    await page.getByLabel("Code").fill(code);
    await page.keyboard.press("Enter");
    for (const typed of ["not-a-token-at-all", token]) {
      const form = page.getByRole("form", { name: "Gitea or Forgejo" });
      await form.getByLabel("Web address").fill(gitea);
      await form.getByLabel("Access token").fill(typed);
      await form.getByRole("button", { name: "Add Gitea" }).click();
      if (typed !== token) await page.getByRole("alert").getByText("wrong or has expired").waitFor();
    }
    await page.getByLabel("Client id").fill(id);
    await page.getByLabel("Client secret").fill(secret);
    await page.getByLabel("Organisation whose members may sign in").fill("acme");
    await page.getByRole("button", { name: "Turn sign-in on" }).click();
    await page.getByText("People sign in with Gitea").waitFor();
    await page.getByRole("checkbox", { name: `${host}/acme/*` }).check();
    await page.getByRole("button", { name: "Read these repositories" }).click();
    await page.getByRole("link", { name: "Sign in and open the dashboard" }).click();
    await signIn(page, "ines");
    await listShows(page, ["api", "vault", "web"]);
    assert.equal((await page.goto(`${turnaround}/setup`))?.status(), 200, "an owner is an admin");
  });

  await visit(async (page) => {
    await signIn(page, "bo");
    await listShows(page, ["api", "web"]);
    const statusOf = async (/** @type {string} */ path) => (await page.goto(turnaround + path))?.status();
    assert.equal(await statusOf("/repos/acme/vault/pulls/1"), 404);
    assert.equal(await statusOf("/setup"), 403);
    assert.equal(await statusOf("/repos/acme/web/pulls/1"), 200);

    const share = async (/** @type {string} */ repo) => {
      const address = `${turnaround}/charts/reviewer-load/share?repo=${repo}`;
      const made = await page.request.post(address, { headers: { origin: turnaround }, maxRedirects: 0 });
      return made.headers().location.replace("/boards?new=", `${turnaround}/shared/`);
    };
    const links = [await share("acme/api"), await share("acme/web")];

    const headers = { authorization: `Basic ${btoa(`ines:${password}`)}` };
    const taken = await fetch(`${gitea}/api/v1/teams/${team}/repos/acme/web`, { method: "DELETE", headers });
    assert.equal(taken.status, 204);
    // Before Bo comes back, the server asks Gitea about him with its own token.
    await page.waitForTimeout(1500);
    assert.deepEqual(await Promise.all(links.map(async (link) => (await fetch(link)).status)), [200, 404]);
    await listShows(page, ["api"]);
    assert.equal(await statusOf("/repos/acme/web/pulls/1"), 404);
  });

  await visit(async (page) => {
    await signIn(page, "otto");
    await page.getByRole("alert").getByText("otto").waitFor();
    assert.equal((await page.request.get(`${turnaround}/api/v1/pulls`)).status(), 401);
  });
} finally {
  await browser.close();
}
