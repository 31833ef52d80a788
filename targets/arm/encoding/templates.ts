/**
 * Encodes the lines of forms: their holes, their expressions, and the data that some have among their instructions.
 *
 * @module
 */

import { Cursor } from "../../../core/assembler/cursor.ts";
import { type Expression, GNU_GRAMMAR, numberOf, readExpression } from "../../../core/assembler/expression.ts";
import type { Displacement, Operand } from "../../../core/machine/code.ts";
import { type CodeBuffer, labelOf, type LineEncoder, type SectionCode } from "../../../core/machine/encoding.ts";
import { type Hole, type Line, type Token, type Tokens, wordOf } from "../../../core/machine/line.ts";
import type { Register } from "../../../core/machine/register.ts";
import { always, misfit } from "../../../core/machine/variants.ts";
import { absoluteFixup, type FixupKind } from "../../../core/object/fixup.ts";
import { HERE } from "../../../core/object/writer.ts";
import { evaluate } from "../../../passes/emit/assembler/values.ts";
import { Code, floatImmediate, opposite } from "../../kit/arm_family.ts";
import { registerName } from "../registers.ts";
import { type Argument, argument, immediateArgument, registerNamed } from "./argument.ts";
import { ALWAYS } from "./control.ts";
import { dataFixupNamed, Fixup } from "./fixups.ts";
import { Instruction, mnemonicOf, writeRaw } from "./instruction.ts";
import { type OperandReader, readersOf, spell, type Vocabulary } from "./operands.ts";

function registerArgument(register: Register, modifier: string): Argument {
  const name = registerName(register, modifier);
  if (modifier === "number") return immediateArgument(BigInt(name));
  const [whole, lane] = name.split("[");
  const named = registerNamed(whole) ?? misfit();
  return lane === undefined ? named : argument("e", { ...named, lane: parseInt(lane) });
}

function registerHole({ index, modifier, class: registers }: Hole): OperandReader {
  const { shape } = registerArgument(registers!.registers[0], modifier);
  const known: Argument[] = [];
  function read(all: readonly Operand[]): Argument {
    const register = known[all[index] as Register] ??= registerArgument(all[index] as Register, modifier);
    return register.shape === shape ? register : misfit();
  }
  return { shape, read };
}

/** The modifiers are explained with the syntax. */
function addressArgument(all: readonly Operand[], { index: at, modifier }: Hole): Argument {
  const [register, index] = [all[at], all[at + 1]] as Register[];
  const { offset, scale, mode } = all[at + 2] as Displacement;
  const isNeon = modifier !== "" && modifier !== "next";
  const isStepped = mode === "post";
  const value = modifier === "next" ? offset + 8 : isNeon && isStepped ? 0 : offset;
  return argument("m", {
    register,
    index,
    amount: Math.log2(scale),
    value: Math.abs(value),
    isSubtracted: value < 0,
    mode: !isStepped ? "" : isNeon ? "pre" : "post",
    align: Number(modifier) || 0,
  });
}

function immediateHole({ index, modifier }: Hole): OperandReader {
  const reading = (shape: string, parts: (value: bigint) => Partial<Argument>): OperandReader => ({
    shape,
    read: (all) => argument(shape, parts(all[index] as bigint)),
  });
  if (modifier === "list") return reading("L", (mask) => ({ value: Number(mask) || misfit() }));
  if (modifier === "floats") {
    return reading("D", (count) => ({ register: 8, amount: 1, value: Number(count) || misfit() }));
  }
  if (modifier === "" || modifier === "hex") return reading("i", (exact) => ({ value: Number(exact), exact }));
  return reading("f", (bits) => ({ value: floatImmediate(bits, modifier === "f32" ? 32 : 64) ?? misfit() }));
}

function labelArgument({ index, holds }: Hole, all: readonly Operand[], out: CodeBuffer): Argument {
  if (holds === "block") return argument("l", { label: { name: out.names.block(all[index] as number) } });
  if (holds === "table") {
    return argument("l", { label: { name: out.names.table(all[index] as number), scope: "outside" } });
  }
  const target = all[index] as Displacement;
  const scope = target.symbol?.linkage === "private" ? "private" : "outside";
  return argument("l", { label: { name: labelOf(target, out), scope }, value: target.offset });
}

function holeReader(hole: Hole): OperandReader {
  const { holds, index, modifier } = hole;
  if (holds === "register") return registerHole(hole);
  if (holds === "immediate") return immediateHole(hole);
  if (holds === "address") return { shape: "m", read: (all) => addressArgument(all, hole) };
  if (holds !== "condition") return { shape: "l", read: (all, out) => labelArgument(hole, all, out) };
  const nameOf = (code: Code): string => Code[modifier === "not" ? opposite(code) : code];
  return { shape: "k", read: (all) => argument("k", { word: nameOf(all[index] as Code) }) };
}

/** A sum of labels and a number. */
interface Sum {
  readonly number: bigint;
  readonly plus: readonly string[];
  readonly minus: readonly string[];
}

/** Reads an expression, in which each hole stands for a name. `.` stays as it is. */
function sumReader(tokens: Tokens): { hasLabels: boolean; read: (all: readonly Operand[], out: CodeBuffer) => Sum } {
  const holes = new Map<string, OperandReader>();
  let hasLabels = false;
  function nameFor(hole: Hole): string {
    const name = `hole${holes.size}`;
    holes.set(name, holeReader(hole));
    return name;
  }
  const expression = readExpression(new Cursor(spell(tokens, nameFor)), GNU_GRAMMAR, (name) => {
    hasLabels ||= holes.get(name)?.shape !== "i";
    return name;
  });

  function read(all: readonly Operand[], out: CodeBuffer): Sum {
    const operandNamed = (name: string): Argument | undefined => holes.get(name)?.read(all, out);
    const meaningOf = (name: string): Expression | undefined =>
      holes.get(name)?.shape === "i" ? numberOf(operandNamed(name)!.exact) : undefined;
    const { number, plus, minus } = evaluate(expression, { meaningOf, distance: () => undefined }) ?? misfit();
    const labelNamed = (name: string): string =>
      operandNamed(name)?.label?.name ?? (/^\d/.test(name) ? out.numbered(name) : name);
    const offsets = (names: readonly string[]): number =>
      names.reduce((sum, name) => sum + (operandNamed(name)?.value ?? 0), 0);
    return {
      number: number + BigInt(offsets(plus) - offsets(minus)),
      plus: plus.map(labelNamed),
      minus: minus.map(labelNamed),
    };
  }
  return { hasLabels, read };
}

function expressionReader(tokens: Tokens): OperandReader {
  const [only] = tokens;
  if (tokens.length === 1 && only.kind === "hole") return holeReader(only);
  if (tokens.length === 1 && only.kind === "number") return always("i", immediateArgument(BigInt(only.text)));
  const sum = sumReader(tokens);
  if (!sum.hasLabels) return { shape: "i", read: (all, out) => immediateArgument(sum.read(all, out).number) };
  function read(all: readonly Operand[], out: CodeBuffer): Argument {
    const { number, plus: [plus], minus: [minus] } = sum.read(all, out);
    const label = { name: plus === HERE ? out.here() : plus, minus, isDistance: minus !== undefined };
    return argument("l", { label, value: Number(number) });
  }
  return { shape: "l", read };
}

const VOCABULARY: Vocabulary = { hole: holeReader, expression: expressionReader };

/** The kind of fixup that a symbol's operator asks for, as in `f(GOT_PREL)`. */
function operatorIn(token: Token): FixupKind | undefined {
  return token.kind === "group" ? dataFixupNamed(spell(token.operands[0]).toLowerCase()) : undefined;
}

/**
 * A number, an address or a distance. A table's entry is half a distance. An operator that gives a distance counts it
 * from the word itself, so a word that adds its own label and takes away another counts from that one.
 */
function dataEncoder(bytes: number, tokens: Tokens): LineEncoder {
  const isHalved = spell(tokens.slice(-2)) === "/2";
  const operator = tokens.map(operatorIn).find((kind) => kind !== undefined);
  const halved = bytes === 1 ? Fixup.tableByte : Fixup.tableHalfword;
  const kind = operator ?? (isHalved ? halved : absoluteFixup(bytes));
  const sum = sumReader(isHalved ? tokens.slice(0, -2) : tokens.filter((token) => operatorIn(token) === undefined));
  return (all, out) => {
    const { number, plus, minus } = sum.read(all, out);
    if (plus.length > 0) out.fixup(kind, plus[0], Number(number), minus[0]);
    out.number(bytes, plus.length > 0 ? 0 : Number(BigInt.asIntN(32, number)));
  };
}

const DATA_BYTES: Readonly<Record<string, number | undefined>> = { ".byte": 1, ".2byte": 2, ".word": 4 };
export const RAW_BYTES: Readonly<Record<string, number | undefined>> = { ".inst": 0, ".inst.n": 2, ".inst.w": 4 };

function directiveEncoder({ mnemonic, operands: [written] }: Line, isThumb: boolean): LineEncoder | undefined {
  const comment = written.findIndex((token) => wordOf(token) === "@");
  const tokens = comment < 0 ? written : written.slice(0, comment);
  if (mnemonic in DATA_BYTES) return dataEncoder(DATA_BYTES[mnemonic]!, tokens);
  const { read } = expressionReader(tokens);
  if (mnemonic === ".p2align") return (all, out) => (out as SectionCode).align(2 ** read(all, out).value);
  const bytes = RAW_BYTES[mnemonic];
  return bytes === undefined
    ? undefined
    : (all, out) => writeRaw(read(all, out).value, bytes, isThumb, out as SectionCode);
}

/** In a form, all of T32's instructions that have a condition are in an IT block, and only branches are not. */
export function encoderFor(line: Line, isThumb: boolean): LineEncoder | undefined {
  if (line.kind === "directive") return directiveEncoder(line, isThumb);
  const mnemonic = mnemonicOf(line.mnemonic, isThumb);
  if (mnemonic === undefined) return undefined;
  const readers = readersOf(line.mnemonic, line.operands, VOCABULARY);
  const isInBlock = mnemonic.condition !== ALWAYS && mnemonic.name !== "b";
  const instruction = new Instruction(mnemonic, readers.map(({ shape }) => shape).join(""), isThumb, isInBlock);
  if (instruction.candidates.length === 0) return undefined;
  return (all, out) => instruction.write(readers.map(({ read }) => read(all, out)), out as SectionCode);
}
