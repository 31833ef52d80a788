/**
 * One object for each spelling in the source. The scanner finds it without making a string, and what
 * the spelling means hangs on it, so the parser needs no symbol tables.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../support/refusal.ts";
import type { Draft } from "../drafts.ts";
import type { Comdat } from "../module.ts";
import type { Type } from "../type.ts";
import type { GlobalAddress, Local } from "../value.ts";

export const NO_LABEL = -1;

/** The engine's own copy of a string, which compares with a literal by address. */
export function internalize(text: string): string {
  return Object.keys({ [text]: true })[0];
}

export class Name {
  readonly length: number;
  /** A place where it is spelled without quotes, the hash of that spelling, and its bytes after the last whole word. */
  sighting: Position = NO_POSITION;
  hash = 0;
  tail = 0;
  /** `text`, internalized, once it has been read as a word or an attachment. */
  keyword: string | undefined = undefined;
  /** What it means bare, as `i32` does. */
  builtinType: Type | undefined = undefined;
  /** What it means after `%`, as a type. */
  namedType: Type | undefined = undefined;
  /** What it means after `%`, as a value of the body being read. */
  local: Local | undefined = undefined;
  /** Where `local` was first mentioned, for as long as it is not defined. */
  awaitedAt: Position = NO_POSITION;
  /** What it means after `%`, as a block of the body being read. */
  label = NO_LABEL;
  /** What it means after `@`. */
  address: Draft<GlobalAddress> | undefined = undefined;
  /** Whether it has been accepted after `!`, as an attachment. */
  isAttachment = false;
  /** What it means after `$`. */
  comdat: Comdat | undefined = undefined;

  /** `number` is -1 unless the name is one, as in `%7`. */
  constructor(readonly text: string, readonly number: number) {
    this.length = text.length;
  }
}
