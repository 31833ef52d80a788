/**
 * Constants, addresses, loads and stores. There are no pools of literals to keep within reach: what `movw` and `movt`
 * cannot make lies in the code, just after the instruction that reads it.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import { def, type Form, form, type OperandSpec, use } from "../../../core/machine/form.ts";
import { all, bindsLocally, equal, fits, shiftRight, unsigned, within } from "../../../core/pattern/expressions.ts";
import { type Emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, fragment, type Term, tree, typed } from "../../../core/pattern/term.ts";
import { sextLoad } from "../../../core/pattern/trees.ts";
import type { MoreAtomics } from "../../../core/target/legality.ts";
import { asm, having, imm, type Piece, piece, sym } from "../../kit/asm.ts";
import { threadLocalPatterns } from "../../kit/thread_local.ts";
import { accesses, addressPatterns, bareSymbol, c, p, s, symbolLeaf, x, y } from "../../kit/vocabulary.ts";
import { wideAtomics } from "../../kit/wide_atomics.ts";
import { ALIGNED, FAR, GENERAL, LINK, NEAR, R } from "../registers.ts";
import { inverted, isSmall, literal, withOperand } from "./integer.ts";

export function addressFragments(): Record<string, Pattern[]> {
  return {
    far: addressPatterns(FAR, [1, 2, 4, 8, 16]),
    near: addressPatterns(NEAR, [1]),
    aligned: addressPatterns(ALIGNED),
  };
}

/** The ways to put a word in a register, the shortest first, and when each applies. */
export function moves(register: Piece, value: Expression): [Piece, Expression | undefined][] {
  const low = piece`movw ${register}, #${imm(unsigned(value, 16))}`;
  return [
    [piece`mov ${register}, ${literal(value)}`, isSmall(value)],
    [piece`mvn ${register}, ${literal(inverted(value))}`, isSmall(inverted(value))],
    [low, within(value, 0, 0xffff)],
    [piece`${low}\nmovt ${register}, #${imm(unsigned(shiftRight(value, 16), 16))}`, undefined],
  ];
}

const DUPLICABLE = having({ isDuplicable: true });

/** Data in the code, with a jump over it. */
export function skipping(data: Piece): Piece {
  return piece`b 1f\n${data}\n1:${DUPLICABLE}`;
}

/** An instruction reads pc as its own address plus eight. */
export function relativeAddress(register: Piece, label: Piece): Piece {
  return piece`movw ${register}, #:lower16:(${label}-(1f+8))
    movt ${register}, #:upper16:(${label}-(1f+8))
    1:
    add ${register}, pc, ${register}${DUPLICABLE}`;
}

/** Finds the symbol's entry of this kind in the GOT, and then takes its address or what it holds. */
function throughGot(input: Output, kind: string, takes: "address" | "content"): Emit {
  const use = takes === "address" ? piece`add ${R.out}, pc, ${R.out}` : piece`ldr ${R.out}, [pc, ${R.out}]`;
  return asm`ldr ${R.out}, [pc, #4]\n${use}\n${skipping(piece`.word ${sym(input)}(${kind})`)}`;
}

/** Adds a symbol's offset to its `bare` address. */
export function plusOffset(bare: Output, applies: Expression = 1): Pattern[] {
  return moves(R.out, s).map(([text, when = 1]) =>
    pattern(symbolLeaf, withOperand("add", R(asm`${text}`), bare), { when: all(applies, when) })
  );
}

function leaves(): Pattern[] {
  const fromGot = throughGot(bareSymbol, "GOT_PREL", "content");
  return [
    ...moves(R.out, c).map(([text, when]) => pattern(typed(i32, constant(c)), asm`${text}`, { when })),
    pattern(symbolLeaf, asm`${relativeAddress(R.out, sym(s))}`, { when: all(bindsLocally(s), fits(s, 15)) }),
    // GNU as turns a local symbol into its section and an offset, so the GOT cannot serve for one.
    ...plusOffset(asm`${relativeAddress(R.out, sym(bareSymbol))}`, bindsLocally(s)),
    pattern(symbolLeaf, fromGot, { when: equal(s, 0) }),
    ...plusOffset(fromGot),
    ...threadLocalPatterns({
      pointer: asm`mrc p15, #0, ${R.out}, c13, c0, #3`,
      localexec: asm`ldr ${R.out}, [pc]\n${skipping(piece`.word ${sym(s)}(TPOFF)`)}`,
      initialexec: throughGot(s, "GOTTPOFF", "content"),
      generaldynamic: throughGot(s, "TLSGD", "address"),
    }),
  ];
}

function integerAccesses(): Pattern[] {
  const [far, near] = ["far", "near"].map((name): Term => fragment(name)(p));
  const sized = (size: string, at: Piece): { load: Emit; store: Emit } => ({
    load: asm`ldr${size} ${R.out}, ${at}`,
    store: asm`str${size} ${R(x)}, ${at}`,
  });
  return [
    ...accesses(i32, 32, far, sized("", R.at(p, FAR))),
    ...accesses(i32, 8, far, sized("b", R.at(p, FAR))),
    ...accesses(i32, 16, near, { ...sized("h", R.at(p, NEAR)), signedLoad: asm`ldrsh ${R.out}, ${R.at(p, NEAR)}` }),
    pattern(typed(i32, sextLoad(8, near)), asm`ldrsb ${R.out}, ${R.at(p, NEAR)}`),
  ];
}

/** The loop is one form, so no spill can come between its load and its store. */
function atomics(): Pattern[] {
  const exchanges = ([[8, "b"], [16, "h"], [32, ""]] as const).map(([bits, size]) => {
    const comparison = size
      ? piece`eor ip, ${R.early}, ${R(x)}\nlsls ip, ip, #${32 - bits}`
      : piece`cmp ${R.early}, ${R(x)}`;
    const exchange = asm`dmb ish
      1:
      ldrex${size} ${R.early}, [${R(p)}]
      ${comparison}
      bne 2f
      strex${size} ip, ${R(y)}, [${R(p)}]
      cmp ip, #0
      bne 1b
      2:
      dmb ish${DUPLICABLE}${having({ writesFlags: true })}`;
    return pattern(typed(i32, tree(Op.cmpxchg, [p, x, y], bits)), exchange);
  });
  return [...exchanges, pattern(tree(Op.fence, []), asm`dmb ish`)];
}

export function memoryPatterns(): Pattern[] {
  return [...leaves(), ...integerAccesses(), ...atomics()];
}

/** A doubleword takes an even register and the next. The other operands are fixed too, to keep them out of those. */
export function doublewordAtomics(): MoreAtomics {
  const found = [def(GENERAL, 0), def(GENERAL, 1)];
  const stored = [use(GENERAL, 2), use(GENERAL, 3)];
  const place = use(GENERAL, LINK);
  const fenced = (lines: readonly string[], operands: readonly OperandSpec[]): Form =>
    form(["dmb ish", "1:", "ldrexd r0, r1, [lr]", ...lines, "dmb ish"].join("\n"), operands, {
      writesFlags: true,
      isDuplicable: true,
    });
  const tryToStore = ["strexd ip, r2, r3, [lr]", "cmp ip, #0"];
  return wideAtomics({
    load: fenced(["clrex"], [...found, place]),
    store: fenced([...tryToStore, "bne 1b"], [...found, place, ...stored]),
    compareExchange: fenced(
      ["cmp r0, r4", "cmpeq r1, r5", "bne 2f", ...tryToStore, "bne 1b", "2:"],
      [...found, place, use(GENERAL, 4), use(GENERAL, 5), ...stored],
    ),
  });
}
