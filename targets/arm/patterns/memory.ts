/**
 * Loads and stores of integers, and the addresses that they take.
 *
 * @module
 */

import { i32 } from "../../../core/dag/value_type.ts";
import { type Emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { fragment, type Term, typed } from "../../../core/pattern/term.ts";
import { sextLoad } from "../../../core/pattern/trees.ts";
import { asm, having, type Piece, piece } from "../../kit/asm.ts";
import { accesses, addressPatterns, p, x } from "../../kit/vocabulary.ts";
import type { InstructionSet } from "../instruction_set.ts";
import { ALIGNED, R } from "../registers.ts";

export function addressFragments({ far, near }: InstructionSet): Record<string, Pattern[]> {
  return {
    far: addressPatterns(far.offsets, far.scales),
    near: addressPatterns(near.offsets, near.scales),
    aligned: addressPatterns(ALIGNED),
  };
}

export function memoryPatterns(set: InstructionSet): Pattern[] {
  const [far, near] = ["far", "near"].map((name): Term => fragment(name)(p));
  const at = (reach: "far" | "near", bytes: number, isSigned = false): Piece =>
    piece`${R.at(p, set[reach].offsets)}${having(set.accessing(bytes, isSigned))}`;
  const sized = (size: string, place: Piece): { load: Emit; store: Emit } => ({
    load: asm`ldr${size} ${R.out}, ${place}`,
    store: asm`str${size} ${R(x)}, ${place}`,
  });
  return [
    ...accesses(i32, 32, far, sized("", at("far", 4))),
    ...accesses(i32, 8, far, sized("b", at("far", 1))),
    ...accesses(i32, 16, near, {
      ...sized("h", at("near", 2)),
      signedLoad: asm`ldrsh ${R.out}, ${at("near", 2, true)}`,
    }),
    pattern(typed(i32, sextLoad(8, near)), asm`ldrsb ${R.out}, ${at("near", 1, true)}`),
  ];
}
