// Usage: node check.mjs LOG QUERIES
//
// LOG has one {request, reply} a line, from the fake GitHub. Each query must be valid for
// GitHub's schema. Each reply must be what a real GraphQL engine makes of the same data: run
// again with the reply as its source, the query must give the reply back.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { schema as published } from "@octokit/graphql-schema";
import { buildClientSchema, executeSync, parse, validate, visit } from "graphql";

const schema = buildClientSchema(published.json.data ?? published.json);
const [logPath, queriesPath] = process.argv.slice(2);

/** @type {Record<string, RegExp>} The engine lets any value pass for these. */
const SCALARS = {
  DateTime: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/,
  BigInt: /^\d+$/,
  GitObjectID: /^[0-9a-f]{40}$/,
  URI: /^https:\/\//,
};
for (const [name, form] of Object.entries(SCALARS)) {
  schema.getType(name).serialize = (/** @type {string} */ value) => {
    assert.match(value, form);
    return value;
  };
}

/** @type {Set<string>} The types of the nodes, and the definitions, that were exercised. */
const seen = new Set();

/**
 * @param {{query: string, variables: Record<string, unknown>}} request
 * @param {{data?: object | null, errors?: object[]}} reply
 */
function check({ query, variables }, reply) {
  const document = parse(query);
  assert.deepEqual(validate(schema, document).map(String), []);
  for (const definition of document.definitions) seen.add(definition.name.value);
  const declared = document.definitions[0].variableDefinitions.map((v) => v.variable.name.value);
  assert.deepEqual(Object.keys(variables).filter((name) => !declared.includes(name)), []);
  if (!reply.data) return;
  const result = executeSync({
    schema,
    document,
    variableValues: variables,
    rootValue: reply.data,
    fieldResolver: (source, _args, _context, info) => {
      seen.add(`type ${info.parentType.name}`);
      assert.ok(info.path.key in source, `the reply lacks ${info.path.key}`);
      return source[info.path.key];
    },
  });
  assert.deepEqual((result.errors ?? []).map((error) => `${error.path}: ${error.message}`), []);
  assert.deepEqual(JSON.parse(JSON.stringify(result.data)), reply.data);
}

const exchanges = readFileSync(logPath, "utf8").trim().split("\n").map((line) => JSON.parse(line));
for (const { request, reply } of exchanges) check(request, reply);

// The check must be able to fail, on either side.
const sound = exchanges.find(({ reply }) => reply.data?.repository?.url);
const misspelt = sound.request.query.replace("nameWithOwner", "fullName");
assert.throws(() => check({ ...sound.request, query: misspelt }, {}));
for (const wrong of [{ url: null }, { databaseId: "one" }, { unasked: 1 }]) {
  const repository = { ...sound.reply.data.repository, ...wrong };
  assert.throws(() => check(sound.request, { data: { repository } }));
}

// Nothing may go unchecked for want of a test that uses it. These queries are built in code.
const source = parse(readFileSync(queriesPath, "utf8"));
const expected = ["Items", "Files", "Checks", "More", "Survey", "Pulses", "Readable", ...source.definitions.map((found) => found.name.value)];
visit(source, {
  InlineFragment: ({ typeCondition }) => void expected.push(`type ${typeCondition.name.value}`),
});
assert.deepEqual(expected.filter((name) => !seen.has(name)), [], "never exercised");

console.log(`${exchanges.length} queries and their replies fit GitHub's schema`);
