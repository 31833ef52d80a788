import { totalBits } from "../../../core/dag/value_type.ts";
import { XMM } from "../../../targets/x86/registers.ts";
import { upToAvx2, X86_64 } from "../../prove/machines/x86_64.ts";
import { assertOperationsAgree, assertPrimitivesAgree } from "../../support/meanings/closures.ts";
import { assertMeaningsAreReal } from "../../support/meanings/real_instructions.ts";
import { testOn } from "../../support/toolchain.ts";
import { rigFor } from "./meanings_rig.ts";

const { bitsIn, operations } = X86_64.meanings;

/** Its registers end at 256 bits, and so does constant folding. */
const AVX2 = {
  ...X86_64,
  targets: upToAvx2,
  meanings: {
    ...X86_64.meanings,
    bitsIn: (register) => Math.min(bitsIn(register), 256),
    operations: Object.fromEntries(
      Object.entries(operations).map(([name, meaning]) => [
        name,
        { ...meaning, shapes: meaning.shapes.filter(({ type }) => totalBits(type) <= 256) },
      ]),
    ),
  },
  rig: rigFor(XMM.registers, "t"),
  unmeant: /%fs:/,
};

testOn("x86_64")("instructions do what their meanings say", () => assertMeaningsAreReal(AVX2), ["llvm-mc-22"]);

Deno.test("primitives and operations mean to the prover what they mean to the compiler", () => {
  assertPrimitivesAgree(AVX2);
  assertOperationsAgree(AVX2);
});
