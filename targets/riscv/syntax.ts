/**
 * How operands and directives are written.
 *
 * @module
 */

import { type Displacement, type Features, GNU_DIRECTIVES, plainSyntax, type Syntax } from "../kit/mod.ts";
import { Branch } from "./patterns/control.ts";
import { nameOf, NAMES, stepsIn } from "./registers.ts";

/** Each function names its extensions, since assemblers differ in what they take for granted. */
export function syntaxFor(features: Features): Syntax {
  const options = [
    "push",
    ...features.size > 0 ? [`arch, ${Array.from(features, (name) => `+${name}`).join(", ")}`] : [],
    ...features.has("c") ? [] : ["norvc"],
  ];
  const before = options.map((option) => `\t.option\t${option}\n`).join("");
  return plainSyntax({
    comment: "#",
    functionAlign: features.has("c") ? 1 : 2,
    register: (register, modifier) => modifier === "number" ? `${register % 32}` : nameOf(register + stepsIn(modifier)),
    condition: (code) => Branch[code],
    address: (operands, index) =>
      `${(operands[index + 2] as Displacement).offset}(${NAMES[operands[index] as number]})`,
    directives: {
      scope: (name, scope) => scope === "variant" ? `\t.variant_cc\t${name}\n` : GNU_DIRECTIVES.scope(name, scope),
      openFrame: (handling) => before + GNU_DIRECTIVES.openFrame(handling),
      closeFrame: () => GNU_DIRECTIVES.closeFrame() + "\t.option\tpop\n",
    },
  });
}
