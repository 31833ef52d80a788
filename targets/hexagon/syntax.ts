/**
 * How operands and directives are written. An assembler extends a number that is too large for its field by itself.
 *
 * @module
 */

import { type Displacement, GNU_DIRECTIVES, type Names, plainSyntax, symbolText, type Syntax } from "../kit/mod.ts";
import { addressText, nameOf } from "./registers.ts";

/** The modifier is a relocation's operator, which goes before the offset: `name@PCREL+4`. */
function symbol(place: Displacement, modifier: string, names: Names): string {
  if (modifier === "") return symbolText(place, names);
  const { offset } = place;
  return `${names.symbol(place.symbol!)}@${modifier}${offset > 0 ? `+${offset}` : offset || ""}`;
}

export function syntaxFor(isStatic: boolean): Syntax {
  return plainSyntax({
    comment: "//",
    // Instructions are fetched 16 bytes at a time.
    functionAlign: 4,
    leastFunctionAlign: 2,
    hasAbsoluteTables: isStatic,
    register: nameOf,
    condition: String,
    symbol,
    table: (label, modifier) => `${label}@${modifier}`,
    address: (operands, index, _, names) =>
      addressText(operands, index, nameOf, (value) => `#${value}`, (place) => `##${symbolText(place, names)}`),
    directives: {
      // The assembler's own CIE goes by the frame pointer, which at a function's entry is still the caller's.
      openFrame: (handling) => `${GNU_DIRECTIVES.openFrame(handling)}\t.cfi_def_cfa\t29, 0\n`,
      threadOffset: (name) => `\t.word\t${name}@DTPREL\n`,
    },
  });
}
