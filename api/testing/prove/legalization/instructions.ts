/**
 * The value of a node that is one machine instruction, by the target's meaning of that instruction.
 *
 * @module
 */

import type { OwnPatterns } from "../../../../core/dag/dag.ts";
import { integer, none, totalBits, type ValueType } from "../../../../core/dag/value_type.ts";
import type { RegisterOperand } from "../../../../core/machine/form.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import { type Argument, execute, registerHolding, type World } from "../../../../core/meaning/execute.ts";
import { type Meanings, NUMBER_BITS } from "../../../../core/meaning/meanings.ts";
import { type Lanes, packedBits, type Surroundings, unpacked } from "../../../../core/meaning/nodes.ts";
import type { Emit } from "../../../../core/pattern/pattern.ts";
import type { Tree } from "../../../../core/pattern/term.ts";
import type { Memory } from "./memory.ts";

/** Where the instruction runs. */
export interface Site extends Surroundings {
  readonly memory: Memory;
  readonly isReached: Bits;
}

function worldAt(site: Site, meanings: Meanings): World {
  const anything = (width: number): Bits => site.choice(0, width);
  return {
    flags: new Map(meanings.flags?.map((name) => [name, anything(1)])),
    anything,
    require: (claim) => site.undefinedIf(v.not(claim)),
    linked(): never {
      throw new NotExpressible("the address of a symbol");
    },
    initial: (register) => anything(meanings.bitsIn(register)),
    isScratch: (register) => meanings.scratch?.includes(register) ?? false,
    nextAddress: () => anything(64),
    load: (address, bytes) => packedBits(site.memory.load(integer(8 * bytes), address, 1)),
    store: (address, value, isReached) =>
      site.memory.store(unpacked(value.type, value), address, 1, v.and(site.isReached, isReached)),
  };
}

/** A register holds a vector as a bitcast to an integer would give it. */
export function applyInstruction(
  { form, patterns }: OwnPatterns,
  type: ValueType,
  operands: readonly Lanes[],
  meanings: Meanings | undefined,
  site: Site,
): Lanes | undefined {
  const [{ match, outputs }] = patterns;
  const isPlain = patterns.length === 1 && (match as Tree).operands.every(({ kind }) => kind === "variable");
  if (meanings === undefined || !isPlain) {
    throw new NotExpressible(`the instruction ${form.template.lines.map(({ mnemonic }) => mnemonic).join("; ")}`);
  }
  const inOrder = ({ type, lanes }: Lanes): Lanes => ({
    type,
    lanes: site.memory.littleEndian ? lanes : lanes.toReversed(),
  });
  let taken = 0;
  const inputs = (outputs[0] as Emit).inputs.map((input, i): Argument => {
    if (typeof input !== "object") return { kind: "number", value: v.literal(input, NUMBER_BITS) };
    const operand = operands[taken++];
    const { class: { registers } } = form.operands[form.defCount + i] as RegisterOperand;
    const held = { value: packedBits(inOrder(operand)), type: operand.type, isMadeBy: (): Bits => site.choice(0, 1) };
    return { kind: "register", value: registerHolding(meanings, held, site.choice(0, meanings.bitsIn(registers[0]))) };
  });
  const defs = Array<Argument>(form.defCount).fill({ kind: "register" });
  const [result] = execute(form, [...defs, ...inputs], meanings, worldAt(site, meanings)).defs;
  return type === none ? undefined : inOrder(unpacked(type, v.low(result, totalBits(type))));
}
