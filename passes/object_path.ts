/**
 * What only object files need, whatever their format.
 *
 * @module
 */

export { gather } from "./emit/object/gather.ts";
export { ObjectWriter } from "./emit/object/object_writer.ts";
