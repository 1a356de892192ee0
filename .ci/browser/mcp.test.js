// The official clients of both revisions of MCP, against the real binary with the generated sample.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import * as current from "@modelcontextprotocol/client";
import { Client as EarlierClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as EarlierTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { serve } from "./harness.js";

const INFO = { name: "turnaround-checks", version: "1" };
const MOST_CHARACTERS = 16_000;

let sample;
before(async () => (sample = await serve(["--demo"])));
after(() => sample?.stop());

const CLIENTS = {
  "2026-07-28": async (url) => {
    const client = new current.Client(INFO, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
    await client.connect(new current.StreamableHTTPClientTransport(url));
    return [client, client.getNegotiatedProtocolVersion()];
  },
  "2025-11-25": async (url) => {
    const [client, transport] = [new EarlierClient(INFO), new EarlierTransport(url)];
    await client.connect(transport);
    return [client, transport.protocolVersion];
  },
};

async function connect(t, revision = "2026-07-28") {
  const [client, spoken] = await CLIENTS[revision](new URL(`${sample.url}/mcp`));
  t.after(() => client.close());
  assert.equal(spoken, revision);
  async function ask(name, args = {}) {
    const result = await client.callTool({ name, arguments: args });
    assert.ok(!result.isError, `${name}: ${result.content[0].text}`);
    return result.structuredContent;
  }
  return { client, ask };
}

const api = async (path) => (await fetch(`${sample.url}/api/v1${path}`)).json();

for (const revision of Object.keys(CLIENTS)) {
  test(`a client of ${revision} lists and calls every tool`, async (t) => {
    const { client, ask } = await connect(t, revision);
    const { tools } = await client.listTools();
    const names = tools.map((tool) => tool.name);
    for (const name of ["compare", "attention", "queue", "search", "pull_request"]) assert.ok(names.includes(name), name);
    for (const { name, annotations } of tools) {
      const answer = await ask(name, name === "pull_request" ? { repo: "acme/api", number: 100 } : {});
      const size = JSON.stringify(answer).length;
      assert.ok(annotations.readOnlyHint && answer.about_the_data.generated, name);
      assert.ok(answer.sample.size > 0 && size < MOST_CHARACTERS, `${name} has ${size} characters about ${answer.sample.size}`);
      assert.equal((await fetch(answer.link)).status, 200, answer.link);
    }
  });

  test(`a mistake of a client of ${revision} comes back with the valid values`, async (t) => {
    const { client } = await connect(t, revision);
    for (const [name, args, valid] of [
      ["compare", { metric: "speed" }, /time_to_merge/],
      ["compare", { group: "squad" }, /team/],
      ["compare", { colour: "red" }, /`compare` takes .*metric/],
      ["queue", { team: "plattform" }, /"platform"/],
      ["attention", { repo: "acme/apii" }, /"acme\/api"/],
      ["search", { q: { any: "thing" } }, /`q` takes a text/],
      ["pull_request", { number: 1 }, /owner\/name/],
    ]) {
      const { isError, content } = await client.callTool({ name, arguments: args });
      assert.ok(isError, JSON.stringify(args));
      assert.match(content[0].text, valid);
    }
    await assert.rejects(client.callTool({ name: "delete_everything", arguments: {} }), /attention, teams/);
  });
}

test("five questions of a lead, answered through the tools alone", async (t) => {
  const { ask } = await connect(t);

  // Which team is in most trouble, and why? The generator stalls the team platform.
  const [team] = (await ask("teams")).teams;
  assert.deepEqual([team.name, team.findings[0].kind], ["platform", "stall"]);

  // What else has become slower? The generator slows acme/api down.
  const slowdown = (await ask("attention")).findings.find((finding) => finding.kind === "slowdown");
  assert.equal(slowdown.value, "acme/api");

  // Which of that team's pull requests has waited longest on a reviewer, and on whom?
  const [longest] = (await ask("queue", { team: team.name, waiting_on: "reviewers", dormant: false, sort: "longest" })).pulls;
  const detail = await ask("pull_request", { repo: longest.repo, number: longest.number });
  assert.deepEqual([detail.title, detail.state, detail.waiting_on], [longest.title, "open", "reviewers"]);
  assert.deepEqual(detail.holders?.flatMap((holder) => holder.login ?? []) ?? [], longest.people ?? []);

  // Do large pull requests take longer to merge than small ones? The generator makes them.
  const { groups } = await ask("compare", { group: "size", metric: "time_to_merge", range: "1y" });
  const median = (size) => groups.find((group) => group.key === size).figures.time_to_merge.value;
  assert.ok(median("xl") > median("xs"));
  assert.equal(median("xs"), (await api("/time-to-merge?size=xs&range=1y")).time_to_merge.p50);

  // When did last quarter's slowest fix reach users?
  const [fix] = (await ask("search", { q: "fix", repo: "acme/api", dated: "merged", range: "last-quarter", sort: "slowest" })).pulls;
  const { shipped, merged_at } = await ask("pull_request", { repo: fix.repo, number: fix.number });
  assert.ok(shipped.at > merged_at, `${shipped.at} after ${merged_at}`);
});
