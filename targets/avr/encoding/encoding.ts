/**
 * AVR as bytes.
 *
 * @module
 */

import {
  type CodeBuffer,
  type Displacement,
  type Encoding,
  type Features,
  holeIn,
  labelOf,
  type Line,
  type LineEncoder,
  onDemand,
  type Operand,
  type Register,
  type Tokens,
  wordOf,
} from "../../kit/mod.ts";
import { familyNumber } from "../features.ts";
import { numberOf } from "../registers.ts";
import { codeAddend, isCodePart, SYNTAX } from "../syntax.ts";
import { Fixup, fixupsFor, relocationsFor } from "./fixups.ts";
import { type Argument, type Reference, variantsOf, writeInstruction } from "./instruction.ts";

export const DIALECT = onDemand(() => import("./dialect.ts"), "rare");

const EM_AVR = 83;

type Reader = (operands: readonly Operand[], out: CodeBuffer) => Argument;

/** `mode` is as the syntax has it. */
function reference(label: string, addend = 0, mode = ""): Reference {
  return { label, addend, operators: mode[0] === "-" ? `${mode.slice(1)} -` : mode };
}

function fromDisplacement(place: Displacement, out: CodeBuffer): Argument {
  const { symbol, offset, mode } = place;
  if (!symbol) return offset;
  return isCodePart(place)
    ? reference(labelOf(place, out), 2 * offset, `${mode} gs`)
    : reference(labelOf(place, out), offset, mode);
}

function readerOf(tokens: Tokens): Reader {
  const [first, sign, last] = tokens;
  if (first.kind !== "hole") {
    const text = wordOf(first)!;
    if (first.kind === "localLabel") return (_, out) => reference(out.numbered(text));
    const spelled = first.kind === "number"
      ? Number(text)
      : text === "Z"
      ? { spelling: sign ? "Z+" : "Z" }
      : reference(text);
    return () => spelled;
  }
  const { index, holds, modifier } = first;
  if (modifier === "pointer") {
    const offset = last && holeIn([last])!.index;
    const suffix = last ? "+q" : sign ? "+" : "";
    return (all) => ({
      spelling: SYNTAX.register(all[index] as Register, modifier) + suffix,
      displacement: last && Number(all[offset]),
    });
  }
  if (holds === "block" || holds === "table") {
    return (all, out) => reference(out.names[holds](all[index] as number), 0, modifier);
  }
  if (holds === "symbol") return (all, out) => fromDisplacement(all[index] as Displacement, out);
  return holds === "register" ? (all) => numberOf(all[index] as Register) : (all) => Number(all[index]);
}

function encoderFor({ mnemonic, operands }: Line): LineEncoder | undefined {
  if (!variantsOf(mnemonic)) return undefined;
  const readers = operands.map(readerOf);
  return (all, out) => writeInstruction(mnemonic, readers.map((read) => read(all, out)), out);
}

export function encodingFor(features: Features): Encoding {
  const fixups = fixupsFor(!features.has("jmpcall"));
  return {
    encoderFor,
    dialect: (out) => DIALECT.get().dialectFor(out, features),
    fixups,
    lacksUnwindTables: true,
    codeAddress(bytes, address, out): void {
      out.fixup(Fixup.codePointer, address.plus, codeAddend(bytes, address));
      out.number(2, 0);
    },
    padding: (bytes) => new Array(bytes).fill(0),
    cie: { codeAlign: 2, dataAlign: -1, returnColumn: 36, pushedBytes: 2 },
    elf: { machine: EM_AVR, flags: () => familyNumber(features), addends: "rela", relocations: relocationsFor(fixups) },
  };
}
