/**
 * How operands and directives are written.
 *
 * @module
 */

import {
  type Directives,
  type Displacement,
  type Features,
  GNU_DIRECTIVES,
  plainSyntax,
  symbolText,
  type Syntax,
} from "../kit/mod.ts";
import { Branch } from "./patterns/control.ts";
import { nameOf } from "./registers.ts";

/** We fill delay slots and use `$at` ourselves. */
const OUR_MODES = ["push", "mips32r2", "noreorder", "nomacro", "noat"].map((mode) => `\t.set\t${mode}\n`).join("");

/** What an object says in its header and its ABI flags. */
export function moduleDirectives(features: Features): string {
  const floats = features.has("soft-float") ? ["softfloat"] : ["fp=xx"];
  const hasOdd = !features.has("nooddspreg") && !features.has("soft-float");
  return [
    ...features.has("noabicalls") ? [] : [".abicalls", ...features.has("absolute") ? [".option\tpic0"] : []],
    `.nan\t${features.has("nan2008") ? "2008" : "legacy"}`,
    ...[...floats, hasOdd ? "oddspreg" : "nooddspreg"].map((option) => `.module\t${option}`),
  ].map((line) => `\t${line}\n`).join("");
}

/** GNU as 2.40 takes only absolute addresses here, which GNU ld makes relative. lld needs them relative already. */
const openFrame: Directives["openFrame"] = (handling) => {
  const start = GNU_DIRECTIVES.openFrame();
  if (!handling) return start;
  const absolute = `\t.cfi_personality\t0x80,${handling.personality}\n\t.cfi_lsda\t0,${handling.lsda}\n`;
  const relative = GNU_DIRECTIVES.openFrame(handling).slice(start.length);
  return `${start}\t.ifdef\t.gasversion.\n${absolute}\t.else\n${relative}\t.endif\n`;
};

export function syntaxFor(features: Features): Syntax {
  return plainSyntax({
    comment: "#",
    functionAlign: 2,
    hasAbsoluteTables: features.has("absolute"),
    register: (register) => nameOf(register),
    condition: (code) => Branch[code],
    address(operands, index, _, names): string {
      const place = operands[index + 2] as Displacement;
      const offset = place.mode === "lo" ? `%lo(${symbolText(place, names)})` : place.offset;
      return `${offset}(${nameOf(operands[index] as number)})`;
    },
    directives: {
      threadOffset: (name, bias) => `\t.dtprelword\t${name}+${bias}\n`,
      openFrame: (handling) => OUR_MODES + openFrame(handling),
      closeFrame: () => `${GNU_DIRECTIVES.closeFrame()}\t.set\tpop\n`,
    },
  });
}
