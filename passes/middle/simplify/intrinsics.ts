/**
 * Recognizes calls to the intrinsics that the simplifier understands, and makes calls to intrinsics.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Draft, draftConstant, draftGlobal } from "../../../core/ir/drafts.ts";
import type { Call, Instruction } from "../../../core/ir/instruction.ts";
import { type GlobalFunction, NO_ATTRIBUTES } from "../../../core/ir/module.ts";
import { NO_FUNCTION_ATTRIBUTES } from "../../../core/ir/signatures.ts";
import { type FunctionType, functionType, type IntegerType, pointerType, type Type } from "../../../core/ir/type.ts";
import type { GlobalAddress, Value } from "../../../core/ir/value.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { matchesSignature } from "../../lower/build/intrinsics/intrinsic.ts";
import { stemOf } from "../calls/intrinsics.ts";
import type { Editor } from "../editor.ts";

export interface KnownIntrinsic {
  /** Without `llvm.` and the types. */
  readonly name: string;
  /** What it computes lane by lane. One that gives a flag of overflow beside its result has the flag's operation. */
  readonly op: Op | undefined;
}

/** By signature, and then by name. */
const INTRINSICS: Readonly<Record<string, Readonly<Record<string, Op | undefined>>>> = {
  "int int": { ctpop: Op.ctpop, bswap: Op.bswap, bitreverse: Op.bitreverse },
  "int int i1": { abs: Op.abs, ctlz: Op.ctlz, cttz: Op.cttz },
  "int int int": {
    smin: Op.smin,
    smax: Op.smax,
    umin: Op.umin,
    umax: Op.umax,
    "sadd.sat": Op.saddSat,
    "uadd.sat": Op.uaddSat,
    "ssub.sat": Op.ssubSat,
    "usub.sat": Op.usubSat,
    expect: undefined,
  },
  "int2 int int": { scmp: undefined, ucmp: undefined },
  "int int int int": { fshl: Op.fshl, fshr: Op.fshr },
  "{int,bool} int int": {
    "sadd.with.overflow": Op.saddOverflow,
    "uadd.with.overflow": Op.uaddOverflow,
    "ssub.with.overflow": Op.ssubOverflow,
    "usub.with.overflow": Op.usubOverflow,
    "smul.with.overflow": Op.smulOverflow,
    "umul.with.overflow": Op.umulOverflow,
  },
  "float float": {
    fabs: Op.fabs,
    sqrt: Op.sqrt,
    floor: Op.floor,
    ceil: Op.ceil,
    trunc: Op.ftrunc,
    round: Op.round,
    roundeven: Op.roundeven,
    rint: Op.rint,
    nearbyint: Op.nearbyint,
  },
  "float float float": {
    copysign: Op.copysign,
    minnum: Op.minnum,
    maxnum: Op.maxnum,
    minimum: Op.minimum,
    maximum: Op.maximum,
  },
  "float float float float": { fma: Op.fma, fmuladd: undefined },
  "void i1": { assume: undefined },
  "void ptr ptr size i1": { memcpy: undefined, memmove: undefined },
  "void ptr i8 size i1": { memset: undefined },
  "i1 ...": { "is.constant": undefined },
};

const known = new WeakMap<GlobalFunction, KnownIntrinsic | null>();

function identify(callee: GlobalFunction): KnownIntrinsic | null {
  const name = stemOf(callee);
  const entry = Object.entries(INTRINSICS).find(([, names]) => Object.hasOwn(names, name));
  return entry && matchesSignature(entry[0], callee.signature.type) ? { name, op: entry[1][name] } : null;
}

/** There is none if the call or the declaration has the wrong type, which building the DAG refuses. */
export function intrinsicOf({ operands, signature }: Call): KnownIntrinsic | undefined {
  const callee = operands[0];
  if (callee.kind !== "global") return undefined;
  const { global } = callee;
  if (global.kind !== "function" || !global.isIntrinsic || signature.type !== global.signature.type) return undefined;
  let intrinsic = known.get(global);
  if (intrinsic === undefined) known.set(global, intrinsic = identify(global));
  return intrinsic ?? undefined;
}

/** For each operation that tests for overflow, the one that it tests. */
export const CHECKED_OPS: ReadonlyMap<Op, Op> = new Map([
  [Op.saddOverflow, Op.add],
  [Op.uaddOverflow, Op.add],
  [Op.ssubOverflow, Op.sub],
  [Op.usubOverflow, Op.sub],
  [Op.smulOverflow, Op.mul],
  [Op.umulOverflow, Op.mul],
]);

const declarations = new WeakMap<FunctionType, Map<string, GlobalAddress>>();

/** How an intrinsic's name spells a number's type, or a vector's. */
export function suffixOf(type: Type): string {
  if (type.kind === "vector") return `v${type.length}${suffixOf(type.element)}`;
  return type.kind === "float" ? type.format.name : `i${(type as IntegerType).bits}`;
}

/** A declaration that is in no module, since no object ever names an intrinsic. `name` is the whole name. */
export function declareIntrinsic(name: string, type: FunctionType): GlobalAddress {
  if (!declarations.has(type)) declarations.set(type, new Map());
  const ofType = declarations.get(type)!;
  if (!ofType.has(name)) {
    const global = draftGlobal(name, -1, 0, NO_POSITION) as Draft<GlobalFunction>;
    global.kind = "function";
    global.isDeclaration = true;
    global.isIntrinsic = true;
    global.signature = {
      type,
      convention: "ccc",
      result: NO_ATTRIBUTES,
      parameters: type.parameters.map(() => NO_ATTRIBUTES),
      attributes: NO_FUNCTION_ATTRIBUTES,
      isCold: false,
      returnsTwice: false,
      isUnmergeable: false,
    };
    const address = draftConstant<GlobalAddress>("global", pointerType());
    address.global = global;
    ofType.set(name, address);
  }
  return ofType.get(name)!;
}

/** A new call, in no block yet, to an intrinsic that is overloaded on its first vector or else its first operand. */
export function callIntrinsic(
  editor: Editor,
  stem: string,
  type: Type,
  operands: readonly Value[],
  at: Instruction["position"],
): Draft<Call> {
  const name = `llvm.${stem}.${suffixOf((operands.find(({ type }) => type.kind === "vector") ?? operands[0]).type)}`;
  const callee = declareIntrinsic(name, functionType(type, operands.map((operand) => operand.type)));
  const call = editor.make<Call>("call", type, [callee, ...operands], at);
  call.signature = (callee.global as GlobalFunction).signature;
  call.tail = "none";
  return call;
}
