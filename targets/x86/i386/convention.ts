/**
 * The System V calling convention for i386, and those that differ from it in their registers and in who pops.
 *
 * | Convention   | Integers in                  | The callee pops                 |
 * | ------------ | ---------------------------- | ------------------------------- |
 * | C            | `inreg`: eax, edx and ecx    | An `sret` pointer that is first |
 * | `stdcall`    | The same                     | All                             |
 * | `fastcall`   | `inreg`: ecx and edx         | All                             |
 * | `thiscall`   | ecx                          | All                             |
 * | `fastcc`     | ecx and edx                  | Nothing                         |
 * | `tailcc`     | The same                     | All, and padding                |
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import {
  bf16,
  f128,
  f16,
  f32,
  f64,
  f80,
  i128,
  i32,
  storeBytes,
  totalBits,
  type ValueType,
  vector,
} from "../../../core/dag/value_type.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../../../core/ir/module.ts";
import type { Type } from "../../../core/ir/type.ts";
import { address, type Form, form, type OperandSpec, type Traits, use } from "../../../core/machine/form.ts";
import { type Register, type RegisterSet, registerSet } from "../../../core/machine/register.ts";
import { alignUp } from "../../../core/support/bits.ts";
import type { Convention, ConventionRule, Situation } from "../../../core/target/convention.ts";
import type { CallTracking } from "../../../core/target/hardening.ts";
import type { CallSite, Lowering } from "../../../core/target/target.ts";
import { keywordRules } from "../../kit/conventions.ts";
import { contiguousUnnamed } from "../../kit/variadic.ts";
import { widened } from "../abi.ts";
import { type Has, lacksSse, obstacleToPassing } from "../features.ts";
import { type X86Traits, x86Traits } from "../instructions/traits.ts";
import * as wide from "../registers.ts";
import { VECTORS, WIDE_VECTORS } from "../vectors/types.ts";
import { hasSoftFloats } from "./features.ts";
import { CALLER_SAVED, EAX, ECX, EDX, GENERAL, STUB_BASE, XMM } from "./registers.ts";
import { withX87Results, x87Results } from "./x87.ts";

export const CALL_CLOBBERS: RegisterSet = registerSet([...CALLER_SAVED, ...wide.XMM.registers]);

const HALVES = [f16, bf16];
const ON_X87: readonly ValueType[] = [f32, f64, f80];
const SSE_ARGUMENTS = XMM.registers.slice(0, 3);
const WORD = plainAccess(4);

const isLeft = ({ isFull }: Situation): boolean => !isFull;
const isNamedAndLeft = ({ isFull, isVariadic }: Situation): boolean => !isFull && !isVariadic;

function isLone128({ type, member }: Situation): boolean {
  return (member === i128 || member === f128) && (!type || type.kind === "integer" || type.kind === "float");
}

function halfVectors(lanes: number): ValueType[] {
  return HALVES.map((half) => vector(lanes, half));
}

/** Without SSE2 a float is held in words, which still take no register. */
function floatsInWords(has: Has, doubleAlign: number): ConventionRule[] {
  if (!lacksSse(has) || hasSoftFloats(has)) return [];
  return [{
    types: [i32],
    registers: [],
    when: ({ member }) => ON_X87.includes(member.element),
    alignOnStack: ({ member, isFirst }) => member.element === f64 && isFirst ? doubleAlign : 4,
  }];
}

/** `own` are the rules that set one convention apart. */
function argumentRules(has: Has, nest: Register, own: readonly ConventionRule[], doubleAlign = 4): ConventionRule[] {
  const vectors = (types: readonly ValueType[], align: number): ConventionRule[] => [
    { types, registers: [], alignOnStack: () => align, when: ({ isVariadic }) => isVariadic },
    { types, registers: SSE_ARGUMENTS, alignOnStack: () => align },
  ];
  return [
    ...keywordRules(i32, { nest }),
    ...floatsInWords(has, doubleAlign),
    ...own,
    { types: [f16, f32, f64], keyword: "inreg", registers: SSE_ARGUMENTS, when: isNamedAndLeft },
    { types: [f64], registers: [], alignOnStack: () => doubleAlign },
    { types: [f80], registers: [], bytesOnStack: 12, alignOnStack: () => 4 },
    ...vectors([...VECTORS, ...halfVectors(8)], 16),
    ...vectors([...WIDE_VECTORS, ...halfVectors(16)], 32),
  ];
}

/** Only results with the `keyword`, if there is one, may have floats in SSE registers. */
function resultRules(has: Has, keyword: string | undefined): ConventionRule[] {
  return [
    { types: [f32, f64], keyword, registers: SSE_ARGUMENTS, when: isLeft },
    ...hasSoftFloats(has) ? [] : x87Results(has),
    { types: [i32], registers: [EAX, EDX, ECX] },
    {
      types: [...VECTORS, ...WIDE_VECTORS, ...halfVectors(8), ...halfVectors(16)],
      registers: XMM.registers.slice(0, 4),
    },
    { types: HALVES, registers: SSE_ARGUMENTS },
  ];
}

function variants(has: Has): Convention["variants"] {
  const poppingAll: Partial<Convention> = { droppedBytes: (stackBytes) => stackBytes, lacksVarargs: true };
  // With its return address, what a callee pops keeps the stack aligned.
  const tailcallopt: Partial<Convention> = { poppedBytes: (stackBytes) => alignUp(stackBytes + 4, 16) - 4 };
  const fastcc: Partial<Convention> = {
    arguments: argumentRules(has, EAX, [
      { types: [i32], registers: [ECX, EDX] },
      { types: [f32, f64], registers: SSE_ARGUMENTS, when: isNamedAndLeft },
    ], 8),
    results: resultRules(has, undefined),
    droppedBytes: undefined,
  };
  return {
    fastcc,
    tailcc: { ...fastcc, ...tailcallopt },
    tailcallopt,
    x86_stdcallcc: poppingAll,
    x86_fastcallcc: {
      ...poppingAll,
      arguments: argumentRules(has, EAX, [
        // As with llc, a narrow integer has a third register.
        { types: [i32], keyword: "inreg", registers: [ECX, EDX, EAX], when: ({ member }) => member.bits <= 16 },
        { types: [i32], keyword: "inreg", registers: [ECX, EDX] },
      ]),
    },
    x86_thiscallcc: {
      ...poppingAll,
      arguments: argumentRules(has, EAX, [{ types: [i32], keyword: "sret", registers: [] }, {
        types: [i32],
        registers: [ECX],
      }]),
    },
  };
}

function call(
  operands: readonly OperandSpec[],
  traits: Traits,
  tail: boolean,
  tracking: CallTracking | undefined,
): Form {
  const callee = operands.findIndex(({ kind }) => kind !== "def");
  const isDirect = operands[callee].kind === "symbol";
  const prefix = tracking?.isExempt && !isDirect ? "notrack " : "";
  const landing = tracking?.isJumpedBackTo && !tail ? "\nendbr32" : "";
  const transfer = (target: string, specs: readonly OperandSpec[], more: X86Traits = {}): Form =>
    form(`${prefix}${tail ? "jmp" : "call"} ${target}${landing}`, specs, {
      ...traits,
      writesFlags: true,
      ...x86Traits(more),
    });
  if (tail) return transfer(isDirect ? `{${callee}}` : `*{${callee}}`, operands, { jumpsToSymbol: isDirect });
  return isDirect
    ? transfer(`{${callee}}`, operands, { throughStub: transfer(`{${callee}}@PLT`, [...operands, use(STUB_BASE)]) })
    : transfer(`*{${callee}}`, operands, {
      throughMemory: transfer(`*{${operands.length}}`, [...operands, ...address(GENERAL)]),
    });
}

function findVararg(b: DagBuilder, list: Node, part: ValueType, count: number): Node {
  const next = b.load(i32, list, WORD);
  const align = storeBytes(part);
  const found = part.lanes ? b.binary(Op.and, b.offset(next, align - 1), -align) : next;
  b.store(b.offset(found, alignUp(storeBytes(part), 4) * count), list, WORD);
  return found;
}

function holdsSseVector(type: Type, layout: DataLayout): boolean {
  if (type.kind === "vector") return totalBits(layout.valueType(type)) === 128;
  if (type.kind === "array") return holdsSseVector(type.element, layout);
  return type.kind === "struct" && type.fields.some((field) => holdsSseVector(field, layout));
}

function obstacleToVector(type: ValueType, has: Has): string | undefined {
  if (!lacksSse(has) || hasSoftFloats(has)) return obstacleToPassing(type, has);
  if (type.element === f80) return "it has no agreed place without SSE2";
  return type.element === f32 && totalBits(type) > 32 && !has("-sse") ? "SSE without SSE2 is not supported" : undefined;
}

export function systemV(has: Has): Convention {
  const lacksX87 = has("-x87") && !hasSoftFloats(has);
  return {
    arguments: argumentRules(has, ECX, [
      { types: [i32], registers: [], when: isLone128, alignOnStack: ({ isFirst }) => isFirst ? 16 : 4 },
      { types: [i32], keyword: "inreg", registers: [EAX, EDX, ECX], when: isNamedAndLeft },
    ]),
    results: resultRules(has, "inreg"),
    partTypes: lacksSse(has)
      ? undefined
      : { extra: [...HALVES, ...halfVectors(8), ...has("avx") ? halfVectors(16) : []], widened },
    variants: variants(has),
    returnsResultPointer: true,
    droppedBytes: (_, startsWithResultPointer) => startsWithResultPointer ? 4 : 0,
    stacksHelperArguments: true,
    alignOfCopy: (type, layout) => !has("-sse") && holdsSseVector(type, layout) ? 16 : 4,
    stackSlotBytes: 4,
    stackAlign: 16,
    clobbers: CALL_CLOBBERS,
    tailCallRegister: EAX,
    spareTailCallRegister: [ECX, i32],
    stubsNeedFrame: !has("absolute"),
    exceptionRegisters: [EAX, EDX],
    call: (operands, traits, _callee, _direct, tail, tracking) =>
      withX87Results(operands, (real) => call(real, traits, tail, tracking)),
    return: (operands, traits) => withX87Results(operands, (real) => form("ret", real, traits)),
    obstacleToPassing: (type) => obstacleToVector(type, has),
    obstacleToScalar: lacksX87
      ? (type, isResult) => (isResult ? ON_X87 : [f80]).includes(type) ? "the x87 is turned off" : undefined
      : undefined,
    ...contiguousUnnamed(i32),
    findVararg,
  };
}

const IN_REGISTER: ParameterAttributes = { ...NO_ATTRIBUTES, keywords: new Set(["inreg"]), affectsPlace: true };

/** Under `-mregparm`, the runtime library takes its first integers in registers too, for as long as each fits whole. */
export function withRegisterParameters(site: CallSite, { module }: Lowering): CallSite {
  let left = Number(module.flags.get("NumRegisterParameters") ?? 0);
  if (left === 0 || site.arguments.some(({ type }) => type !== undefined)) return site;
  const marked = site.arguments.map((value) => {
    const { kind, bits, lanes } = value.members[0].type;
    if (kind !== "integer" || lanes > 0 || bits > 64) return value;
    left -= Math.ceil(bits / 32);
    return left < 0 ? value : { ...value, attributes: IN_REGISTER };
  });
  return { ...site, arguments: marked };
}
