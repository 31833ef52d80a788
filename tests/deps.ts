import "../targets/preload.ts";

export { default as assert } from "node:assert/strict";
export { dirname, join } from "node:path";
export { fc } from "../api/testing/deps.ts";
export { pathToFileURL } from "node:url";
export { parseArgs } from "node:util";
