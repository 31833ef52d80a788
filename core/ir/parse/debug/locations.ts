/**
 * Reads `DILocation`s from text: straight from the bytes, if they are spelled just as LLVM prints them.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../../support/refusal.ts";
import type { Gatherer } from "../../debug/gather.ts";
import { expectKind, malformed } from "../../debug/graph.ts";
import { LocationTable, NO_NODE } from "../../debug/locations.ts";
import { Token } from "../scanner.ts";
import type { TextNodes } from "./nodes.ts";

const ZERO = 0x30;
const NINE = 0x39;

/** Nine digits make a small integer. */
const AS_PRINTED =
  /!DILocation\(line: \d{1,9}(?:, column: \d{1,9})?, scope: !\d{1,9}(?:, inlinedAt: !\d{1,9})?(?:\)|, atomGroup: \d+, atomRank: \d\))/y;
const COLUMN_INITIAL = "c".charCodeAt(0);
const INLINED_INITIAL = "i".charCodeAt(0);

export class TextLocations extends LocationTable {
  readonly #nodes: TextNodes;
  readonly #codes: Uint8Array;
  #at: Position = NO_POSITION;

  constructor(nodes: TextNodes, gatherer: Gatherer) {
    super(nodes, gatherer);
    this.#nodes = nodes;
    this.#codes = nodes.reader.codes;
  }

  protected load(id: number, mention: Position): void {
    const nodes = this.#nodes;
    const codes = this.#codes;
    const position = nodes.positionOf(id);
    AS_PRINTED.lastIndex = position;
    if (!AS_PRINTED.test(nodes.reader.source)) return this.#parse(id, mention);
    this.#at = position;
    this.line = this.#numberAfter("!DILocation(line: ".length);
    this.column = codes[this.#at + 2] === COLUMN_INITIAL ? this.#numberAfter(", column: ".length) : 0;
    this.scope = nodes.defined(this.#numberAfter(", scope: !".length), position);
    const isInlined = codes[this.#at] === Token.comma && codes[this.#at + 2] === INLINED_INITIAL;
    this.inlinedAt = isInlined ? nodes.defined(this.#numberAfter(", inlinedAt: !".length), position) : NO_NODE;
  }

  #numberAfter(skipped: number): number {
    const codes = this.#codes;
    let at = this.#at + skipped;
    let number = 0;
    for (let code = codes[at]; code >= ZERO && code <= NINE; code = codes[++at]) number = number * 10 + code - ZERO;
    this.#at = at;
    return number;
  }

  #parse(id: number, mention: Position): void {
    const { fields, position } = expectKind(this.#nodes.node(id), "DILocation", "a location", mention);
    this.line = fields.line ?? 0;
    this.column = fields.column ?? 0;
    this.scope = fields.scope?.id ?? malformed("a DILocation needs a scope", position);
    this.inlinedAt = fields.inlinedAt?.id ?? NO_NODE;
  }
}
