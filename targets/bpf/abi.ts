/**
 * Calls: up to five words go in r1 to r5, and one comes back in r0. No argument can lie on the stack, since a callee
 * cannot see its caller's frame.
 *
 * @module
 */

import { type LinkSymbol, privateSymbol } from "../../core/object/symbol.ts";
import { Planner, typeOf } from "../../passes/lower/calls/plans.ts";
import type { Passed } from "../../core/target/target.ts";
import {
  type Abi,
  constantOf,
  contiguousUnnamed,
  type Convention,
  type DagBuilder,
  form,
  i64,
  type Lowering,
  type Node,
  Op,
  refuse,
  registerAbi,
  registerSet,
  type ValueType,
} from "../kit/mod.ts";
import type { Version } from "./features.ts";
import { widthsOf } from "./registers.ts";

const ARGUMENTS = [1, 2, 3, 4, 5];

/** The system's helpers are called by number. Each stands in a call as a symbol that no module can name. */
const HELPER_PREFIX = "\0helper ";
const helperSymbols = new Map<bigint, LinkSymbol>();

export function helperNumberOf(symbol: LinkSymbol | undefined): number | undefined {
  return symbol?.name.startsWith(HELPER_PREFIX) ? Number(symbol.name.slice(HELPER_PREFIX.length)) : undefined;
}

function calleeFor(b: DagBuilder, callee: Node): Node {
  const number = constantOf(callee);
  if (number === undefined) return callee;
  if (number !== BigInt.asIntN(32, number)) refuse(`Cannot call helper ${number}: it needs over 32 bits`, b.position);
  if (!helperSymbols.has(number)) helperSymbols.set(number, privateSymbol(HELPER_PREFIX + number));
  return b.leaf(Op.symbol, i64, 0, helperSymbols.get(number));
}

function conventionFor(version: Version): Convention {
  const types = widthsOf(version).map(([type]) => type);
  return {
    arguments: [{ types, registers: ARGUMENTS }],
    results: [{ types, registers: [0] }],
    ignoredKeywords: ["inreg"],
    returnsResultPointer: false,
    stackSlotBytes: 8,
    stackAlign: 8,
    clobbers: registerSet([0, ...ARGUMENTS]),
    tailCallRegister: 0,
    exceptionRegisters: [0, 1],
    call: (operands, traits, callee, isDirect) => form(`call${isDirect ? "" : "x"} {${callee}}`, operands, traits),
    return: (operands, traits) => form("exit", operands, traits),
    ...contiguousUnnamed(i64),
  };
}

export function abiFor(version: Version): Abi {
  const convention = conventionFor(version);
  const usual = registerAbi(convention);
  const planner = new Planner(convention);

  function check(
    b: DagBuilder,
    values: readonly Passed<Node | ValueType>[],
    result: Passed<ValueType>,
    lowering: Lowering,
  ): void {
    const cannot = (what: string, reason: string): never => refuse(`Cannot ${what} on BPF: ${reason}`, b.position);
    if (values.some(({ attributes }) => attributes.byval)) cannot("pass a `byval`", "pass a pointer to it");
    const plan = planner.plan(values, result, lowering);
    const typesOf = (all: readonly Passed<Node | ValueType>[]): string =>
      all.flatMap(({ members }) => members.map((member) => typeOf(member).name)).join(", ");
    if (plan.arguments.stackBytes > 0) cannot(`pass ${typesOf(values)}`, "arguments have five registers");
    if (!plan.result) cannot(`return ${typesOf([result])}`, "a result has one register");
  }

  return {
    ...usual,
    jumpInsteadOf: undefined,
    lowerEntry(b, parameters, result, lowering): ReturnType<Abi["lowerEntry"]> {
      if (lowering.function.signature.type.variadic) refuse("Cannot define a variadic function on BPF", b.position);
      check(b, parameters, result, lowering);
      return { ...usual.lowerEntry(b, parameters, result, lowering), lowerTailCall: undefined };
    },
    lowerCall(b, site, lowering): readonly Node[] | undefined {
      if (site.unwind) refuse("Cannot compile an invoke on BPF: it has no exceptions", b.position);
      check(b, site.arguments, site.result, lowering);
      return usual.lowerCall(b, { ...site, callee: calleeFor(b, site.callee) }, lowering);
    },
    lowerVaArg: (b) => refuse("Cannot compile va_arg on BPF", b.position),
    lowerAggregateVaArg: undefined,
  };
}
