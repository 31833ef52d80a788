/**
 * The attributes of common intrinsics. A front end need not write them on its declarations.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { FunctionAttributes, GlobalFunction } from "../../../core/ir/module.ts";

export interface KnownIntrinsic {
  readonly attributes: FunctionAttributes;
  /** The keywords of the first parameters. */
  readonly parameters: readonly (readonly string[])[];
  /** It copies or fills memory, and its last argument says whether it is volatile. */
  readonly isTransfer: boolean;
}

function known(memory: string, parameters: KnownIntrinsic["parameters"] = [], isTransfer = false): KnownIntrinsic {
  const attributes = new Map([["memory", memory], ["nounwind", ""], ["willreturn", ""]]);
  if (memory === "none") attributes.set("speculatable", "");
  return { attributes, parameters, isTransfer };
}

const WRITTEN = ["nocapture", "writeonly"];
const READ = ["nocapture", "readonly"];

const KNOWN: ReadonlyMap<string, KnownIntrinsic> = new Map(([
  [
    known("none"),
    `abs smax smin umax umin scmp ucmp bswap bitreverse ctpop ctlz cttz fshl fshr sadd.sat uadd.sat ssub.sat usub.sat
    sshl.sat ushl.sat sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow smul.with.overflow
    umul.with.overflow fabs copysign sqrt fma fmuladd floor ceil trunc rint nearbyint round roundeven minnum maxnum
    minimum maximum sin cos tan exp exp2 log log2 log10 pow powi is.fpclass fptosi.sat fptoui.sat ptrmask expect
    expect.with.probability vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor
    vector.reduce.smax vector.reduce.smin vector.reduce.umax vector.reduce.umin vector.reduce.fadd vector.reduce.fmul
    vector.reduce.fmax vector.reduce.fmin is.constant objectsize threadlocal.address`,
  ],
  [known("argmem: readwrite", [WRITTEN, READ], true), "memcpy memcpy.inline memmove"],
  [known("argmem: write", [WRITTEN], true), "memset memset.inline"],
  // Until LLVM 22 a size came before the pointer.
  [known("argmem: readwrite", [["nocapture"], ["nocapture"]]), "lifetime.start lifetime.end"],
  // As writers of memory that nothing else sees, they stay where they are and hinder no access.
  [known("inaccessiblemem: readwrite"), "assume sideeffect"],
  [known("inaccessiblemem: readwrite", [["nocapture", "readnone"]]), "prefetch"],
] as const).flatMap(([intrinsic, names]) => names.split(/\s+/).map((name) => [name, intrinsic] as const)));

const stems = new WeakMap<GlobalFunction, string>();

/** An intrinsic's name without `llvm.` and its overloaded types. */
export function stemOf(intrinsic: GlobalFunction): string {
  let stem = stems.get(intrinsic);
  if (stem === undefined) {
    stem = intrinsic.name.slice("llvm.".length).replace(/\.(v\d+)?([ifp]\d|bf16|ppcf128).*/, "");
    stems.set(intrinsic, stem);
  }
  return stem;
}

export function knownIntrinsic(intrinsic: GlobalFunction): KnownIntrinsic | undefined {
  return KNOWN.get(stemOf(intrinsic));
}

/** The stem of the intrinsic that the instruction calls, if it calls one. */
export function calledIntrinsic({ opcode, operands }: Instruction): string | undefined {
  if (opcode !== "call" && opcode !== "invoke") return undefined;
  const callee = operands[0];
  return callee.kind === "global" && callee.global.kind === "function" && callee.global.isIntrinsic
    ? stemOf(callee.global)
    : undefined;
}
