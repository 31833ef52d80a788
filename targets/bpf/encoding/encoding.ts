/**
 * BPF as bytes.
 *
 * @module
 */

import {
  type CodeBuffer,
  type Encoding,
  type Line,
  type LineEncoder,
  misfit,
  mistake,
  plainDialect,
  signedField,
  unsignedField,
} from "../../kit/mod.ts";
import { registerNamed } from "../inline_assembly.ts";
import { TRAP_FUNCTION } from "../intrinsics.ts";
import { ELF_MACHINE, fixupsFor } from "./fixups.ts";
import { type Fields, instructions } from "./instructions.ts";
import { shaperOf, type Value } from "./shapes.ts";

const RESERVED = /^([rw]\d+|[su](8|16|32|64)?|(be|le|bswap)\d\d|gotol?|ll|skb|atomic_fetch_\w+|(cmp)?xchg(_64|32_32))$/;

function write(fields: Fields, littleEndian: boolean, out: CodeBuffer): void {
  const numberIn = (value: Value = 0n): bigint => {
    if (typeof value === "bigint") return value;
    out.fixup(fields.fixup!, ...value);
    // That is the distance to the instruction itself, which a relocation without an addend counts on.
    return fields.isWide ? 0n : -1n;
  };
  const [destination, source] = [fields.destination, fields.source].map((each) => unsignedField(Number(each ?? 0), 4));
  const offset = signedField(Number(numberIn(fields.offset)), 16);
  const immediate = numberIn(fields.immediate);
  const low = BigInt.asUintN(32, immediate);
  if (!fields.isWide && immediate !== low && immediate !== BigInt.asIntN(32, low)) misfit();
  out.byte(fields.opcode);
  out.byte(littleEndian ? source << 4 | destination : destination << 4 | source);
  out.number(2, offset);
  out.number(4, Number(low));
  if (!fields.isWide) return;
  out.number(4, 0);
  out.number(4, Number(BigInt.asUintN(32, immediate >> 32n)));
}

export function encodingFor(littleEndian: boolean): Encoding {
  const byShape = instructions();
  const encoder = (unknown: () => never) => (line: Line): LineEncoder => {
    const shaped = shaperOf(line, (name) => name === TRAP_FUNCTION);
    return (operands, out) => {
      const { shape, values } = shaped(operands, out);
      write((byShape.get(shape) ?? unknown())(...values), littleEndian, out);
    };
  };
  return {
    encoderFor: encoder(misfit),
    dialect: plainDialect({
      comment: "#",
      integers: { ".word": 4 },
      alignsInBytes: true,
      instructionStart: /[rw]\d+\s*=/y,
      isReserved: (word) => RESERVED.test(word),
      encoderFor: encoder(() => mistake("the machine has no such instruction")),
      dwarfRegister: registerNamed,
    }),
    fixups: fixupsFor(littleEndian),
    // `goto +0`.
    padding: (bytes) => Array.from({ length: bytes }, (_, i) => (bytes - i) % 8 === 0 ? 0x05 : 0),
    cie: { codeAlign: 8, dataAlign: -8, returnColumn: 0, pushedBytes: 0 },
    lacksUnwindTables: true,
    elf: ELF_MACHINE,
  };
}
