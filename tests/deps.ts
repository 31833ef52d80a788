export { default as assert } from "node:assert/strict";
export { dirname, join } from "node:path";
export * as fc from "npm:fast-check@4.11.1";
export { pathToFileURL } from "node:url";
