/**
 * Addresses relative to the code: an `auipc`, and the line that completes it with `%pcrel_lo`.
 *
 * @module
 */

import {
  type Bits,
  bits as v,
  groupIn,
  type InstructionMeaning,
  NotExpressible,
  type Processor,
  type Tokens,
  wordOf,
} from "../../kit/meanings.ts";

function distance(cpu: Processor, operand: Tokens, from: Bits): Bits {
  const kind = wordOf(operand[0]);
  if (kind !== "%pcrel_hi") throw new NotExpressible(`the relocation ${kind}`);
  const { symbol, offset, mode } = cpu.parts(operand);
  if (mode !== "") throw new NotExpressible(`an address that is ${mode}`);
  return v.sub(v.add(symbol!, v.low(offset, v.widthOf(from))), from);
}

/** The low part has a sign, so the high part is rounded. */
export const auipc: InstructionMeaning = (cpu, [to, operand]) => {
  const rounded = v.add(distance(cpu, operand, cpu.here), 0x800);
  cpu.linked(v.fits(rounded, 32));
  cpu.setRegister(to, v.add(cpu.here, v.sext(v.and(v.low(rounded, 32), -0x1000), v.widthOf(rounded))));
};

/** The value of an operand that starts with a relocation, if it does. */
export function lowPart(cpu: Processor, operand: Tokens): Bits | undefined {
  const kind = wordOf(operand[0]);
  if (!kind?.startsWith("%")) return undefined;
  if (kind !== "%pcrel_lo") throw new NotExpressible(`the relocation ${kind}`);
  const { line, address } = cpu.labelled(wordOf(groupIn(operand)!.operands[0][0])!);
  return v.sext(v.low(distance(cpu, line.operands[1], address), 12), v.widthOf(address));
}
