// Usage: node gitlab.mjs LOG QUERIES SCHEMA

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { buildSchema, parse, validate } from "graphql";
import { check, checkLog, restrictScalars, seen } from "./exchanges.mjs";

const [logPath, queriesPath, schemaPath] = process.argv.slice(2);
const schema = buildSchema(readFileSync(schemaPath, "utf8"), { assumeValid: true });
restrictScalars(schema, { Time: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/, NoteID: /^gid:\/\/gitlab\/\w*Note\/\d+$/ });

const source = parse(readFileSync(queriesPath, "utf8"));
assert.deepEqual(validate(schema, source).map(String), []);
const exchanges = checkLog(schema, logPath);

// The check must be able to fail, on either side.
const sound = exchanges.find(({ reply }) => reply?.data?.project?.fullPath);
const misspelt = sound.request.query.replace(/^ +fullPath$/m, "fullName");
assert.throws(() => check(schema, { ...sound.request, query: misspelt }, {}));
assert.throws(() => check(schema, sound.request, { data: { project: { ...sound.reply.data.project, id: null } } }));

const names = source.definitions.map((found) => found.name.value);
assert.deepEqual(names.filter((name) => !seen.has(name)), [], "never exercised");

console.log(`${exchanges.length} queries and their replies fit GitLab's schema`);
