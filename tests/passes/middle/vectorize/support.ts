import { Dice } from "../../../../api/testing/dice.ts";
import { meaningOfIr } from "../../../../api/testing/meaning.ts";
import { BUFFER_BYTES, INPUT_BYTES, ProgramDraft } from "../../../../api/testing/programs/draft.ts";
import { observe } from "../../../../api/testing/programs/memory.ts";
import { ProgramWriter } from "../../../../api/testing/programs/writer.ts";
import { assert, fc } from "../../../deps.ts";
import { optimized } from "../support.ts";

export const SUBTARGETS = {
  sse2: { triple: "x86_64-linux-gnu" },
  avx2: { triple: "x86_64-linux-gnu", features: ["+avx2"] },
  neon: { triple: "aarch64-linux-gnu" },
  simd128: { triple: "wasm32", features: ["+simd128"] },
};

/** A program of nothing but one or two of the statement. */
export function programOf(statement, seed) {
  const dice = new Dice(seed);
  const buffer = Array.from(
    { length: BUFFER_BYTES },
    (_, i) => i < INPUT_BYTES ? dice.pick([dice.below(256), dice.below(256), 0, 128, 255]) : 0,
  );
  const draft = new ProgramDraft(dice, {}, new Set());
  const w = new ProgramWriter(draft);
  dice.some(1, dice.pick([1, 1, 2]), () => statement(w));
  for (const value of w.pool.splice(0)) observe(w, value);
  w.write("ret void");
  return { definition: w.finish("void @f(ptr %buffer)"), declarations: [...draft.declarations], buffer };
}

export function programsOf(statement) {
  return fc.noShrink(fc.noBias(fc.nat())).map((seed) => programOf(statement, seed));
}

/**
 * Runs the pass on `@f(ptr %buffer)`, checks that the buffer ends the same, and gives the result with its widest vector
 * store or phi.
 */
export function vectorized(pass, source, options = SUBTARGETS.sse2) {
  const result = optimized(source, [pass], options);
  const program = { buffer: Array.from({ length: BUFFER_BYTES }, (_, i) => i * 37 % 61) };
  assert.equal(meaningOfIr(program, result.after), meaningOfIr(program, result.before), result.text);
  const types = result.body.blocks.flatMap(({ instructions }) => instructions)
    .flatMap(({ opcode, operands }) => opcode === "store" || opcode === "phi" ? [operands[0].type] : []);
  return { ...result, lanes: Math.max(1, ...types.map(({ length }) => length)) };
}
