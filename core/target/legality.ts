/**
 * What a target can do directly. Whatever it does not list is expanded, by way of other operations
 * or a runtime helper.
 *
 * Always legal on a legal type, and never listed: leaves, parameters, results, plain loads and
 * stores, `assertZext`, `assertSext`, call-like nodes and terminators.
 *
 * @module
 */

import type { Access } from "../dag/access.ts";
import type { DagBuilder } from "../dag/builder.ts";
import type { Dag, Node } from "../dag/dag.ts";
import type { Op } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";
import type { RegisterClass } from "../machine/register.ts";
import type { Lowering } from "./target.ts";

/** Builds a replacement from nodes that are legalized in turn; or says "legal" or "expand" for this one. */
export type CustomLowering = (node: Node, b: DagBuilder, lowering: Lowering) => Node | "legal" | "expand";

/** What becomes of an operation: it stays, gets its default expansion, is done in a wider type, or is custom. */
export type Action = "legal" | "expand" | { readonly promoteTo: ValueType } | CustomLowering;

/** An action for some operations on some types. */
export interface ActionEntry {
  /** The operations that the entry is for. */
  readonly ops: readonly Op[];
  /** The result's types; but the first operand's for `setcc`, the overflow tests, `reduce`, `extractElement` and stores. */
  readonly types: readonly ValueType[];
  /** What becomes of those nodes that the entry matches. */
  readonly action: Action;
  /** Limits the entry to these types of the first operand, as for conversions. */
  readonly from?: readonly ValueType[];
  /**
   * Limits the entry to these attributes: conditions, or widths of `sextInReg`, extending loads and truncating stores.
   */
  readonly attributes?: readonly number[];
  /** Limits the entry to the nodes of which this holds. Keep them rare: a function without one needs no rebuilding. */
  readonly when?: (node: Node) => boolean;
}

/** A shape that the target has a better way to compute. `apply` may use any type, and may still decline. */
export interface Idiom {
  readonly ops: readonly Op[];
  /** The idiom applies only where nothing but the sum of the lanes matters, and may move value between them. */
  readonly keepsOnlySum?: boolean;
  /** The idiom may suit a node that has nothing to do with vectors. */
  readonly takesScalars?: boolean;
  /** A quick look, so that a function with nothing of the kind is not rebuilt. */
  readonly suits: (node: Node) => boolean;
  readonly apply: (node: Node, b: DagBuilder) => Node | undefined;
}

/** How a target works with _predicates_: vectors of `i1` that are legal types. Each may build with any scalar type. */
export interface Predicates {
  /** Whether vectors of this legal type are better compared into a predicate than into lanes. */
  readonly suits: (type: ValueType) => boolean;
  /** It takes any operation whose vectors are all legal, so the rest is needed only beside others. */
  readonly takesAll?: boolean;
  /** The bitcasts from and to an integer with a bit for each lane. */
  readonly fromBits: (b: DagBuilder, bits: Node, type: ValueType) => Node;
  readonly toBits: (b: DagBuilder, predicate: Node) => Node;
  /** From a legal vector whose lanes are all zeros or all ones. */
  readonly fromMask: (b: DagBuilder, mask: Node) => Node;
  /** So many lanes from `start` on. Any beyond the predicate's own may hold anything. */
  readonly slice: (b: DagBuilder, predicate: Node, start: number, lanes: number) => Node;
  /** The lanes of one, and then as many of another. */
  readonly join: (b: DagBuilder, low: Node, high: Node) => Node;
}

/** One of the `llvm.masked` intrinsics, on ordinary memory. */
export interface MaskedAccess {
  readonly isStore: boolean;
  /** Where the lanes lie: side by side; so, but only those that are on; or each at an address of its own. */
  readonly layout: "run" | "packed" | "scattered";
  readonly address: Node;
  readonly align: number;
  /** A vector of `i1`. */
  readonly mask: Node;
  /** What is stored, or what a load gives in the lanes that are off. */
  readonly value: Node;
}

/** A target's own ways with vectors whose types need not be legal. Each may give `undefined` for the usual way. */
export interface VectorLowering {
  /**
   * Rounds of idioms, each run over the whole function before any vector is split. They are skipped when not
   * optimizing.
   */
  readonly idioms: readonly (readonly Idiom[])[];
  /** Offers a replacement for an operation that works lane by lane. */
  readonly convert?: (node: Node, b: DagBuilder) => Node | undefined;
  /** Gives a mask, whose lanes are all zeros or all ones, with lanes of another width. */
  readonly resizeMask?: (b: DagBuilder, mask: Node, type: ValueType) => Node | undefined;
  /** An integer with a bit for each of at most 16 lanes, as a bitcast of their booleans would give. */
  readonly packMask?: (b: DagBuilder, mask: Node) => Node | undefined;
  /** Set if some vectors of `i1` are legal types. */
  readonly predicates?: Predicates;
  /** Builds a masked access, and gives what it loads; for a store, any node. The usual way is a branch for each lane. */
  readonly maskedAccess?: (b: DagBuilder, access: MaskedAccess) => Node | undefined;
  /** Picks the lanewise operations of legal types that must become scalars now, since their lanes' type is not legal. */
  readonly unrollsEarly?: (node: Node) => boolean;
  /** Set if vectors of floats take subnormal numbers for zero, so that no scalar operation may become one on vectors. */
  readonly flushesSubnormals?: boolean;
  /**
   * What a shuffle of two legal vectors of `type` costs, in any unit. With `isZero` the second is all zeros. A chain of
   * shuffles is merged wherever that costs no more.
   */
  readonly shuffleCost?: (type: ValueType, mask: readonly number[], isZero: boolean) => number;
}

/** Atomic accesses beyond those of integers up to a pointer's width. */
export interface MoreAtomics {
  /** Whether an `atomicRmw` may be an `fadd` of this type. */
  readonly addsFloats: (type: ValueType, lowering: Lowering) => boolean;
  /** Builds a `load`, a `store` or a `cmpxchg` of two words, with its operands after the address. */
  readonly wide: (
    b: DagBuilder,
    op: Op,
    address: Node,
    values: readonly Node[],
    access: Access,
    lowering: Lowering,
  ) => Node;
}

/** A target's own ways to convert a `half`, which travels as an `i16`. Each may use any type. */
export interface HalfConversions {
  /** Gives the `float` that equals it. */
  readonly widen: (b: DagBuilder, bits: Node, lowering: Lowering) => Node;
  /** Gives the nearest to a wider float, or `undefined` for the usual way. */
  readonly narrow: (b: DagBuilder, value: Node, lowering: Lowering) => Node | undefined;
  /** Like `narrow`, for a `bfloat`. */
  readonly narrowToBfloat?: HalfConversions["narrow"];
}

/** How loads and stores reach a variable, on a machine where its address takes several instructions. */
export interface SymbolAccesses {
  /** An access can add an offset below this power of two. */
  readonly reach: number;
  /**
   * When a variable that binds locally is reached from a register that holds its address. That is "often" if an access
   * can take the place of one of the address's two instructions, and "never" if it can take the place of all.
   */
  readonly local: "always" | "often" | "never";
}

/** Which types and operations a target has. */
export interface Legality {
  /** The legal types, each with the class of registers that holds it. The narrowest legal integer holds booleans. */
  readonly classes: ReadonlyMap<ValueType, RegisterClass>;
  /**
   * What becomes of each operation. A later entry overrides an earlier one, and can make even a plain load, a store or
   * a leaf custom.
   */
  readonly actions: readonly ActionEntry[];
  /** The target's own ways with vectors, if it has any. */
  readonly vectors?: VectorLowering;
  /** The target's own ways to convert halves. Otherwise that is done on their bits. */
  readonly halves?: HalfConversions;
  /** Rewrites a function that has vectors of halves or bfloats, before any vector is split. */
  readonly shortVectors?: (dag: Dag, lowering: Lowering) => Dag;
  /** Casts between a legal float and an illegal integer, or gives `undefined` for the way through the stack. */
  readonly castFloat?: (b: DagBuilder, value: Node, type: ValueType) => Node | undefined;
  /** Set if the accesses to one variable should share its address. */
  readonly symbolAccesses?: SymbolAccesses;
  /** The target's atomic accesses beyond those of integers up to a pointer's width. */
  readonly atomics?: MoreAtomics;
  /** The widest integer of an ordinary atomic access, if that is wider than a pointer. */
  readonly atomicBits?: number;
  /** Set if every atomic access calls the runtime library, which may take a lock that plain accesses would pass by. */
  readonly lacksAtomics?: boolean;
  /**
   * For one core on which only an interrupt can come between two accesses: runs an atomic operation's ordinary accesses
   * with interrupts masked. It is not asked to for a load or a store of one byte.
   */
  readonly uninterrupted?: (b: DagBuilder, accesses: () => readonly Node[], lowering: Lowering) => readonly Node[];
  /** The widest integer in which to copy and fill memory, where wider legal ones only take more registers. */
  readonly movedInteger?: ValueType;
  /** Whether a division of this legal type by a constant costs less than the product that would stand for it. */
  readonly prefersDivision?: (type: ValueType, lowering: Lowering) => boolean;
  /** The widest integer that the runtime library divides and converts. */
  readonly runtimeIntegerBits: number;
  /**
   * Set if there is no library to call at all. What can be done inline then is, and the rest is refused; a math
   * function with advice, which is given its name in C.
   */
  readonly lacksRuntime?: { readonly mathAdvice: (name: string) => string };
  /** Set if conversions between integers and floats that have no registers are made inline, and not by the runtime. */
  readonly convertsIntegersInline?: boolean;
  /** The float type of C's `long double`, whose math functions end in `l`. */
  readonly longDouble: ValueType;
  /** A misaligned access traps or is slow, so none is made out of aligned ones. */
  readonly needsAlignment?: boolean;
  /** No load is narrowed, and no accesses are merged: what is allowed may depend on an access's size. */
  readonly keepsAccessWidths?: boolean;
  /** A select is a branch anyway, so no work is moved out of a branch to make one. */
  readonly lacksSelects?: boolean;
  /** There is no indirect jump, so each `switch` is a search. */
  readonly lacksJumpTables?: boolean;
  /** Nothing else runs in the same memory, so atomic operations are ordinary ones. */
  readonly hasOneThread?: boolean;
  /** An access adds its offset without wrapping round, so sums within an object are flagged `nuw`. */
  readonly hasUnsignedOffsets?: boolean;
  /** Set if an access adds up a base, an index times one of these, and a constant. Otherwise `-O3` steps pointers. */
  readonly indexScales?: readonly number[];
  /** Set if an access can add up a base and an index times its own size, though with no constant. */
  readonly indexesBySize?: boolean;
}

export function allowsAlignment({ needsAlignment }: Legality, bytes: number, align: number): boolean {
  return !needsAlignment || align >= bytes;
}

/** One entry of `Legality.actions`. */
export function actions(
  action: Action,
  ops: readonly Op[],
  types: readonly ValueType[],
  { from, attributes, when }: Pick<ActionEntry, "from" | "attributes" | "when"> = {},
): ActionEntry {
  return { ops, types, action, from, attributes, when };
}
