/**
 * ARM's unified syntax for the built-in assembler, in either instruction set. Operands are read as a form's are, and go
 * through the same tables.
 *
 * Every extension's instructions are taken, whatever the processor has.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler, Dialect } from "../../../core/assembler/dialect.ts";
import { type Expression, GNU_GRAMMAR, type Grammar } from "../../../core/assembler/expression.ts";
import { misfit } from "../../../core/machine/variants.ts";
import type { FixupKind } from "../../../core/object/fixup.ts";
import { type Argument, argument, immediateArgument, registerNamed } from "../encoding/argument.ts";
import { GIVEN_ATTRIBUTES, Tag } from "../encoding/attributes.ts";
import { ALWAYS, CONDITIONS } from "../encoding/control.ts";
import { A32, dataFixupNamed, T32 } from "../encoding/fixups.ts";
import { Instruction, isNarrow, type Mnemonic, mnemonicOf, writeRaw } from "../encoding/instruction.ts";
import { RAW_BYTES } from "../encoding/templates.ts";
import type { Subtarget } from "../subtarget.ts";
import { Frames } from "./frames.ts";
import { aliasesOf, Operands } from "./operands.ts";

const REQUIREMENT = /\.req\b/iy;
const WITH_OPERATOR = /([\w.$]+|"[^"]*")\s*\(\s*(\w+)\s*\)/y;
const LITERAL = /([\w.]+)\s*,\s*=/y;
const OPENS_BLOCK = /^it[te]*$/;
const LEAVES_BLOCK = /^(bl?x?|tb[bh])$/;
/** These only say what an assembler should take. */
const PERMISSIONS = new Set([".arch", ".arch_extension", ".cpu", ".fpu", ".object_arch"]);

class ArmDialect implements Dialect {
  readonly comment = "@";
  readonly integers = { ".word": 4, ".dc.a": 4 };
  readonly alignsInBytes = false;
  /** A symbol's operator follows it in parentheses, as in `f(GOT)`. */
  readonly grammar: Grammar = { ...GNU_GRAMMAR, primary: (cursor) => this.#withOperator(cursor) };
  private isThumb: boolean;
  /** The conditions that the rest of an IT block must have. */
  #block: number[] = [];
  #isAtThumbFunction = false;
  readonly #frames: Frames;

  constructor(private readonly out: Assembler, private readonly subtarget: Subtarget) {
    this.isThumb = subtarget.isThumb;
    this.#frames = new Frames(out);
  }

  #withOperator(cursor: Cursor): Expression | undefined {
    const [, name, operator] = cursor.match(WITH_OPERATOR) ?? [];
    if (name === undefined) return undefined;
    const symbol = this.out.expression(this.out.cursorOver(name));
    return symbol.kind === "symbol"
      ? { ...symbol, modifier: operator.toUpperCase() }
      : mistake(`"${name}" is no symbol`);
  }

  dataFixup(modifier: string, bytes: number): FixupKind | undefined {
    return bytes === 4 ? dataFixupNamed(modifier.toLowerCase()) : undefined;
  }

  dwarfRegister(name: string): number | undefined {
    const named = registerNamed(aliasesOf(this.out).get(name) ?? name);
    const first = named && { r: 0, s: 64, d: 256 }[named.shape];
    return first === undefined ? undefined : first + named!.register;
  }

  label(): { tag: number; isFunction: boolean } {
    const isFunction = this.#isAtThumbFunction;
    this.#isAtThumbFunction = false;
    return { tag: (this.isThumb ? T32 : A32).tag, isFunction };
  }

  instruction(spelled: string, cursor: Cursor): boolean {
    if (cursor.match(REQUIREMENT)) return this.#require(spelled, cursor);
    const isBlock = OPENS_BLOCK.test(spelled);
    const mnemonic = mnemonicOf(spelled, this.isThumb || isBlock);
    if (mnemonic === undefined) return false;
    const isInBlock = this.#takeCondition(mnemonic);
    const target = mnemonic.name === "ldr" ? cursor.match(LITERAL)?.[1] : undefined;
    if (target !== undefined) this.#loadConstant(mnemonic, isInBlock, target, this.out.expression(cursor));
    else if (isBlock) this.#openBlock(mnemonic, isInBlock, new Operands(this.out, spelled, cursor.rest()));
    else this.#write(mnemonic, isInBlock, new Operands(this.out, spelled, cursor.rest()));
    return true;
  }

  #require(alias: string, cursor: Cursor): true {
    const aliases = aliasesOf(this.out);
    const given = cursor.name().toLowerCase();
    const name = aliases.get(given) ?? given;
    aliases.set(alias, registerNamed(name) ? name : mistake(`"${given}" is no register`));
    return true;
  }

  /** Gives whether the instruction is in an IT block. */
  #takeCondition({ name, condition }: Mnemonic): boolean {
    const wanted = this.#block.shift();
    if (wanted === undefined) {
      return this.isThumb && condition !== ALWAYS && name !== "b" && mistake("its condition needs an IT block");
    }
    if (name === "bkpt") return false;
    if (condition !== wanted) mistake("its condition is not the one that its IT block gives it");
    if (this.#block.length > 0 && LEAVES_BLOCK.test(name)) mistake("a branch must be the last of its IT block");
    return true;
  }

  /** A32 has its conditions in the instructions, so there `it` writes nothing. */
  #openBlock(mnemonic: Mnemonic, isInBlock: boolean, operands: Operands): void {
    const code = CONDITIONS.get(operands.read()[0]?.word) ?? mistake("it needs a condition");
    if (!this.isThumb) return;
    this.#write(mnemonic, isInBlock, operands);
    this.#block = Array.from(mnemonic.name.slice(1), (letter) => letter === "e" ? code ^ 1 : code);
  }

  #instructionFor(mnemonic: Mnemonic, isInBlock: boolean, shapes: string): Instruction {
    const instruction = new Instruction(mnemonic, shapes, this.isThumb, isInBlock);
    if (instruction.candidates.length > 0) return instruction;
    const isBare = mnemonic.condition === ALWAYS && mnemonic.bytes === 0;
    return mistake(
      `"${mnemonic.name}${mnemonic.types}" does not take these operands${isBare ? "" : ", or this suffix"}`,
    );
  }

  /** An immediate that is known only after layout gets the longest encoding. */
  #write(mnemonic: Mnemonic, isInBlock: boolean, operands: Operands): void {
    const { out } = this;
    const instruction = this.#instructionFor(mnemonic, isInBlock, operands.shapes);
    if (operands.late === undefined) return instruction.write(operands.read(), out);
    const wide = instruction.candidates.filter(([row]) => !isNarrow(row));
    const candidates = wide.length > 0 ? wide : instruction.candidates;
    out.patch(operands.late, (bytes, at, value) => {
      const known = operands.read(value);
      const fitting = candidates.find((each) => !Number.isNaN(instruction.bitsIn(each, known))) ?? misfit();
      instruction.bytesOf(fitting[0], instruction.bitsIn(fitting, known)).forEach((byte, i) =>
        bytes.setUint8(at + i, byte)
      );
      return true;
    });
    writeRaw(0, wide.length > 0 ? 4 : 2, this.isThumb, out);
  }

  /** `ldr r0, =value` is a move if one will do. Otherwise the value goes in the pool. */
  #loadConstant(mnemonic: Mnemonic, isInBlock: boolean, name: string, constant: Expression): void {
    const { out } = this;
    const [target] = new Operands(out, "", name).read();
    const value = out.constantOf(constant);
    const move = new Instruction({ ...mnemonic, name: "mov" }, `${target.shape}i`, this.isThumb, isInBlock);
    const moved: Argument[] = [target, immediateArgument(value ?? 0n)];
    const isOneMove = value !== undefined && move.candidates.some((each) => !Number.isNaN(move.bitsIn(each, moved)));
    if (isOneMove) return move.write(moved, out);
    const label = { name: out.literal(constant, 4) };
    this.#instructionFor(mnemonic, isInBlock, `${target.shape}l`).write([target, argument("l", { label })], out);
  }

  directive(name: string, cursor: Cursor): boolean {
    const { out } = this;
    if (PERMISSIONS.has(name)) cursor.rest();
    else if (name in RAW_BYTES) cursor.list(() => this.#raw(Number(out.constant(cursor)), RAW_BYTES[name]!));
    else if (name === ".arm" || name === ".thumb" || name === ".force_thumb") this.#enter(name !== ".arm");
    else if (name === ".code") this.#enter((cursor.match(/(16|32)\b/y) ?? cursor.expected("16 or 32"))[0] === "16");
    else if (name === ".thumb_func") this.#enterThumbFunction();
    else if (name === ".thumb_set") this.#setThumbFunction(cursor);
    else if (name === ".syntax") cursor.match(/unified\b/iy) ?? mistake("only the unified syntax is known");
    else if (name === ".unreq") aliasesOf(out).delete(cursor.name().toLowerCase());
    else if (name === ".eabi_attribute") this.#attribute(cursor);
    else if (name === ".even") out.align(2);
    else if (name === ".align" && cursor.isAtEnd) out.align(4);
    else return this.#frames.directive(name, cursor);
    return true;
  }

  #raw(bits: number, bytes: number): void {
    this.#block.shift();
    writeRaw(bits, bytes, this.isThumb, this.out);
  }

  /** An empty run of the new set makes it the one that padding is in. */
  #enter(isThumb: boolean): void {
    const { out } = this;
    if (!isThumb && this.subtarget.isMicrocontroller) mistake("this processor runs only Thumb code");
    this.isThumb = isThumb;
    out.align(isThumb ? 2 : 4);
    out.openCode(isThumb ? T32 : A32, 1);
    out.closeCode();
  }

  #enterThumbFunction(): void {
    if (!this.isThumb) this.#enter(true);
    this.#isAtThumbFunction = true;
  }

  /** The alias gets the Thumb bit from its target, which start-up code often leaves without a type. */
  #setThumbFunction(cursor: Cursor): void {
    const [, alias, target] = cursor.match(/([\w.$]+)\s*,\s*([\w.$]+)\s*$/y) ?? cursor.expected("two names");
    this.out.assemble(`.type ${target}, %function; .set ${alias}, ${target}`);
  }

  /** An attribute that is a string only names something, and no linker goes by it. */
  #attribute(cursor: Cursor): void {
    const { writer } = this.out;
    const name = cursor.match(/Tag_(\w+)/y)?.[1].replace("align8", "align");
    const tag = name === undefined ? Number(this.out.constant(cursor)) : Tag[name as keyof typeof Tag];
    cursor.expect(",");
    if (cursor.peek() === '"') return void cursor.string();
    if (typeof tag !== "number") mistake(`unknown attribute "Tag_${name}": give its number`);
    const numbers = [BigInt(tag), this.out.constant(cursor)];
    if (numbers.some((number) => number !== BigInt.asUintN(31, number))) misfit();
    const home = writer.currentSection()!;
    writer.section(GIVEN_ATTRIBUTES);
    for (const number of numbers) writer.integer(4, number);
    writer.section(home);
  }
}

export function dialectFor(out: Assembler, subtarget: Subtarget): Dialect {
  return new ArmDialect(out, subtarget);
}
