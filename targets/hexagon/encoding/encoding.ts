/**
 * Hexagon as bytes. The lines between a pair of braces wait for the closing one, and any other line is a packet by itself.
 *
 * @module
 */

import {
  type CodeBuffer,
  type Encoding,
  type Features,
  labelOf,
  type Line,
  type LineEncoder,
  misfit,
  onDemand,
} from "../../kit/mod.ts";
import { VERSIONS } from "../features.ts";
import type { Statement } from "../isa/opcode.ts";
import { operationOf } from "../isa/operation.ts";
import { type Label, readerOf } from "../isa/statement.ts";
import { LINK } from "../registers.ts";
import { ELF_MACHINE, FIXUPS } from "./fixups.ts";
import { type Named, writePacket } from "./words.ts";

export const DIALECT = onDemand(() => import("./dialect.ts"), "rare");

/** The members so far of the packet that each buffer has open. */
const openPackets = new WeakMap<CodeBuffer, Named[]>();

function nameOf(label: Label, out: CodeBuffer): string {
  switch (label.kind) {
    case "symbol":
      return labelOf(label.place, out);
    case "numbered":
      return out.numbered(label.name);
    case "spelled":
      return label.name;
    default:
      return out.names[label.kind](label.index);
  }
}

function named(statement: Statement<Label>, out: CodeBuffer): Statement<string> {
  const { shape, values, forced, reference } = statement;
  return { shape, values, forced, reference: reference && { ...reference, label: nameOf(reference.label, out) } };
}

function encoderFor(line: Line): LineEncoder {
  if (line.mnemonic === "{") return (_, out) => void openPackets.set(out, []);
  if (line.mnemonic === "}") {
    return (_, out) => {
      if (!writePacket(openPackets.get(out)!, out)) misfit();
      openPackets.delete(out);
    };
  }
  const read = readerOf(line);
  return (operands, out) => {
    const operation = operationOf(named(read(operands), out)) ?? misfit();
    const open = openPackets.get(out);
    if (open) open.push(operation);
    else writePacket([operation], out);
  };
}

/** Packets of one `nop`, which end where the padding does. */
function padding(bytes: number): number[] {
  return Array.from({ length: bytes }, (_, i) => [0x00, 0xc0, 0x00, 0x7f][i - bytes & 3]);
}

export function encodingFor(features: Features): Encoding {
  const version = VERSIONS.findLast((each) => features.has(each)) ?? "v60";
  return {
    encoderFor,
    dialect: (out) => DIALECT.get().dialectFor(out),
    fixups: FIXUPS,
    padding,
    cie: { codeAlign: 1, dataAlign: -4, returnColumn: LINK, pushedBytes: 0 },
    // The flags have the version's two digits.
    elf: { ...ELF_MACHINE, flags: () => parseInt(version.slice(1), 16) },
  };
}
