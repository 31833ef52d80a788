/**
 * SystemZ for the built-in assembler, in GNU's syntax. Every facility's instructions are taken, whatever the processor has.
 *
 * @module
 */

import type { Assembler, Dialect } from "../../../core/assembler/dialect.ts";
import { plainDialectFor } from "../../../core/assembler/plain_dialect.ts";
import { dwarfNumber, float } from "../registers.ts";
import { encoderFor } from "./encoding.ts";
import { DATA_FIXUPS } from "./fixups.ts";

export function dialectFor(out: Assembler): Dialect {
  return plainDialectFor(out, {
    comment: "#",
    integers: { ".word": 2 },
    alignsInBytes: true,
    isReserved: (word) => /^(%[rfvac]\d+|tls_(gd|ld)call)$/.test(word),
    encoderFor,
    directive: (name, operands) => name === ".machine" && (operands.rest(), true),
    dataFixup: (modifier, bytes) => bytes === 8 ? DATA_FIXUPS.get(modifier) : undefined,
    dwarfRegister(name): number | undefined {
      const [, letter, digits] = /^([rfv])(\d+)$/.exec(name) ?? [];
      const number = Number(digits);
      return number < (letter === "v" ? 32 : 16) ? dwarfNumber(letter === "r" ? number : float(number)) : undefined;
    },
  });
}
