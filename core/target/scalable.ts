/**
 * What a target says about scalable vectors, whose lanes are a multiple of a number that only the processor knows.
 *
 * The shared lowering cuts each vector into _parts_ of legal types, and asks the target for one operation at a time. The
 * target answers with `instruction` nodes, or declines and gets a default expansion. So no other node but a parameter, a
 * result or an `undef` has a scalable type, and the combiner and the legalizers never look into one.
 *
 * A _mask_ is a vector of `i1`. Pointers are integers. Scalars come and go in their own types, legal or not; indices and
 * counts are as wide as a pointer.
 *
 * @module
 */

import type { Access } from "../dag/access.ts";
import type { DagBuilder } from "../dag/builder.ts";
import type { Node } from "../dag/dag.ts";
import type { Flags } from "../dag/flags.ts";
import type { Op } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";
import type { Call } from "../ir/instruction.ts";
import type { Lowering } from "./target.ts";

/**
 * What an operation does. A lanewise `Op` means what it does in the DAG, and so do `splat`, `extractElement`,
 * `insertElement` and `reduce`. The condition of a `select` is a mask. Nothing traps.
 */
export type Verb =
  | Op
  /** A scalar: `vscale` times the attribute. */
  | "vscale"
  /** Of a count: how many lanes to do in one round, which are at most `vscale` times the attribute. */
  | "vectorLength"
  /** Each lane has its own number. */
  | "step"
  /** Of two unsigned scalars: the mask of the lanes whose number plus the first is less than the second. */
  | "laneMask"
  /** The lower half of the lanes if the attribute is 0, and else the upper. */
  | "half"
  /** Two vectors of one type, as one of twice the lanes. */
  | "concat"
  | "reverse"
  /** Of two vectors in a row, the lanes from the attribute on. A negative one counts from the first's end. It is less than 16 times their least lanes. */
  | "splice"
  /** The lower (0) or upper (1) half of the lanes of two vectors, taken in turn. */
  | "zip"
  /** The even (0) or odd (1) lanes of two vectors in a row. */
  | "unzip"
  /** Half the exact sum of two vectors. Bit 0 of the attribute says that they are signed, and bit 1 that it is rounded up. */
  | "average"
  /** A scalar plus each lane of a vector in turn, rounding each time. */
  | "orderedSum"
  /** A scalar: how many of a mask's lanes come before the first true one, or all of them. */
  | "leadingFalse"
  /** A scalar: how many of a mask's lanes are true. */
  | "countTrue"
  /** Of a vector and a mask: the lanes that it picks, and after them any. */
  | "compress"
  /** A fixed vector in the first lanes, and after them any. */
  | "fromFixed"
  /** The first lanes, as a fixed vector. */
  | "toFixed"
  /**
   * Any vector whose lanes sum to those of the first operand, plus the products of the two others' narrower lanes.
   * Bits 0 and 1 of the attribute say which of those are signed.
   */
  | "dotProduct";

/** An operation whose scalable types are all legal. */
export interface ScalableOperation {
  readonly verb: Verb;
  readonly type: ValueType;
  readonly operands: readonly Node[];
  readonly attribute: number;
  readonly flags: Flags;
}

/** An access to consecutive lanes. Those that a mask turns off touch no memory, and a load gives anything in them. */
export interface Transfer {
  /** The vector's. */
  readonly type: ValueType;
  readonly address: Node;
  readonly mask: Node | undefined;
  /** Only if the target `takesLengths`: the lanes from this many on are off too. It is at most their number. */
  readonly length?: Node;
  /** Only if the target `takesLengths`: the bytes from each lane to the next, if they do not follow each other. */
  readonly stride?: Node;
  readonly access: Access;
  /** A hint: the loaded lanes will be sign-extended. */
  readonly isSigned?: boolean;
}

/** An access to each lane at `address` plus its index times `scale`. Of two lanes at one address, the higher is stored last. */
export interface IndexedTransfer extends Transfer {
  readonly indices: Node;
  readonly scale: number;
  /** How indices that are narrower than a pointer are extended. */
  readonly extension: Op.sext | Op.zext;
}

/** A vector's parts, the lowest lanes first. All have one type. */
export type Parts = readonly Node[];

/** What lowerings make scalable vectors with. */
export interface ScalableBuilder {
  readonly b: DagBuilder;
  readonly lowering: Lowering;
  /** The target's instructions for the operation, or else its expansion. It refuses if there is neither. */
  make(verb: Verb, type: ValueType, operands: readonly Node[], attribute?: number, flags?: Flags): Node;
  /** A lanewise operation on vectors of any size. `element` is the result's. */
  lanewise(op: Op, element: ValueType, operands: readonly Parts[], attribute?: number, flags?: Flags): Parts;
  /** Every lane has these bits. */
  constant(type: ValueType, bits: number | bigint): Node;
  /** `vscale` times a number. */
  scaled(factor: number): Node;
  /** What the scalar is `vscale` times, if it is known to be a multiple. */
  factorOf(node: Node): number | undefined;
  /** The operation that the node was made for, if it was made here. */
  meaningOf(node: Node): ScalableOperation | undefined;
  /** The signed bits of each lane, if the node is a splat of a constant. */
  constantOf(node: Node): bigint | undefined;
  /** Whether the IR reads the node's value only once. A guide to profit, never to safety. */
  isUsedOnce(node: Node): boolean;
}

/** A target's instructions for scalable vectors. One that gives `undefined` or false declines. */
export interface ScalableVectors {
  /** It must do `vscale`, `splat`, `step`, `half`, `concat`, `select`, `setcc`, and plain arithmetic and conversions. */
  readonly lower: (s: ScalableBuilder, operation: ScalableOperation) => Node | undefined;
  readonly load: (s: ScalableBuilder, transfer: Transfer) => Node | undefined;
  readonly store: (s: ScalableBuilder, transfer: Transfer, value: Node) => boolean;
  /** It must not decline indices as wide as a pointer with a scale of 1. */
  readonly gather: (s: ScalableBuilder, transfer: IndexedTransfer) => Node | undefined;
  readonly scatter: (s: ScalableBuilder, transfer: IndexedTransfer, value: Node) => boolean;
  /** Loads records of `count` fields, and gives a vector for each field. The mask has a lane for each record. */
  readonly loadFields?: (s: ScalableBuilder, transfer: Transfer, count: number) => readonly Node[] | undefined;
  readonly storeFields?: (s: ScalableBuilder, transfer: Transfer, fields: readonly Node[]) => boolean;
  /** Its accesses take a length and a stride. Otherwise those become a mask and indices. */
  readonly takesLengths?: boolean;
  /** Its ABI can pass a vector whose lanes are no power of two. */
  readonly padsArguments?: boolean;
  /** A load gives zero in the lanes that its mask turns off. */
  readonly zeroesInactiveLanes?: boolean;
  /**
   * A first look at a call of an intrinsic in the shared table, once its types are checked. `stem` is its name without `llvm.` and the
   * types. `argument` gives the parts of one, or its one node. It gives the result's parts or members.
   */
  readonly intrinsic?: (
    s: ScalableBuilder,
    stem: string,
    argument: (index: number) => Parts,
    call: Call,
  ) => readonly Node[] | undefined;
}
