/**
 * Promises that an instruction, or a DAG node, makes about its operands. Breaking one gives poison.
 *
 * @module
 */

/** What an operation promises or permits, such as `nsw` or a fast-math flag. Each is one bit. */
export enum Flag {
  nuw = 1 << 0,
  nsw = 1 << 1,
  exact = 1 << 2,
  disjoint = 1 << 3,
  nneg = 1 << 4,
  inbounds = 1 << 5,
  nnan = 1 << 6,
  ninf = 1 << 7,
  nsz = 1 << 8,
  arcp = 1 << 9,
  contract = 1 << 10,
  afn = 1 << 11,
  reassoc = 1 << 12,
}

/** A set of `Flag`s. */
export type Flags = number;
