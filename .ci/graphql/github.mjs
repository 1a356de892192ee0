// Usage: node github.mjs LOG QUERIES

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { schema as published } from "@octokit/graphql-schema";
import { buildClientSchema, parse, visit } from "graphql";
import { check, checkLog, restrictScalars, seen } from "./exchanges.mjs";

const [logPath, queriesPath] = process.argv.slice(2);
const schema = buildClientSchema(published.json.data ?? published.json);
restrictScalars(schema, {
  DateTime: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/,
  BigInt: /^\d+$/,
  GitObjectID: /^[0-9a-f]{40}$/,
  URI: /^https:\/\//,
});
const exchanges = checkLog(schema, logPath);

// The check must be able to fail, on either side.
const sound = exchanges.find(({ reply }) => reply.data?.repository?.url);
const misspelt = sound.request.query.replace("nameWithOwner", "fullName");
assert.throws(() => check(schema, { ...sound.request, query: misspelt }, {}));
for (const wrong of [{ url: null }, { databaseId: "one" }, { unasked: 1 }]) {
  const repository = { ...sound.reply.data.repository, ...wrong };
  assert.throws(() => check(schema, sound.request, { data: { repository } }));
}

// Nothing may go unchecked for want of a test that uses it. These queries are built in code.
const source = parse(readFileSync(queriesPath, "utf8"));
const expected = ["Items", "Files", "Checks", "More", "Survey", "Pulses", "Readable", ...source.definitions.map((found) => found.name.value)];
visit(source, {
  InlineFragment: ({ typeCondition }) => void expected.push(`type ${typeCondition.name.value}`),
});
assert.deepEqual(expected.filter((name) => !seen.has(name)), [], "never exercised");

console.log(`${exchanges.length} queries and their replies fit GitHub's schema`);
