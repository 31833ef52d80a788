/**
 * Type-based alias metadata, `!tbaa`, in its struct-path form. Only the optimizer has readers keep it.
 *
 * @module
 */

import type { TupleReader } from "./metadata.ts";

/**
 * Says that an access lies `offset` bytes into an object of the named type. Tags form trees: a member of a struct lies
 * below the member's own tag, and a scalar below the more general type that may alias it. Equal ones are one object.
 *
 *   Pair at 4 -> int -> char -> root
 */
export interface TypeTag {
  readonly name: string;
  readonly offset: number;
  readonly parent: TypeTag | undefined;
  /** How many tags lie above it. */
  readonly depth: number;
  /** For a copy of a struct, `!tbaa.struct`: its members' tags, which all lie below the parent. */
  readonly members?: readonly TypeTag[];
}

/** Gives the tag that a node of metadata stands for, if it is one that we understand. */
export type TagReader = (node: number) => TypeTag | undefined;

/** One module's tags. */
export interface TypeTags {
  readerOf(tupleAt: TupleReader<number>): TagReader;
}
