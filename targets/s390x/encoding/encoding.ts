/**
 * SystemZ as bytes.
 *
 * @module
 */

import type { Displacement } from "../../../core/machine/code.ts";
import type { Encoding, LineEncoder } from "../../../core/machine/encoding.ts";
import { type Line, type Tokens, wordOf } from "../../../core/machine/line.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { LINK, SHORT } from "../registers.ts";
import { DATA_FIXUPS, DISTANCE_FIXUPS, ELF_MACHINE, Fixup, FIXUPS } from "./fixups.ts";
import { fillerFor, placeIn } from "./operands.ts";
import { type Row, rowsOf } from "./rows.ts";

export const DIALECT = onDemand(() => import("./dialect.ts"), "rare");

/** Where every instruction has the distance to its label. That counts from the instruction's start. */
const DISTANCE_AT = 2;
const MARKS: ReadonlyMap<string | undefined, Fixup> = new Map([
  ["tls_gdcall", Fixup.generalDynamicCall],
  ["tls_ldcall", Fixup.localDynamicCall],
]);

/** A call may go on with a mark for the linker, as in `__tls_get_offset@PLT:tls_gdcall:x`. */
function reachingEncoder(
  bytesFor: (all: Parameters<LineEncoder>[0]) => number[],
  bits: number,
  tokens: Tokens,
): LineEncoder | undefined {
  const colon = tokens.findIndex((token) => wordOf(token) === ":");
  const target = placeIn(colon < 0 ? tokens : tokens.slice(0, colon));
  const kind = target && DISTANCE_FIXUPS[bits].get(target.modifier);
  const [mark, marked] = colon < 0 ? [] : [MARKS.get(wordOf(tokens[colon + 1])), placeIn(tokens.slice(colon + 3))];
  if (kind === undefined || colon >= 0 && (mark === undefined || marked === undefined)) return undefined;
  return (all, out) => {
    const bytes = bytesFor(all);
    const [label, offset] = target!.read(all, out);
    if (marked) out.fixup(mark!, ...marked.read(all, out));
    for (let i = 0; i < bytes.length; i++) {
      if (i === DISTANCE_AT) out.fixup(kind, label, offset + DISTANCE_AT);
      out.byte(bytes[i]);
    }
  };
}

/** A label is always the last operand. */
function rowEncoder({ bytes: blank, fields }: Row, operands: readonly Tokens[]): LineEncoder | undefined {
  const fillers = fields.flatMap((field, i) => field.kind === "p" ? [] : [fillerFor(field, operands[i])]);
  if (fillers.includes(undefined)) return undefined;
  function bytesFor(all: Parameters<LineEncoder>[0]): number[] {
    const bytes = blank.slice();
    for (let i = 0; i < fillers.length; i++) fillers[i]!(all, bytes);
    return bytes;
  }
  if (fillers.length < fields.length) return reachingEncoder(bytesFor, fields.at(-1)!.bits, operands.at(-1)!);
  return (all, out) => bytesFor(all).forEach((byte) => out.byte(byte));
}

function doublewordEncoder(tokens: Tokens): LineEncoder | undefined {
  const target = placeIn(tokens);
  const kind = target && DATA_FIXUPS.get(target.modifier);
  if (kind === undefined) return undefined;
  return (all, out) => {
    out.fixup(kind, ...target!.read(all, out));
    out.number(4, 0);
    out.number(4, 0);
  };
}

export function encoderFor(line: Line): LineEncoder | undefined {
  const { opcode, mnemonic, operands } = line;
  if (mnemonic === ".quad") return doublewordEncoder(operands[0]);
  // An address in the opcode stands for the `y` that a long offset needs.
  const address = opcode.find((segment) => typeof segment !== "string");
  if (address === undefined) {
    const row = rowsOf(mnemonic).find(({ fields }) => fields.length === operands.length);
    return row && rowEncoder(row, operands);
  }
  const [short, long] = [mnemonic, `${mnemonic}y`].map((name) =>
    encoderFor({ ...line, opcode: [name], mnemonic: name })
  );
  return short && long && ((all, out) => {
    const { offset } = all[address.index + 2] as Displacement;
    (offset < 0 || offset > SHORT.most ? long : short)(all, out);
  });
}

export const ENCODING: Encoding = {
  encoderFor,
  fixups: FIXUPS,
  // Two of these are a branch that is never taken.
  padding: (bytes) => new Array(bytes).fill(0x07),
  cie: { codeAlign: 1, dataAlign: -8, returnColumn: LINK, pushedBytes: 0 },
  elf: ELF_MACHINE,
  dialect: (out) => DIALECT.get().dialectFor(out),
};
