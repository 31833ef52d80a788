/**
 * The built-in modules that the command line uses.
 *
 * @module
 */

export { parseArgs } from "node:util";
export { pathToFileURL } from "node:url";
