/**
 * The V extension for the built-in assembler.
 *
 * @module
 */

import { type Assembler, misfit, mistake } from "../../kit/mod.ts";
import { VECTOR_OPCODES } from "../encoding/vector_opcodes.ts";
import { typeBits, VECTOR_FIELDS } from "../encoding/vectors.ts";
import { registerNamed, vectorRegisterNamed } from "../registers.ts";
import { constant, splitAddress } from "./operands.ts";

/** A digit is one of the alias's own operands, and a `-` after it takes one from that. A mask is handed on. */
// deno-fmt-ignore
const ALIASES: ReadonlyMap<string, string> = new Map(Object.entries({
  "vneg.v": "vrsub.vx 0 1 zero", "vnot.v": "vxor.vi 0 1 #-1", "vncvt.x.x.w": "vnsrl.wx 0 1 zero",
  "vwcvt.x.x.v": "vwadd.vx 0 1 zero", "vwcvtu.x.x.v": "vwaddu.vx 0 1 zero",
  "vfneg.v": "vfsgnjn.vv 0 1 1", "vfabs.v": "vfsgnjx.vv 0 1 1",
  "vmmv.m": "vmand.mm 0 1 1", "vmnot.m": "vmnand.mm 0 1 1", "vmclr.m": "vmxor.mm 0 0 0", "vmset.m": "vmxnor.mm 0 0 0",
  "vmsgt.vv": "vmslt.vv 0 2 1", "vmsgtu.vv": "vmsltu.vv 0 2 1", "vmsge.vv": "vmsle.vv 0 2 1", "vmsgeu.vv": "vmsleu.vv 0 2 1",
  "vmfgt.vv": "vmflt.vv 0 2 1", "vmfge.vv": "vmfle.vv 0 2 1", "vmslt.vi": "vmsle.vi 0 1 2-", "vmsge.vi": "vmsgt.vi 0 1 2-",
}));

/** All the mnemonics. */
export const VECTOR_MNEMONICS: readonly string[] = [...VECTOR_OPCODES.keys(), ...ALIASES.keys()];

function valueOf(letter: string, text: string, out: Assembler): number {
  if ("iur".includes(letter)) return Number(constant(text, out));
  if (letter === "m") return text === "v0.t" ? vectorRegisterNamed("v0")! : misfit();
  if (letter === "a") {
    const [offset, base] = splitAddress(text) ?? misfit();
    return constant(offset, out) === 0n ? registerNamed(base)! : misfit();
  }
  return vectorRegisterNamed(text) ?? registerNamed(text) ?? mistake(`expected a register, found "${text}"`);
}

function withoutAlias(alias: string, operands: readonly string[]): string[] {
  const parts = alias.split(" ");
  const count = 1 + Math.max(...parts.map((part) => /^\d/.test(part) ? parseInt(part) : 0));
  if (operands.length < count) mistake("it has the wrong number of operands");
  const spelled = (part: string): string =>
    /^\d-/.test(part) ? `(${operands[parseInt(part)]}) - 1` : operands[Number(part)] ?? part.replace("#", "");
  return [...parts.map(spelled), ...operands.slice(count)];
}

/** Says whether there is such an instruction. */
export function writeVectorInstruction(name: string, operands: readonly string[], out: Assembler): boolean {
  if (ALIASES.has(name)) {
    const [real, ...rest] = withoutAlias(ALIASES.get(name)!, operands);
    return writeVectorInstruction(real, rest, out);
  }
  const [bits, letters] = VECTOR_OPCODES.get(name) ?? [];
  if (bits === undefined || letters === undefined) return false;
  const setsType = letters.endsWith("y") && operands.length > 2;
  const values = (setsType ? operands.slice(0, 2) : operands).map((text, i) =>
    valueOf(letters[i] ?? mistake("it has the wrong number of operands"), text, out)
  );
  if (setsType) {
    const isNumber = operands.length === 3 && !/^e\d+$/.test(operands[2]);
    values.push(isNumber ? Number(constant(operands[2], out)) : typeBits(operands.slice(2)));
  }
  if (values.length < letters.replace(/m$/, "").length) mistake("it has the wrong number of operands");
  out.number(4, values.reduce((word, value, i) => word ^ VECTOR_FIELDS[letters[i]](value), bits));
  return true;
}
