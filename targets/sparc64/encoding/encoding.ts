/**
 * SPARC as bytes: every instruction is one big-endian word.
 *
 * @module
 */

import {
  type Assembler,
  type Cursor,
  DataFixup,
  type Dialect,
  type Encoding,
  groupBy,
  type Line,
  type LineEncoder,
  parseOperands,
  plainDialect,
} from "../../kit/mod.ts";
import { generalNamed, LINK } from "../registers.ts";
import { ELF_MACHINE, FIXUPS, OPERATORS } from "./fixups.ts";
import { Capture, type Variant, variants } from "./instructions.ts";
import { BARRIERS, type Field, fieldsOf, registerField, type Synonyms } from "./operands.ts";

let byMnemonic: Map<string, Variant[]> | undefined;

function wordEncoder(mnemonic: string, fields: readonly Field[]): LineEncoder | undefined {
  byMnemonic ??= groupBy(variants(), ([name]) => name);
  const shape = fields.map((field) => field.shape).join("");
  for (const [, shapes, encode] of byMnemonic.get(mnemonic) ?? []) {
    const spans = new RegExp(`^${shapes}$`, "d").exec(shape)?.indices;
    if (!spans) continue;
    const groups = spans.slice(1).map((span) => fields.slice(...span!));
    return (all, out) => out.number(4, encode(...groups.map((group) => new Capture(group, all, out))));
  }
  return undefined;
}

/** The linker finds the callee of a marked call by its name, which the object must have. */
const CALL_OF_LOOK_UP: LineEncoder = (_, out) => {
  out.fixup(DataFixup.none, "__tls_get_addr", 0);
  out.number(4, 1 << 30);
};

/** `set` makes a word: a number in as few instructions as will do, and an address in two. */
function setEncoder({ operands: [value, target], ...line }: Line, synonyms: Synonyms): LineEncoder | undefined {
  const number = value[0]?.kind === "number" ? Number(value[0].text) : undefined;
  if (number !== undefined && (number < -(2 ** 31) || number >= 2 ** 32)) return undefined;
  const part = (name: string): Line["operands"][number] => [
    ...parseOperands([`%${name}`])[0],
    { kind: "group", bracket: "(", operands: [value] },
  ];
  const isSmall = number !== undefined && number >= 0 && number < 4096;
  const lines = isSmall ? [{ mnemonic: "mov", operands: [value, target] }] : [
    { mnemonic: "sethi", operands: [part("hi"), target] },
    ...number !== undefined && number % 1024 === 0 ? [] : [{ mnemonic: "or", operands: [target, part("lo"), target] }],
  ];
  const steps = lines.map((each) => encoderFor({ ...line, ...each }, synonyms));
  return steps.includes(undefined) ? undefined : (all, out) => steps.forEach((step) => step!(all, out));
}

function encoderFor(line: Line, synonyms: Synonyms = {}): LineEncoder | undefined {
  const { mnemonic, operands } = line;
  if (mnemonic === "set" && operands.length === 2) return setEncoder(line, synonyms);
  const read = operands.map((tokens) => fieldsOf(tokens, synonyms));
  const marker = read.at(-1)?.[0]?.shape === "m" ? read.pop()![0] : undefined;
  const isLookUp = marker !== undefined && mnemonic === "call";
  if (!isLookUp && read.includes(undefined)) return undefined;
  const encode = isLookUp ? CALL_OF_LOOK_UP : wordEncoder(mnemonic, (read as Field[][]).flat());
  if (!marker || !encode) return encode;
  return (all, out) => {
    marker.read(all, out);
    encode(all, out);
  };
}

const NOP = [1, 0, 0, 0];

/** As with `-K PIC`, in position-independent code `%hi` and `%lo` give an offset in the GOT, or the distance to the GOT. */
function dialect(out: Assembler): Dialect {
  let synonyms: Synonyms = {};
  const plain = plainDialect({
    comment: "!",
    integers: { ".half": 2, ".uahalf": 2, ".word": 4, ".uaword": 4, ".xword": 8, ".uaxword": 8, ".nword": 8 },
    alignsInBytes: true,
    isReserved: (word) =>
      word[0] === "%"
        ? registerField(word.slice(1)) !== undefined || OPERATORS.has(word.slice(1))
        : BARRIERS.includes(word),
    encoderFor: (line) => encoderFor(line, synonyms),
    dwarfRegister: generalNamed,
    directive: (name, cursor) => name === ".register" && cursor.match(/%g[2367]\s*,\s*#?\w+/y) !== undefined,
  })(out);
  function instruction(mnemonic: string, cursor: Cursor): boolean {
    const kind = cursor.text.includes("_GLOBAL_OFFSET_TABLE_") ? "pc" : "got";
    synonyms = out.isPositionIndependent ? { hi: `${kind}22`, lo: `${kind}10` } : {};
    return plain.instruction(mnemonic, cursor);
  }
  return { ...plain, instruction };
}

export const ENCODING: Encoding = {
  encoderFor,
  dialect,
  fixups: FIXUPS,
  padding: (bytes) => Array.from({ length: bytes }, (_, i) => NOP[i - bytes & 3]),
  cie: { codeAlign: 4, dataAlign: -8, returnColumn: LINK, pushedBytes: 0 },
  elf: ELF_MACHINE,
};
