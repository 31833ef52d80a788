/**
 * The built-in modules that the command line uses.
 *
 * @module
 */

export { dirname, normalize } from "node:path";
export { parseArgs } from "node:util";
export { fileURLToPath, pathToFileURL } from "node:url";
