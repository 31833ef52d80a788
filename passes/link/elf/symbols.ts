/**
 * An image's symbol tables: the loader's, with its hash table and its versions, and the one for debuggers.
 *
 * @module
 */

import type { ObjectSymbol } from "../../../core/object/file.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { StringTable } from "../../emit/object/elf_records.ts";
import { BINDINGS, otherOf, SYMBOL_TYPES } from "../../emit/object/elf_file.ts";
import type { Addresses } from "./layout.ts";
import type { Provider } from "./libraries.ts";
import { joinBytes, pack, packAll } from "./pack.ts";

export const SYMBOL_BYTES = 24;
const SHN_ABS = 0xfff1;
/** The version index of a symbol that has none. */
const UNVERSIONED = 1;
/** The size of an `Elf_Verneed`, and of an `Elf_Vernaux`. */
const NEED_BYTES = 16;
const BLOOM_SHIFT = 26;

/** An `Elf_Sym` for each symbol, after the empty one. */
export function symbolTable(symbols: readonly ObjectSymbol[], strings: StringTable, addresses: Addresses): Uint8Array {
  const rows = symbols.map((symbol) => {
    const { name, binding, type, section, absolute, size } = symbol;
    const number = typeof section === "number" ? addresses.numberOf(section) : section === "absolute" ? SHN_ABS : 0;
    const value = absolute ?? (section === "undefined" ? 0 : addresses.valueOf(symbol));
    return [
      strings.add(name),
      BINDINGS[binding] << 4 | SYMBOL_TYPES[type],
      otherOf(symbol),
      number,
      value,
      size,
    ];
  });
  return pack([4, 1, 1, 2, 8, 8], [[0, 0, 0, 0, 0, 0], ...rows]);
}

const UTF8 = new TextEncoder();

/** Bernstein's hash, which `.gnu.hash` uses. */
function gnuHash(name: string): number {
  return UTF8.encode(name).reduce((hash, byte) => hash * 33 + byte >>> 0, 5381);
}

/** The System V ABI's hash, which the names of versions have. */
function elfHash(name: string): number {
  return UTF8.encode(name).reduce((hash, byte) => {
    const sum = (hash << 4) + byte;
    return (sum ^ sum >>> 24 & 0xf0) & 0x0fffffff;
  }, 0);
}

function bucketCount(exports: readonly unknown[]): number {
  return Math.ceil(exports.length / 2) | 1;
}

/** The hash table needs each bucket's symbols to lie together. */
export function inHashOrder(exports: readonly ObjectSymbol[]): ObjectSymbol[] {
  const count = bucketCount(exports);
  return exports.map((symbol) => ({ symbol, bucket: gnuHash(symbol.name) % count }))
    .sort((a, b) => a.bucket - b.bucket).map(({ symbol }) => symbol);
}

/** `.gnu.hash`: a Bloom filter, each bucket's first symbol, and each symbol's hash, whose low bit ends its bucket. */
export function hashTable(exports: readonly ObjectSymbol[], firstNumber: number): Uint8Array {
  const hashes = exports.map(({ name }) => gnuHash(name));
  const buckets = new Array<number>(bucketCount(exports)).fill(0);
  const filter = new Array<bigint>(2 ** Math.ceil(Math.log2(1 + exports.length / 5))).fill(0n);
  const chain = hashes.map((hash, i) => {
    filter[(hash >>> 6) % filter.length] |= 1n << BigInt(hash & 63) | 1n << BigInt(hash >>> BLOOM_SHIFT & 63);
    const bucket = hash % buckets.length;
    buckets[bucket] ||= firstNumber + i;
    return hashes[i + 1] % buckets.length === bucket ? hash & ~1 : hash | 1;
  });
  const head = [buckets.length, firstNumber, filter.length, BLOOM_SHIFT];
  return joinBytes([packAll(4, head), packAll(8, filter), packAll(4, [...buckets, ...chain])]);
}

export interface VersionTables {
  /** `.gnu.version`: each symbol's index among the needs. */
  readonly indices: Uint8Array;
  /** `.gnu.version_r`: the versions that each library must have. */
  readonly needs: Uint8Array;
  readonly libraryCount: number;
}

/** `providers` has an entry for each symbol of the loader's table. */
export function versionTables(providers: readonly (Provider | undefined)[], strings: StringTable): VersionTables {
  const versioned = providers.filter((each): each is Required<Provider> => each?.version !== undefined);
  const libraries = [...groupBy(versioned, ({ library }) => library)];
  const numbers = new Map<string, number>();
  const needs = libraries.flatMap(([library, uses], i) => {
    const versions = [...new Set(uses.map(({ version }) => version))];
    const next = i === libraries.length - 1 ? 0 : NEED_BYTES * (1 + versions.length);
    const rows = versions.map((version, j) => {
      const number = UNVERSIONED + 1 + numbers.size;
      numbers.set(`${library} ${version}`, number);
      return [elfHash(version), 0, number, strings.add(version), j === versions.length - 1 ? 0 : NEED_BYTES];
    });
    return [
      pack([2, 2, 4, 4, 4], [[1, rows.length, strings.add(library), NEED_BYTES, next]]),
      pack([4, 2, 2, 4, 4], rows),
    ];
  });
  const indices = providers.map((each) => numbers.get(`${each?.library} ${each?.version}`) ?? UNVERSIONED);
  return { indices: packAll(2, [0, ...indices]), needs: joinBytes(needs), libraryCount: libraries.length };
}
