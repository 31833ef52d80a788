/**
 * What only object files need, whatever their format.
 *
 * @module
 */

export { gather } from "./emit/object/gather.ts";
export { chunkOf, record } from "./emit/object/tape.ts";
