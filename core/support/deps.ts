/**
 * The libraries that the compiler itself loads. Specifiers are full and pinned because a module
 * imported by URL does not get its import map.
 *
 * @module
 */

export * as E from "npm:fp-ts@2.16.11/lib/Either.js";
export { flow, identity, pipe } from "npm:fp-ts@2.16.11/lib/function.js";
export { castDraft, type Draft, Immer, isDraft, produce } from "npm:immer@11.2.26";
