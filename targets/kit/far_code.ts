/**
 * What the code models of several machines share.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import {
  type Code,
  type Displacement,
  type Instruction,
  type Operand,
  withBlocks,
  withInstructions,
} from "../../core/machine/code.ts";
import type { Machine } from "../../core/machine/machine.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import { all } from "../../core/pattern/expressions.ts";
import { type AddressOutput, at, type Pattern, type PatternSet } from "../../core/pattern/pattern.ts";
import type { Expression } from "../../core/pattern/term.ts";
import { identity } from "../../core/support/deps.ts";
import { functionSection } from "../../passes/emit/elf_sections.ts";
import { s } from "./vocabulary.ts";

/**
 * The patterns, with `others` to take a symbol's address. Those that did so before, also as part of an access, now
 * apply only where `keeps` holds.
 */
export function withSymbolPatterns(
  { patterns, fragments }: PatternSet,
  others: readonly Pattern[],
  keeps?: Expression,
): PatternSet {
  const limited = (list: readonly Pattern[]): Pattern[] =>
    list.flatMap((each) => {
      if (each.match.kind !== "tree" || each.match.op !== Op.symbol) return each;
      return keeps === undefined ? [] : { ...each, when: all(keeps, each.when ?? 1) };
    });
  return {
    patterns: [...limited(patterns), ...others],
    fragments: Object.fromEntries(Object.entries(fragments).map(([name, list]) => [name, limited(list)])),
  };
}

/** ELF with each function's jump tables and pooled constants just after it, where the usual instructions reach them. */
export function withDataInCode(format: ObjectFormat): ObjectFormat {
  return {
    ...format,
    poolSection: (_, owner, options) => functionSection(owner, options),
    openAuxiliary(out, kind, owner, options): void {
      if (kind === "jumpTables") out.section(functionSection(owner, options));
      else format.openAuxiliary(out, kind, owner, options);
    },
  };
}

const POOLED = "pooled";

/** For a symbol operand: a pooled word that holds the address of `s`. The machine must be `poolingAddresses`. */
export const pooledAddress: AddressOutput = at({ symbol: s, mode: POOLED });

function isPooled(operand: Operand): operand is Displacement {
  return typeof operand === "object" && operand.mode === POOLED;
}

function withPooled(instruction: Instruction): Instruction {
  if (!instruction.operands.some(isPooled)) return instruction;
  const operands = instruction.operands.map((operand) => {
    if (!isPooled(operand)) return operand;
    const constant = { symbol: operand.symbol, bits: BigInt(operand.offset), bytes: 8 };
    return { ...operand, offset: 0, symbol: undefined, constant, mode: "" };
  });
  return { ...instruction, operands };
}

/** A pattern can pool only a number. This 64-bit machine also pools the symbols that `pooledAddress` has marked. */
export function poolingAddresses(machine: Machine): Machine {
  const { afterFrame = identity } = machine;
  const pool = (code: Code): Code =>
    withBlocks(code, code.blocks.map((block) => withInstructions(block, block.instructions.map(withPooled))));
  return { ...machine, afterFrame: (code, ...rest) => afterFrame(pool(code), ...rest) };
}
