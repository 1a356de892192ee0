// The dashboard in a headless browser: on the generated sample, and on real history if it is there.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import axe from "axe-core";
import { IS_FIREFOX, ROOT, launch, serve } from "./harness.js";

const HISTORY = join(ROOT, "..", "shared", "data", "bitcoin-gui.tar.gz");
const needsHistory = { skip: !existsSync(HISTORY) && "needs ../shared" };
const needsEmulation = { skip: IS_FIREFOX && "Playwright cannot switch scripts off or imitate touch in a stock Firefox" };
const WIDE = { width: 1280, height: 720 };
const PHONE = { width: 375, height: 700 };
const MOST_BYTES = 150_000;
const SAME_FOR_ANY_DATA = ["/api", "/definitions", "/status", "/boards", "/badges", "/nudges", "/messages", "/settings/messages", "/settings/hours", "/settings/team", "/teams/platform", "/bots/dependabot"];

let browser, sample, real;
before(async () => {
  [browser, sample, real] = await Promise.all([launch(), serve(["--demo"]), needsHistory.skip ? null : serve([HISTORY])]);
});
after(() => Promise.all([browser?.close(), sample?.stop(), real?.stop()]));

// Runs `use` in a clean profile, and fails on any console error or request to another host.
async function visit(server, options, use) {
  const context = await browser.newContext({ baseURL: server.url, viewport: WIDE, ...options });
  const faults = [];
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("weberror", (error) => faults.push(String(error.error())));
  await context.route((url) => url.origin !== server.url, (route) => {
    faults.push(`request to ${route.request().url()}`);
    return route.abort();
  });
  try {
    const result = await use(await context.newPage());
    assert.deepEqual(faults, []);
    return result;
  } finally {
    await context.close();
  }
}

const json = async (server, path) => (await fetch(server.url + path)).json();

async function addFilter(page, dimension) {
  await page.locator("summary", { hasText: "Add filter" }).click();
  await page.locator(".nested summary").getByText(dimension, { exact: true }).click();
}

async function everyPage(server) {
  const { pulls: [pull] } = await json(server, "/api/v1/pulls?range=all&dated=merged&sort=slowest&limit=1");
  const { milestones: [milestone] } = await json(server, "/api/v1/milestones");
  const { reviewers: [person] } = await json(server, "/api/v1/reviewers?range=all");
  const frozen = await fetch(`${server.url}/charts/stages/freeze?range=all`, { method: "POST", headers: { origin: server.url } });
  return [
    ...["/", "/time-to-merge", "/where-time-goes", "/newcomers", "/reviewers", "/bots", "/milestones", "/teams", "/agreements", "/work", "/brief", "/delivery", "/compare", "/checks", "/areas", "/ai", "/queue", "/standup", "/pulls"].map((path) => `${path}?range=all`),
    `/repos/${pull.repo}/pulls/${pull.number}`,
    `/repos/${milestone.repo}/milestones/${milestone.number}`,
    `/people/${person.login}`,
    new URL(frozen.url).pathname,
    ...["/charts/time-to-merge", "/charts/bot-activity/embed", "/search?q=a"],
    ...(server === sample ? SAME_FOR_ANY_DATA : []),
  ];
}

async function checkPage(page, path) {
  for (const [colorScheme, viewport] of [["light", WIDE], ["dark", PHONE]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    assert.ok(width <= viewport.width, `${path} is ${width} px wide at ${viewport.width} px`);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`), [], `${path}, ${colorScheme}`);
  }
}

describe("every page", { concurrency: 2 }, () => {
  for (const [name, options] of [["the sample", {}], ["real history", needsHistory]]) {
    test(`of ${name} is accessible, fits a phone and is small`, options, async (t) => {
      const server = name === "the sample" ? sample : real;
      let largest = 0;
      for (const path of await everyPage(server)) {
        await visit(server, {}, async (page) => {
          assert.equal((await page.goto(path)).status(), 200, path);
          const bytes = await page.evaluate(() =>
            ["navigation", "resource"].flatMap((kind) => performance.getEntriesByType(kind)).reduce((sum, entry) => sum + entry.encodedBodySize, 0),
          );
          assert.ok(bytes > 1000 && bytes < MOST_BYTES, `${path} loads ${bytes} bytes`);
          largest = Math.max(largest, bytes);
          await checkPage(page, path);
        });
      }
      t.diagnostic(`largest page: ${largest} bytes compressed`);
    });
  }
});

for (const [javaScriptEnabled, colorScheme, viewport] of [[true, "light", WIDE], [true, "dark", PHONE], [false, "light", WIDE]]) {
  const how = `${colorScheme}, ${viewport.width} px, JavaScript ${javaScriptEnabled ? "on" : "off"}`;
  const needs = javaScriptEnabled ? {} : needsEmulation;
  const options = { javaScriptEnabled, colorScheme, viewport, permissions: ["clipboard-read", "clipboard-write"] };

  test(`filter, and drill down to a pull request (${how})`, needs, () =>
    visit(sample, options, async (page) => {
      await page.goto("/");
      await page.getByRole("link", { name: "90 days" }).click();
      await page.locator("summary", { hasText: "Repository" }).click();
      await page.locator(".offers").getByText("acme/api", { exact: true }).click();
      await page.waitForURL(/repo=acme/);
      await addFilter(page, "Label");
      await page.getByRole("textbox", { name: "Label" }).fill("bug");
      await page.keyboard.press("Enter");
      await page.waitForURL(/label=bug/);
      await page.getByRole("navigation", { name: "Sections" }).getByText("Time to merge").click();
      await page.waitForURL(/time-to-merge\?repo=acme\/api&label=bug&range=90d/);
      await page.getByRole("link", { name: "Where the time goes" }).click();
      await page.waitForURL(/where-time-goes\?repo=acme\/api&label=bug&range=90d/);

      const { series } = await json(sample, "/api/v1/time-to-merge?repo=acme/api&label=bug&range=90d");
      const { merged } = series.find((period) => period.merged > 0);
      await page.locator("#stages > summary").click();
      await page.locator('[data-chart="stages-over-time"] a.mark').first().click();
      await page.waitForURL(/\/pulls\?/);
      assert.match(await page.locator("h1").innerText(), new RegExp(`^${merged} pull request`));
      const title = await page.locator("a.title").first().innerText();
      await page.locator("a.title").first().click();
      await page.waitForURL(/\/repos\/acme\/api\/pulls\/\d+/);
      assert.ok((await page.locator("h1").innerText()).startsWith(title));
      assert.match(await page.locator(".timeline").innerText(), /opened it[^]*merged it/);
    }));

  test(`copy a link and open it in a clean profile (${how})`, needs, async () => {
    const chart = '[data-chart="time-to-merge"]';
    const numbers = (page) => page.locator(`${chart} table`).textContent();
    const [shown, links] = await visit(sample, options, async (page) => {
      await page.goto("/time-to-merge?range=90d&team=platform");
      const shown = await numbers(page);
      await page.locator(`${chart} .share summary`).click();
      await page.locator(chart).getByText("Live link").click();
      let live;
      if (javaScriptEnabled) {
        await page.locator(chart).getByText("Copied").waitFor();
        live = await page.evaluate(() => navigator.clipboard.readText());
      } else {
        live = await page.locator("#share code").first().innerText();
        await page.locator(`${chart} .share summary`).click();
      }
      await page.locator(chart).getByText("Frozen link").click();
      await page.waitForURL(/\/frozen\//);
      return [shown, [live, page.url()]];
    });
    assert.equal(links[0], `${sample.url}/charts/time-to-merge?team=platform&range=90d`);
    for (const link of links) {
      await visit(sample, options, async (page) => {
        await page.goto(link);
        assert.equal(await numbers(page), shown);
        assert.match(await page.locator("figcaption").innerText(), /team platform/);
      });
    }
  });

  test(`compare sizes without one team, open a cell, and search (${how})`, needs, () =>
    visit(sample, options, async (page) => {
      await page.goto("/compare?range=90d&not_team=platform");
      await page.locator("summary", { hasText: "Groups" }).click();
      await page.getByRole("combobox", { name: "Group by" }).selectOption("size");
      await page.getByRole("button", { name: "Show", exact: true }).click();
      await page.waitForURL(/group=size/);
      await page.locator("summary", { hasText: "Metrics" }).click();
      await page.getByRole("checkbox", { name: "Unreviewed" }).check();
      await page.getByRole("button", { name: "Show these" }).click();
      await page.waitForURL(/metric=unreviewed/);
      const { groups } = await json(sample, "/api/v1/compare?range=90d&not_team=platform&group=size");
      await page.locator(".scorecard td:nth-child(2) > a").first().click();
      await page.waitForURL(/\/pulls\?/);
      assert.match(await page.locator("h1").innerText(), new RegExp(`^${groups[0].figures.merged.count} pull request`));
      const [reference] = (await page.locator("tbody").first().innerText()).match(/acme\/\w+#\d+/);
      await page.getByRole("searchbox").fill(reference);
      await page.keyboard.press("Enter");
      await page.waitForURL(new RegExp(`/repos/${reference.replace("#", "/pulls/")}`));
    }));

  test(`follow an API example (${how})`, needs, () =>
    visit(sample, options, async (page) => {
      await page.goto("/");
      await page.getByRole("contentinfo").getByText("API").click();
      await page.waitForURL(/\/api(\?|$)/);
      const examples = await Promise.all((await page.locator("a.example").all()).map((link) => link.getAttribute("href")));
      assert.equal(examples.length, Object.keys((await json(sample, "/api/v1/openapi.json")).paths).length);
      for (const example of examples) assert.equal((await fetch(sample.url + example)).status, 200, example);
      const [reply] = await Promise.all([page.waitForResponse(/api\/v1/), page.locator("a.example").first().click()]);
      assert.ok((await reply.json()).time_to_merge.p50 > 0);
    }));
}

test("tooltips show on hover and on focus", () =>
  visit(sample, {}, async (page) => {
    await page.goto("/charts/reviewer-load?range=90d");
    const { reviewers } = await json(sample, "/api/v1/reviewers?range=90d");
    const says = async ({ login, pulls_reviewed }) =>
      assert.ok((await page.locator(".tip").innerText()).startsWith(`${login}\nPull requests reviewed: ${pulls_reviewed}\n`));
    await page.locator(".mark").nth(2).hover();
    await says(reviewers[2]);
    await page.locator(".mark").first().focus();
    await page.keyboard.press("ArrowDown");
    await says(reviewers[1]);
  }));

test("the first touch shows a tooltip, and the second follows the link", needsEmulation, () =>
  visit(sample, { hasTouch: true, viewport: PHONE }, async (page) => {
    await page.goto("/charts/reviewer-load?range=90d");
    await page.locator(".mark").first().tap();
    await page.locator(".tip").waitFor();
    assert.match(page.url(), /charts/);
    await page.locator(".mark").first().tap();
    await page.waitForURL(/\/pulls\?/);
  }));

test("typing in the filter bar finds people, and tables sort", () =>
  visit(sample, {}, async (page) => {
    await page.goto("/reviewers?range=90d");
    await page.locator("#people").getByText("Pending now").click();
    await page.waitForURL(/sort=pending/);
    const column = (await page.locator("#people thead th").allInnerTexts()).findIndex((text) => text.startsWith("Pending now")) + 1;
    const pending = (await page.locator(`#people tbody tr > :nth-child(${column})`).allInnerTexts()).map(Number);
    assert.deepEqual(pending, pending.toSorted((a, b) => b - a));
    assert.ok(pending[0] > pending.at(-1));
    await addFilter(page, "Author");
    await page.getByRole("textbox", { name: "Author" }).fill("amara-ok");
    await page.locator("[open].nested .offers button:only-child", { hasText: "amara-okafor" }).waitFor();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.waitForURL(/author=amara-okafor/);
  }));

test("the overview's headlines are above the fold, and the standup is legible on a projector", () =>
  visit(sample, {}, async (page) => {
    await page.goto("/");
    const headlines = await page.locator(".attention, .answer .big").all();
    assert.equal(headlines.length, 5);
    for (const headline of headlines) {
      const { y, height } = await headline.boundingBox();
      assert.ok(y + height <= WIDE.height);
    }
    await page.goto("/standup");
    const sizes = await page.locator("#content li, #content li *").evaluateAll((all) => all.map((it) => parseFloat(getComputedStyle(it).fontSize)));
    assert.ok(sizes.length > 10 && Math.min(...sizes) >= 14, `text of ${Math.min(...sizes)} px`);
    await page.setViewportSize({ width: 1920, height: 1080 });
    // Lines wrap rather than lose a name, so on a full day the last of them may need scrolling.
    const last = await page.locator(".counted").last().boundingBox();
    assert.ok(last.y + last.height <= 1080, `the last section starts at ${last.y} px`);
  }));

test("every kind of link keeps the filter", () =>
  visit(sample, {}, async (page) => {
    const filter = "?repo=acme/api&not_label=docs&range=90d";
    const click = (selector) => () => page.locator(selector).first().click();
    const kinds = [
      ["the header", "/", click('nav[aria-label="Sections"] a')],
      ["a tab", "/reviewers", click('#content a[href^="/areas"]')],
      ["the footer", "/bots", click('footer a[href^="/definitions"]')],
      ["the API's page", "/bots", click('footer a[href^="/api"]')],
      ["a definition", "/time-to-merge", click('figure a[href^="/definitions"]')],
      ["a headline figure", "/time-to-merge", click("#content a[data-count]")],
      ["a line that needs attention", "/", click(".attention a")],
      ["a chart's title", "/reviewers", click("figcaption a")],
      ["a chart's mark", "/where-time-goes", click("figure a.mark")],
      ["the chart selector", "/time-to-merge", click('#breakdowns a[href*="slowest_by"]')],
      ["a scorecard's cell", "/compare", click(".scorecard td:nth-child(2) > a")],
      ["a bot's figure", "/bots", click("tbody a[data-count]")],
      ["a person", "/reviewers", click('#people a[href^="/people/"]')],
      ["a pull request", "/queue", click("a.title")],
      ["a milestone", "/milestones", click('tbody a[href*="/milestones/"]')],
      ["a sort", "/pulls", click("thead a")],
      ["the next page", "/pulls", click('.pager a[href*="page=2"]')],
      ["the menu", "/", async () => { await click("header summary")(); await click('header a[href^="/boards"]')(); }],
      ["a search", "/", async () => { await page.getByRole("searchbox").fill("fix"); await page.keyboard.press("Enter"); }],
    ];
    for (const [kind, path, follow] of kinds) {
      await page.goto(path + filter);
      const start = page.url();
      await follow();
      await page.waitForURL((url) => url.href !== start);
      const next = await page.getByRole("navigation", { name: "Sections" }).getByText("Bots").getAttribute("href");
      assert.equal(next, `/bots${filter}`, `after ${kind}, at ${page.url()}`);
    }
  }));

test("a slip in the filter is mended, and abandoned text is not applied", () =>
  visit(sample, {}, async (page) => {
    await page.goto("/bots?range=90d");
    await addFilter(page, "Label");
    await page.getByRole("textbox", { name: "Label" }).fill("abandoned");
    await page.locator("summary", { hasText: "Options" }).click();
    await page.getByRole("textbox", { name: "Time zone" }).fill("berlin");
    await page.keyboard.press("Enter");
    await page.waitForURL(`${sample.url}/bots?range=90d&tz=Europe/Berlin`);
  }));

test("build a board, present it, freeze it and find it again", () =>
  visit(sample, {}, async (page) => {
    const titles = [];
    for (const [path, chart, name] of [["/time-to-merge", "time-to-merge", "Quarterly <review>"], ["/reviewers", "reviewer-load", ""]]) {
      await page.goto(`${path}?range=90d`);
      const figure = page.locator(`[data-chart="${chart}"]`);
      titles.unshift(await figure.locator("h2").innerText());
      await figure.locator(".share summary").click();
      await figure.getByText("Pin to a board").click();
      await page.locator('input[name="name"]').fill(name);
      await page.getByRole("textbox", { name: "Note" }).fill(`About ${chart}`);
      await page.getByRole("button", { name: "Pin", exact: true }).click();
      await page.waitForURL(/\/boards\//);
    }
    await page.getByRole("button", { name: "Move earlier" }).click();
    await page.locator('.slide:first-child [data-chart="reviewer-load"]').waitFor();

    await page.getByRole("button", { name: "Present" }).click();
    const visible = () => page.locator(".slide:visible h2").allInnerTexts();
    assert.deepEqual(await visible(), [titles[0]]);
    await page.keyboard.press("ArrowRight");
    assert.deepEqual(await visible(), [titles[1]]);
    await page.keyboard.press("Escape");
    assert.deepEqual(await visible(), titles);

    await page.getByRole("button", { name: "Freeze" }).click();
    await page.waitForURL(/\/frozen\//);
    const frozen = page.url();
    await page.goto("/");
    await page.locator("header summary").click();
    await page.getByRole("link", { name: "Boards and links" }).click();
    await page.locator("#frozen").getByRole("link", { name: "Quarterly <review>" }).click();
    await page.waitForURL(frozen);
    assert.deepEqual(await page.locator(".slide .note").allInnerTexts(), ["About reviewer-load", "About time-to-merge"]);
    await checkPage(page, "a frozen board");
  }));

test("a double click adds one marker, another section keeps what was typed, and a removal can be undone", () =>
  visit(sample, {}, async (page) => {
    await page.goto("/settings/calendar?edit=markers");
    await page.locator("#sprints [name=days]").fill("21");
    await page.locator("#markers [name=date]").fill("2020-01-06");
    await page.locator("#markers [name=text]").fill("Twice");
    await page.getByRole("button", { name: "Add", exact: true }).dblclick();
    await page.waitForURL(/saved=markers/);
    assert.equal(await page.locator("#markers li", { hasText: "Twice" }).count(), 1);
    assert.equal(await page.locator("#sprints [name=days]").inputValue(), "21");

    await page.goto("/charts/queue/pin");
    await page.locator('input[name="name"]').fill("Short-lived");
    await page.getByRole("button", { name: "Pin", exact: true }).dblclick();
    await page.getByRole("button", { name: "Remove" }).click();
    await page.getByText("This board has no charts").waitFor();
    await checkPage(page, "a confirmation");
    await page.getByRole("button", { name: "Undo" }).click();
    await page.getByText("That was undone").waitFor();
    assert.equal(await page.locator(".slide").count(), 1);
    await page.reload();
    assert.equal(await page.locator(".confirmation").count(), 0);

    await page.goto("/settings/tokens");
    await page.getByRole("textbox", { name: "What it is for" }).fill("An assistant");
    await page.getByRole("button", { name: "Make a token" }).dblclick();
    await page.locator("#assistants", { hasText: "Bearer turnaround_" }).waitFor();
    await page.reload();
    assert.equal(await page.locator(".listed li").count(), 1);
  }));

test("no two texts of a scorecard overlap, and a phone leaves none out", () =>
  visit(sample, { viewport: PHONE }, async (page) => {
    await page.goto("/charts/scorecard?range=28d");
    const boxes = await page.locator(".plot text").evaluateAll((all) => all.map((text) => ({ text: text.textContent, ...text.getBoundingClientRect().toJSON() })));
    assert.ok(boxes.length > 50 && boxes.every(({ text, width }) => width > 0 || !text));
    for (const [place, one] of boxes.entries()) {
      const beside = boxes.slice(0, place).filter((other) => Math.abs(other.top - one.top) < 8);
      assert.deepEqual(beside.filter((other) => other.left < one.right && one.left < other.right), [], one.text);
    }
    await checkPage(page, "a scorecard");
  }));

test("the offered iframe is high enough for its chart", () =>
  visit(sample, {}, async (page) => {
    for (const chart of ["time-to-merge", "stages", "reviewer-load", "reviewer-heat-map", "who-reviews-whom", "by-size", "queue", "milestone-progress", "survival", "bot-activity", "compare"]) {
      await page.goto(`/charts/${chart}?range=90d`);
      const [, width, height] = (await page.locator("#share").innerText()).match(/width="(\d+)" height="(\d+)"/).map(Number);
      await page.setViewportSize({ width, height });
      await page.goto(`/charts/${chart}/embed?range=90d`);
      assert.equal(await page.evaluate(() => document.documentElement.scrollHeight), height, chart);
    }
  }));

test("a newcomer's four questions of bitcoin-core/gui take three clicks at most", needsHistory, () =>
  visit(real, {}, async (page) => {
    const follow = async (section, path) => {
      await page.goto("/");
      await page.getByRole("link", { name: "All", exact: true }).click();
      await page.getByRole("navigation", { name: "Sections" }).getByText(section).click();
      await page.waitForURL(`**${path}?range=all`);
    };
    const finding = (chart) => page.locator(`[data-chart="${chart}"] h2`).innerText();
    await follow("Time to merge", "/time-to-merge");
    await page.getByRole("link", { name: "Where the time goes" }).click();
    await page.locator("#stages > summary").click();
    assert.match(await finding("stages"), /^\d+% of the time is spent in review$/);
    await follow("Reviewers", "/reviewers");
    assert.match(await page.locator('[data-chart="reviewer-load"] .plot').innerText(), /^hebasto\s*206/);
    await follow("Bots", "/bots");
    assert.match(await finding("bot-comments"), /^DrahtBot writes 1[01]% of the conversation$/);
    await follow("Queue", "/queue");
    const waiting = (await json(real, "/api/v1/queue")).pulls.filter((pull) => pull.waiting_on === "reviewers" && !pull.dormant);
    const [longest] = waiting.toSorted((a, b) => a.waiting_since.localeCompare(b.waiting_since));
    assert.equal(await page.locator("a.title").first().innerText(), longest.title);
  }));
