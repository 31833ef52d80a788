/**
 * The s390x ELF ABI. `vectors/convention.ts` has its vector extension.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { ifElse } from "../../core/dag/structured.ts";
import { bf16, f16, f32, f64, i1, i64, storeBytes, type ValueType } from "../../core/dag/value_type.ts";
import { def, form } from "../../core/machine/form.ts";
import { type RegisterSet, registerSet } from "../../core/machine/register.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Convention, NamedUse, Variants } from "../../core/target/convention.ts";
import type { Features } from "../../core/target/features.ts";
import type { Abi } from "../../core/target/target.ts";
import { registerAbi } from "../../passes/lower/calls/register_abi.ts";
import { ALL_KEYWORDS, keywordRules, releasing } from "../kit/conventions.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { withSoftFloats } from "../kit/soft_float.ts";
import { threadLocals } from "../kit/thread_local.ts";
import { leftOver } from "../kit/variadic.ts";
import { hasSoftFloats, isZ196 } from "./features.ts";
import { builtinJumps } from "./builtin_jumps.ts";
import { CALLEE_BYTES } from "./frame.ts";
import { quadHelpers } from "./quad.ts";
import { float, GENERAL, LINK, REGISTERS, VECTOR } from "./registers.ts";

const INTEGERS = [2, 3, 4, 5, 6];
const FLOATS = [0, 2, 4, 6].map(float);
const WORD = plainAccess(8);

/** A `va_list` counts the registers of each kind that are gone. Then come the next stack argument, and the caller's 160 bytes. */
export const NEXT_ON_STACK = 16;
const SAVE_AREA = 24, VA_LIST_BYTES = 32;
const KINDS = [{ type: i64, registers: INTEGERS, count: 0, home: 16 }, {
  type: f64,
  registers: FLOATS,
  count: 8,
  home: 128,
}];

/** r6 carries an argument, and yet the callee keeps it. */
export const CLOBBERS: RegisterSet = registerSet([2, 3, 4, 5, LINK, ...VECTOR.registers]);

function saveVarargs(b: DagBuilder, values: readonly Node[], named: NamedUse): (list: Node) => void {
  const incoming = (offset: number, size: number): Node => b.newSlot(i64, { kind: "incoming", size, align: 8, offset });
  const area = incoming(0, CALLEE_BYTES);
  const stack = incoming(CALLEE_BYTES + named.stackBytes, 8);
  const counts = KINDS.map(({ type, registers, home }) => {
    const left = values.filter((value) => value.type === type);
    const gone = registers.length - left.length;
    left.forEach((value, i) => b.store(value, b.offset(area, home + 8 * (gone + i)), WORD));
    return gone;
  });
  return (list) =>
    [...counts.map((gone) => b.constant(i64, gone)), stack, area].forEach((value, i) =>
      b.store(value, b.offset(list, 8 * i), WORD)
    );
}

function findVararg(b: DagBuilder, list: Node, part: ValueType, _: number, onStack: (cursor: Node) => Node): Node {
  const { registers, count, home } = KINDS[part.kind === "float" ? 1 : 0];
  const gone = b.load(i64, b.offset(list, count), WORD);
  return ifElse(b, b.node(Op.setcc, i1, [gone, b.constant(i64, registers.length)], Condition.ult), () => {
    b.store(b.offset(gone, 1), b.offset(list, count), WORD);
    // A narrow float is saved at the start of its word, and not at the end as on the stack.
    const area = b.offset(b.load(i64, b.offset(list, SAVE_AREA), WORD), home - 8 + storeBytes(part));
    return [b.binary(Op.add, area, b.binary(Op.shl, gone, 3))];
  }, () => [onStack(b.offset(list, NEXT_ON_STACK))])[0];
}

function isIntegerVector({ lanes, kind }: ValueType): boolean {
  return lanes > 0 && kind === "integer";
}

const FLOAT_TYPES = [f16, bf16, f32, f64];

/** No argument of C's is ever in this register. */
const SPARE = float(1);

const VARIANTS: Variants = {
  ghccc: (base) => ({
    ...releasing(base, REGISTERS, REGISTERS.calleeSaved.filter((register) => register !== LINK)),
    arguments: [
      { types: [i64], registers: [7, 8, 10, 11, 12, 13, 6, 2, 3, 4, 5, 9] },
      { types: [f32], registers: [8, 9, 10, 11, 0, 1].map(float) },
      { types: [f64], registers: [12, 13, 14, 15, 2, 3].map(float) },
    ],
    lacksVarargs: true,
  }),
  swiftcc: () => ({}),
  swifterror: (base) => releasing(base, REGISTERS, [9]),
  preserve_mostcc: () => ({}),
  preserve_allcc: () => ({}),
  preserve_nonecc: () => ({}),
  cxx_fast_tlscc: () => ({}),
};

const CONVENTION: Convention = {
  arguments: [
    ...keywordRules(i64, { swiftself: 10, swifterror: 9 }),
    { types: [i64], registers: [], isIndirect: true, when: ({ member, count }) => member.bits > 32 && count > 1 },
    { types: [i64], registers: INTEGERS },
    { types: FLOAT_TYPES, registers: FLOATS },
  ],
  results: [
    {
      types: [i64],
      registers: INTEGERS.slice(0, 4),
      when: ({ member }) => member.bits <= 64 || isIntegerVector(member),
    },
    { types: FLOAT_TYPES, registers: FLOATS },
  ],
  rareVariants: () => VARIANTS,
  ignoredKeywords: ALL_KEYWORDS,
  partTypes: { extra: [f16, bf16] },
  passesCopiesByAddress: true,
  returnsResultPointer: false,
  widensTo: i64,
  trustsExtension: true,
  stackSlotBytes: 8,
  stackAlign: 8,
  stackStart: CALLEE_BYTES,
  clobbers: CLOBBERS,
  tailCallRegister: 5,
  spareTailCallRegister: [SPARE, f64],
  exceptionRegisters: [6, 7],
  call(operands, traits, callee, isDirect, isTail): ReturnType<Convention["call"]> {
    const target = operands[callee];
    if ("fixed" in target && target.fixed === SPARE) return form("lgdr %r1, {0}\nbr %r1", operands, traits);
    const mnemonic = isTail ? (isDirect ? "jg" : "br") : `${isDirect ? "brasl" : "basr"} %r14,`;
    return form(`${mnemonic} {${callee}}${isDirect ? "@PLT" : ""}`, operands, traits);
  },
  return: (operands, traits) => form("br %r14", operands, traits),
  varargRegisters: (named) =>
    KINDS.flatMap(({ type, registers }) => leftOver(registers, named).map((register) => [register, type] as const)),
  saveVarargs,
  findVararg,
};

/** The thread pointer is in two access registers. */
export const THREAD_POINTER = "ear %r1, %a0\nsllg %r1, %r1, 32\near %r1, %a1";
const LOAD_GUARD = form(`${THREAD_POINTER}\nlg {0}, 40(%r1)`, [def(GENERAL)]);

/** The link of a packed stack lies where a variadic function saves its floats. */
const refusePacking: Abi["lowerEntry"] = (b) =>
  refuse('Cannot compile with both "packed-stack" and "backchain" unless floats are soft', b.position);

/** `extend` adds the rules for vectors, where they have registers. */
export function abi(features: Features, extend?: (base: Convention) => Convention): Abi {
  const isSoft = hasSoftFloats(features);
  const isPacked = features.has("packed-stack");
  return {
    ...registerAbi(isSoft ? withSoftFloats(CONVENTION) : extend?.(CONVENTION) ?? CONVENTION),
    ...features.has("backchain") && isPacked && !isSoft && { lowerEntry: refusePacking },
    frameRecord: features.has("backchain") && !isPacked ? { callerFrame: 0, returnAddress: 8 * LINK } : undefined,
    // A jump past a dynamic allocation would have to mend the chain.
    builtinJumps: features.has("backchain") ? undefined : builtinJumps(!isSoft),
    vaListBytes: VA_LIST_BYTES,
    helpers: isSoft ? undefined : quadHelpers(isZ196(features)),
    lowerThreadLocal: threadLocals({ generaldynamic: "offset" }),
    loadStackGuard: (b) => resultOf(b, perform(b, LOAD_GUARD), i64),
  };
}
