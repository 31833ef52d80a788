/**
 * Every instruction that we can encode. The assembler looks here, and so does the compiler for an intrinsic's.
 *
 * @module
 */

import { holeIn, type Line, type Tokens, wordOf } from "../../../core/machine/line.ts";
import { finderOf } from "../../../core/machine/variants.ts";
import { ownVariants } from "../encoding/encoding.ts";
import type { Encoder } from "../encoding/fields.ts";
import { integerVariants } from "./integer.ts";
import { memoryVariants } from "./memory.ts";
import type { Written } from "./operands.ts";
import { scalarExtensionVariants } from "./scalar_extensions.ts";
import { systemVariants } from "./system.ts";
import { vectorInstructions } from "./vector.ts";

const VARIANTS = [integerVariants, memoryVariants, systemVariants, scalarExtensionVariants, ownVariants]
  .flatMap((list) => list());
const VECTORS = vectorInstructions();
const find = finderOf(() => VARIANTS);

/** All the mnemonics. */
export const MNEMONICS: ReadonlySet<string> = new Set([
  ...VARIANTS.map(([mnemonic]) => mnemonic).filter((mnemonic) => mnemonic !== ".inst"),
  ...Array.from(VECTORS.keys(), (key) => key.split(" ")[0]),
]);

type Shaped = Pick<Written, "shape" | "arrangement">;

export function encoderFor(mnemonic: string, operands: readonly Shaped[]): Encoder | undefined {
  const key = `${mnemonic} ${operands.map(({ arrangement }) => arrangement)}`;
  // A load or a store of structures checks its own list.
  const isListed = operands.length === 2 && operands[1].shape === "m" && /^\{/.test(operands[0].arrangement);
  const isVetted = isListed || VECTORS.has(key) || operands.every(({ shape }) => !"vet".includes(shape));
  return VECTORS.get(key) ?? (isVetted ? find(mnemonic, operands) : undefined);
}

/** As `Written.arrangement`, for an operand of a template. */
function arrangementOf(tokens: Tokens, shape: string): string {
  const [first, second] = tokens;
  if (shape === "v") return holeIn(tokens)!.modifier;
  if (first.kind === "group") return shape === "t" ? `{${arrangementOf(first.operands[0], "v")}}` : shape;
  return shape === "e" ? wordOf(second)! : shape;
}

/** For a line of a template, whose operands have these shapes. */
export function encoderForLine(
  { mnemonic, operands }: Line,
  shapes: readonly { shape: string }[],
): Encoder | undefined {
  return encoderFor(
    mnemonic,
    shapes.map(({ shape }, i) => ({ shape, arrangement: arrangementOf(operands[i], shape) })),
  );
}
