// A fake's log has one {request, reply} a line. Each query must be valid for the forge's schema.
// Each reply must be what a real GraphQL engine makes of the same data: run again with the reply as
// its source, the query must give the reply back.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { executeSync, parse, validate } from "graphql";

/** @type {Set<string>} The types of the nodes, and the definitions, that were exercised. */
export const seen = new Set();

/**
 * The engine lets any value pass for a forge's own scalars, unless it is given their forms.
 * @param {import("graphql").GraphQLSchema} schema
 * @param {Record<string, RegExp>} forms
 */
export function restrictScalars(schema, forms) {
  for (const [name, form] of Object.entries(forms)) {
    schema.getType(name).serialize = (/** @type {string} */ value) => {
      assert.match(value, form);
      return value;
    };
  }
}

/**
 * @param {import("graphql").GraphQLSchema} schema
 * @param {{query: string, variables: Record<string, unknown>}} request
 * @param {{data?: object | null, errors?: object[]} | null} reply
 */
export function check(schema, { query, variables }, reply) {
  const document = parse(query);
  assert.deepEqual(validate(schema, document).map(String), []);
  for (const definition of document.definitions) seen.add(definition.name.value);
  const declared = document.definitions[0].variableDefinitions.map((v) => v.variable.name.value);
  assert.deepEqual(Object.keys(variables).filter((name) => !declared.includes(name)), []);
  if (!reply?.data) return;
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

/**
 * Checks every exchange in a log, and gives them.
 * @param {import("graphql").GraphQLSchema} schema
 * @param {string} path
 */
export function checkLog(schema, path) {
  const exchanges = readFileSync(path, "utf8").trim().split("\n").map((line) => JSON.parse(line));
  for (const { request, reply } of exchanges) check(schema, request, reply);
  return exchanges;
}
