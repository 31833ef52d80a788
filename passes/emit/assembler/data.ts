/**
 * The directives that write data and padding.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import { type Expression, numberOf, operation, readInteger } from "../../../core/assembler/expression.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import { misfit } from "../../../core/machine/variants.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { hasAttribute, type Section, SectionAttribute } from "../../../core/object/section.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { signedLeb } from "../../../core/support/leb128.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";
import { evaluate, numberIn } from "./values.ts";

type Directive = Directives[string];

const COMMENT: Section = { name: ".comment", kind: "strings", attributes: SectionAttribute.none, entrySize: 1 };
const BACKWARD = "it would move backward";
const FLOAT = /([-+]?)\s*(?:(inf(?:inity)?)|(nan)|((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))(?![\w.])/iy;

/** A directive for integers of so many bytes. */
export function integers(bytes: number): Directive {
  return (cursor, assembler) => void cursor.list(() => assembler.data(bytes, assembler.expression(cursor)));
}

function strings(zeros: 0 | 1): Directive {
  return (cursor, { writer }) =>
    void cursor.list(() => {
      do writer.string(Uint8Array.from(cursor.string())); while (zeros === 0 && cursor.peek() === '"');
      writer.zeros(zeros);
    });
}

function floats(bytes: 4 | 8): Directive {
  return (cursor, { writer }) =>
    void cursor.list(() => {
      const [, sign, infinity, nan, digits] = cursor.match(FLOAT) ?? cursor.expected("a decimal number");
      const view = new DataView(new ArrayBuffer(8));
      view[bytes === 4 ? "setFloat32" : "setFloat64"](0, infinity ? Infinity : Number(digits), true);
      const signBit = 1n << BigInt(8 * bytes - 1);
      writer.integer(bytes, (nan ? signBit - 1n : view.getBigUint64(0, true)) | (sign === "-" ? signBit : 0n));
    });
}

function unsignedLeb(value: bigint, least: number): number[] {
  const bytes: number[] = [];
  for (let rest = BigInt.asUintN(64, value); bytes.length < least || rest > 0n; rest >>= 7n) {
    bytes.push(Number(rest & 0x7fn) | 0x80);
  }
  return bytes.with(-1, bytes.at(-1)! & 0x7f);
}

function variableLength(encode: (value: bigint, least: number) => number[]): Directive {
  return (cursor, assembler) =>
    void cursor.list(() => {
      const expression = assembler.expression(cursor);
      const known = assembler.constantOf(expression);
      if (known !== undefined) return assembler.writer.string(Uint8Array.from(encode(known, 1)));
      let size = 1;
      assembler.fill({
        isPadding: false,
        size: (_, valueOf) => size = encode(valueOf(expression), size).length,
        write: (bytes, _, valueOf) => bytes.set(encode(valueOf(expression), size)),
      });
    });
}

/** Reads `, value`, which may be left out or be empty. */
function optional(cursor: Cursor, assembler: ModuleAssembler): bigint | undefined {
  return cursor.accept(",") && !cursor.isAtEnd && cursor.peek() !== "," ? assembler.constant(cursor) : undefined;
}

function patternOf(bytes: number, value: bigint, { target }: ModuleAssembler): Uint8Array {
  const pattern = new ByteBuffer(target.layout.littleEndian);
  pattern.integer(bytes, value);
  return pattern.view();
}

function tile(bytes: Uint8Array, pattern: Uint8Array): Uint8Array {
  for (let i = 0; i < bytes.length; i++) bytes[i] = pattern[i % pattern.length];
  return bytes;
}

/** Writes the pattern so many times. Only `.fill` takes a negative count, for none. */
function repeat(assembler: ModuleAssembler, count: Expression, pattern: Uint8Array, as: "fill" | "skip" | "org"): void {
  function checked(times: bigint): number {
    if (times < 0n && as !== "fill") mistake(as === "org" ? BACKWARD : "the size is negative");
    return Math.max(0, Number(times));
  }

  const known = assembler.constantOf(count);
  if (known === undefined) {
    return assembler.fill({
      isPadding: as === "org",
      size: (_, valueOf) => Number(valueOf(count)) * pattern.length,
      write: (bytes, _, valueOf) => void (checked(valueOf(count)) > 0 && tile(bytes, pattern)),
    });
  }
  const { writer } = assembler;
  const size = checked(known) * pattern.length;
  const isBlank = !pattern.some(Boolean);
  const takesRoom = !isBlank || writer.buffer.section.kind !== "zeros";
  within(takesRoom ? LIMITS.sectionBytes : LIMITS.objectBytes, writer.buffer.size + size, NO_POSITION);
  if (isBlank) writer.zeros(size);
  else writer.string(tile(new Uint8Array(size), pattern));
}

const skip: Directive = (cursor, assembler) => {
  const count = assembler.expression(cursor);
  repeat(assembler, count, patternOf(1, optional(cursor, assembler) ?? 0n, assembler), "skip");
};

const fill: Directive = (cursor, assembler) => {
  const count = assembler.expression(cursor);
  const bytes = Math.max(0, Math.min(8, Number(optional(cursor, assembler) ?? 1)));
  repeat(assembler, count, patternOf(bytes, BigInt.asUintN(32, optional(cursor, assembler) ?? 0n), assembler), "fill");
};

/** Pads up to a label and an offset, or to an offset in the section. */
const origin: Directive = (cursor, assembler) => {
  const place = assembler.expression(cursor);
  const pattern = patternOf(1, optional(cursor, assembler) ?? 0n, assembler);
  const offset = numberIn(evaluate(place, assembler.symbols));
  const here: Expression = { kind: "symbol", label: assembler.here(), modifier: "" };
  if (offset === undefined) return repeat(assembler, operation("-", place, here), pattern, "org");
  if (!assembler.hasSectionOffsets) mistake("an offset in the section is known only outside functions");
  const { buffer } = assembler.writer;
  if (buffer.here().fragmentsBefore === 0) {
    return repeat(assembler, numberOf(offset - BigInt(buffer.size)), pattern, "org");
  }
  assembler.fill({
    isPadding: true,
    size: (start) => Number(offset) - start,
    write: (bytes, start) => start > offset ? mistake(BACKWARD) : void tile(bytes, pattern),
  });
};

/** A directive that aligns. Its operands are the alignment, what to pad with, and the most bytes that it may skip. */
export function aligning(isInBytes: boolean, patternBytes = 1): Directive {
  return (cursor, assembler) => {
    const given = Number(assembler.constant(cursor));
    const align = within(LIMITS.alignment, isInBytes ? given || 1 : 2 ** given, NO_POSITION);
    if (!(align >= 1) || !Number.isInteger(Math.log2(align))) mistake("an alignment must be a power of two");
    const value = optional(cursor, assembler);
    const most = Number(optional(cursor, assembler) ?? 0) || align;
    const { writer, target: { encoding } } = assembler;
    const isCode = hasAttribute(writer.buffer.section, SectionAttribute.executable);
    const isUsual = value === undefined || value === 0n && !isCode;
    if (isUsual && most >= align - 1) return writer.align(align);
    const pattern = patternOf(patternBytes, value ?? 0n, assembler);
    const { instructionSet } = writer.buffer;
    writer.buffer.align = Math.max(writer.buffer.align, align);
    assembler.fill({
      isPadding: true,
      size: (start) => alignUp(start, align) - start <= most ? alignUp(start, align) - start : 0,
      write: (bytes) =>
        isUsual && isCode ? bytes.set(encoding.padding(bytes.length, instructionSet)) : void tile(bytes, pattern),
    });
  };
}

const noOperations: Directive = (cursor, assembler) => {
  const size = within(LIMITS.expandedAssembly, Number(assembler.constant(cursor)), NO_POSITION);
  const longest = Number(optional(cursor, assembler) ?? 0) || size;
  if (size < 0 || longest < 0) misfit();
  for (let left = size; left > 0; left -= longest) {
    assembler.writer.bytes(assembler.target.encoding.padding(Math.min(left, longest)));
  }
};

/** Only the relocation that does nothing, which keeps a symbol's section in the link. */
const relocation: Directive = (cursor, assembler) => {
  if (!cursor.match(/\.\s*,\s*(BFD_RELOC|R_\w+)_NONE\s*,/y)) {
    mistake('only ".reloc ., BFD_RELOC_NONE, symbol" is known');
  }
  assembler.fixup(DataFixup.none, assembler.labelFor(assembler.expression(cursor)), 0);
};

const identify: Directive = (cursor, { sections }) =>
  sections.visit({ section: COMMENT, subsection: 0 }, () => {
    if (sections.writer.buffer.size === 0) sections.writer.zeros(1);
    sections.writer.bytes([...cursor.string(), 0]);
  });

// deno-fmt-ignore
const SIZES = {
  ".byte": 1, ".dc.b": 1, ".short": 2, ".hword": 2, ".2byte": 2, ".dc.w": 2, ".long": 4, ".int": 4, ".4byte": 4,
  ".dc.l": 4, ".quad": 8, ".8byte": 8,
};

export const DATA_DIRECTIVES: Directives = {
  ...Object.fromEntries(Object.entries(SIZES).map(([name, bytes]) => [name, integers(bytes)])),
  ".dc.a": (cursor, assembler) => integers(assembler.target.layout.pointer().bits / 8)(cursor, assembler),
  ".octa": (cursor, { writer }) =>
    void cursor.list(() => {
      const value = readInteger(cursor) ?? cursor.expected("an integer");
      writer.integer(16, value < 2n ** 128n ? value : misfit());
    }),
  ".ascii": strings(0),
  ".asciz": strings(1),
  ".string": strings(1),
  ".float": floats(4),
  ".single": floats(4),
  ".double": floats(8),
  ".uleb128": variableLength(unsignedLeb),
  ".sleb128": variableLength(signedLeb),
  ".zero": skip,
  ".skip": skip,
  ".space": skip,
  ".fill": fill,
  ".org": origin,
  ".nops": noOperations,
  ".balign": aligning(true),
  ".balignw": aligning(true, 2),
  ".balignl": aligning(true, 4),
  ".p2align": aligning(false),
  ".p2alignw": aligning(false, 2),
  ".p2alignl": aligning(false, 4),
  ".align": (cursor, assembler) => aligning(assembler.dialect.alignsInBytes)(cursor, assembler),
  ".ltorg": (_, assembler) => assembler.writeLiterals(),
  ".pool": (_, assembler) => assembler.writeLiterals(),
  ".reloc": relocation,
  ".ident": identify,
};
