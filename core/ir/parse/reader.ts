/**
 * A scanner, together with what has been learnt about the module that it reads.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import { Trie } from "../../support/trie.ts";
import type { Draft } from "../drafts.ts";
import type { DataLayout } from "../layout.ts";
import { LIMITS, within } from "../limits.ts";
import type { FunctionAttributes, ParameterAttributes, Signature } from "../module.ts";
import type { TagReader } from "../type_tag.ts";
import type { BlockAddress, GlobalAddress, ScalarConstant } from "../value.ts";
import type { BodyNotes } from "./debug/body.ts";
import { Scanner } from "./scanner.ts";
import type { Scope } from "./scope.ts";

export class Reader extends Scanner {
  /** Set once the module's outline is known. */
  layout!: DataLayout;
  /** The names of the body that is being read. */
  scope: Scope | undefined = undefined;
  /** How many types and constants are open around the current token. */
  depth = 0;

  readonly attributeGroups: Map<number, FunctionAttributes> = new Map();
  readonly parameterAttributes: Trie<ParameterAttributes> = new Trie();
  readonly signatures: Trie<Signature> = new Trie();
  /** By width, then by value. */
  readonly integers: Map<number, ScalarConstant>[] = [];
  /** The block addresses that were read before their function. */
  readonly earlyBlockAddresses: [Draft<BlockAddress>, GlobalAddress][] = [];

  /** Where each numbered metadata node starts. */
  readonly metadata: Position[] = [];
  /** The weights that have been read, by where their node starts. */
  readonly branchWeights: Map<Position, readonly number[]> = new Map();
  /** Whether `dereferenceable` is kept everywhere, as a keyword with its number. A definition's parameters always keep it. */
  keepsExtents = false;
  /** Set if `!tbaa` is kept. It moves the reader. */
  tagAt: TagReader | undefined = undefined;
  /** Where each global's `!dbg` attachments are written, by its index. */
  readonly debugAttachments: Map<number, Position[]> = new Map();
  /** The same for `!llvm.preserve.access.index`. */
  readonly accessedTypes: Map<number, Position[]> = new Map();
  /** Set for a module with debug information. Given a function's index and position, it starts notes on its body. */
  notesFor: ((index: number, position: Position) => BodyNotes | undefined) | undefined = undefined;
  /** The debug information of the body that is being read, if it has any. */
  notes: BodyNotes | undefined = undefined;

  descend(): void {
    within(LIMITS.nesting, ++this.depth, this.start);
  }

  ascend(): void {
    this.depth--;
  }

  /** Refuses something that is valid IR. */
  unsupported(what: string): never {
    this.fail(`Cannot compile ${what}: not supported`);
  }
}
