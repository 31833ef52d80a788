/**
 * How the C library's functions are listed.
 *
 * @module
 */

/** It gets a bigint for an `i64`, and a number for anything else. An address or a `size` is never negative. */
export type Work = (...args: number[]) => number | bigint | boolean | void;

/** Its types are as IR spells them, but for `size`, which is C's `size_t`. */
export interface HostFunction {
  readonly result: string;
  readonly parameters: readonly string[];
  readonly work: Work;
}

export type Entry = readonly [name: string, HostFunction];

/** `type` lists the result and then the parameters. */
export function typed(type: string, works: Readonly<Record<string, Work>>): Entry[] {
  const [result, ...parameters] = type.split(" ");
  return Object.entries(works).map(([name, work]) => [name, { result, parameters, work }]);
}

export const EOF = -1;
