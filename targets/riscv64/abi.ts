/**
 * The calling convention. It is lp64d, lp64f or lp64 as the features have both kinds of float, one or none: a float
 * without registers is an integer before any rule sees it.
 *
 * @module
 */

import type { Convention, ConventionRule } from "../../core/convention.ts";
import { form } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import { refuse } from "../../core/refusal.ts";
import type { Abi, Lowering } from "../../core/target.ts";
import { f32, f64, i64 } from "../../core/value_type.ts";
import { registerAbi } from "../../passes/calls/register_abi.ts";
import { threadLocals } from "../common/thread_local.ts";
import { contiguousUnnamed } from "../common/variadic.ts";
import { named } from "./registers.ts";

const INTEGERS = named(/^a\d/), FLOATS = named(/^fa/);

function rules(count: number): ConventionRule[] {
  return [
    {
      types: [i64],
      registers: INTEGERS.slice(0, count),
      keepsTogether: ["integer"],
      splitsUpTo: 2,
      exhausts: true,
      alignsPairs: "unnamed",
    },
    { types: [f32, f64], registers: FLOATS.slice(0, count), when: ({ isUnnamed, isFull }) => !isUnnamed && !isFull },
    { types: [f32, f64], registers: [], asIntegers: true },
  ];
}

const CONVENTION: Convention = {
  arguments: rules(8),
  results: rules(2),
  returnsResultPointer: false,
  widensTo: i64,
  trustsExtension: true,
  isIndirect: ({ lanes, bits }) => !lanes && bits > 128,
  stackSlotBytes: 8,
  stackAlign: 16,
  clobbers: registerSet(named(/^f?[at]\d/)),
  tailCallRegister: named(/^t2/)[0],
  exceptionRegisters: [INTEGERS[0], INTEGERS[1]],
  call: (operands, traits, callee, isDirect, isTail) =>
    form(
      isDirect ? `${isTail ? "tail" : "call"} {${callee}}` : `${isTail ? "jr" : "jalr"} {${callee}}`,
      operands,
      traits,
    ),
  return: (operands, traits) => form("ret", operands, traits),
  ...contiguousUnnamed(i64, INTEGERS),
};

function checkAbi({ module, target: { legality: { classes } }, function: owner }: Lowering): void {
  const ours = classes.has(f64) ? "lp64d" : classes.has(f32) ? "lp64f" : "lp64",
    asked = module.flags.get("target-abi") ?? ours;
  if (asked !== ours) {
    refuse(`Cannot compile for the ABI ${JSON.stringify(asked)}: these features imply ${ours}`, owner.position);
  }
}

export function abi(): Abi {
  const standard = registerAbi(CONVENTION);
  return {
    ...standard,
    lowerEntry: (
      b,
      parameters,
      result,
      lowering,
    ) => (checkAbi(lowering), standard.lowerEntry(b, parameters, result, lowering)),
    lowerThreadLocal: threadLocals({ localexec: "address" }),
    frameRecord: { callerFrame: -16, returnAddress: -8 },
  };
}
