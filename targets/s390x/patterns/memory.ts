/**
 * Constants, addresses, loads and stores.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { def, type Form, form, use } from "../../../core/machine/form.ts";
import { withRegister } from "../../../core/machine/register.ts";
import {
  alignment,
  all,
  bindsLocally,
  bitAnd,
  either,
  equal,
  fits,
  isFunction,
  less,
  shiftRight,
  signed,
  unsigned,
  within,
} from "../../../core/pattern/expressions.ts";
import { type Emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, fragment, ofType, type Term, tree, typed } from "../../../core/pattern/term.ts";
import { add, load, store, truncStore } from "../../../core/pattern/trees.ts";
import type { ActionEntry, MoreAtomics } from "../../../core/target/legality.ts";
import { asm, having, imm, type Piece, piece, sym, viewOf } from "../../kit/asm.ts";
import { updatingAtomically } from "../../kit/legal.ts";
import { threadLocalPatterns } from "../../kit/thread_local.ts";
import { accesses, addressPatterns, bareSymbol, c, p, s, symbolLeaf, x, y } from "../../kit/vocabulary.ts";
import { wideAtomics } from "../../kit/wide_atomics.ts";
import { CLOBBERS, THREAD_POINTER } from "../abi.ts";
import { GENERAL, LONG, R, SHORT } from "../registers.ts";
import { byWidth, longer, memory, place, SETS, WIDTHS } from "./integer.ts";

/** `based` is for the instructions that have no index. */
export function addressFragments(): Record<string, Pattern[]> {
  return {
    address: addressPatterns(LONG, [1]),
    short: addressPatterns(SHORT, [1]),
    based: addressPatterns({ ...SHORT, withIndex: false }),
  };
}

export const based: Term = fragment("based")(p);
export const shortMemory: Piece = R.at(p, SHORT);

/** Distances are counted in halfwords, so an odd address needs the GOT. */
function isNear(align: number): Expression {
  const isAligned = align === 2 ? either(less(1, alignment(s)), isFunction(s)) : less(align - 1, alignment(s));
  return all(bindsLocally(s), isAligned, equal(bitAnd(s, align - 1), 0), fits(s, 24));
}

function constants(): Pattern[] {
  const low = imm(unsigned(c, 32));
  const high = imm(unsigned(shiftRight(c, 32), 32));
  const made = (type: ValueType, text: Piece, when?: Expression): Pattern =>
    pattern(typed(type, constant(c)), asm`${text}`, { when });
  return [
    ...WIDTHS.map((type) => made(type, piece`${byWidth(type, "lhi", "lghi")} ${R.out}, ${imm(c)}`, fits(c, 16))),
    made(i32, piece`iilf ${R.out}, ${low}`),
    made(i64, piece`lgfi ${R.out}, ${imm(c)}`, fits(c, 32)),
    made(i64, piece`llilf ${R.out}, ${low}`, within(c, 0, 0xffffffff)),
    made(i64, piece`llihf ${R.out}, ${high}`, equal(unsigned(c, 32), 0)),
    made(i64, piece`llihf ${R.out}, ${high}\niilf ${R.out}, ${low}`),
  ];
}

function addresses(): Pattern[] {
  const fromGot = piece`lgrl ${R.out}, ${sym(bareSymbol)}@GOT`;
  const result = viewOf(GENERAL, 2).out;
  // A literal lies in the code, and a branch over it leaves its address.
  const literal = (register: Piece, kind: string): Piece =>
    piece`bras %r1, .+12\n.quad ${sym(s)}@${kind}\nlg ${register}, 0(%r1)`;
  const calls = having({ control: "call", clobbers: withRegister(CLOBBERS, 12), writesFlags: true });
  return [
    pattern(symbolLeaf, asm`larl ${R.out}, ${sym(s)}`, { when: isNear(2) }),
    pattern(symbolLeaf, asm`${fromGot}`, { when: equal(s, 0) }),
    pattern(symbolLeaf, asm`${fromGot}\nlay ${R.out}, ${imm(s)}(${R.out})`, { when: fits(s, 20) }),
    pattern(symbolLeaf, asm`${fromGot}\nlgfi %r1, ${imm(s)}\nla ${R.out}, 0(%r1,${R.out})`),
    pattern(typed(i64, add(x, constant(c))), asm`la ${R.out}, ${imm(c)}(${R(x)})`, {
      when: within(c, 0, 4095),
      priority: 1,
    }),
    ...threadLocalPatterns({
      pointer: asm`${THREAD_POINTER}\nlgr ${R.out}, %r1`,
      localexec: asm`${literal(R.out, "NTPOFF")}`,
      initialexec: asm`larl ${R.out}, ${sym(s)}@INDNTPOFF\nlg ${R.out}, 0(${R.out})`,
      generaldynamic: asm`${
        literal(result, "TLSGD")
      }\nlarl %r12, _GLOBAL_OFFSET_TABLE_\nbrasl %r14, __tls_get_offset@PLT:tls_gdcall:${sym(s)}${calls}`,
    }),
  ];
}

function integerAccesses(type: ValueType): Pattern[] {
  const loading = (mnemonic: string | Piece): Emit => asm`${mnemonic} ${R.out}, ${memory}`;
  const named = (narrow: string | Piece, wide: string): string | Piece => byWidth(type, narrow, wide);
  const sizes = [
    [8, named("llc", "llgc"), named("lb", "lgb"), piece`stc${longer}`, "mvi"],
    [16, named("llh", "llgh"), named(piece`lh${longer}`, "lgh"), piece`sth${longer}`, "mvhhi"],
    [32, named(piece`l${longer}`, "llgf"), "lgf", piece`st${longer}`, "mvhi"],
    [64, "lg", "lg", "stg", "mvghi"],
  ] as const;
  return [
    ...sizes.filter(([bits]) => bits <= type.bits).flatMap(([bits, zero, sign, storing, moving]) => {
      const value = typed(type, constant(c));
      const moved = bits === 8 ? unsigned(c, 8) : signed(c, bits);
      return [
        ...accesses(type, bits, place, {
          load: loading(zero),
          signedLoad: loading(sign),
          store: asm`${storing} ${R(x)}, ${memory}`,
        }),
        pattern(
          bits === type.bits ? store(value, based) : truncStore(bits, value, based),
          asm`${moving} ${shortMemory}, ${imm(moved)}`,
          { when: fits(moved, 16) },
        ),
      ];
    }),
    pattern(typed(type, load(symbolLeaf)), asm`${named("lrl", "lgrl")} ${R.out}, ${sym(s)}`, {
      when: isNear(type.bits / 8),
    }),
    pattern(store(ofType(type, x), symbolLeaf), asm`${named("strl", "stgrl")} ${R(x)}, ${sym(s)}`, {
      when: isNear(type.bits / 8),
    }),
    pattern(
      typed(type, tree(Op.cmpxchg, [p, x, y], type.bits)),
      asm`${named("cs", "csg")} ${R.tied(x)}, ${R(y)}, 0(${R(p)})${SETS}`,
    ),
  ];
}

/** The quicker one does nothing at all on a z10. */
function serialization(isZ196: boolean): string {
  return isZ196 ? "bcr 14, %r0" : "bcr 15, %r0";
}

export function memoryPatterns(isZ196: boolean): Pattern[] {
  return [
    ...constants(),
    ...addresses(),
    ...WIDTHS.flatMap(integerAccesses),
    pattern(tree(Op.fence, []), asm`${serialization(isZ196)}`),
  ];
}

/** The z196's interlocked updates. */
export function atomicUpdates(): ActionEntry[] {
  const names = Object.entries({ add: "laa", and: "lan", or: "lao", xor: "lax" });
  return WIDTHS.map((type) => {
    const operands = [def(GENERAL), use(GENERAL), use(GENERAL)];
    const formOf = (name: string): Form =>
      form(`${name}${byWidth(type, "", "g")} {0}, {2}, 0({1})`, operands, { writesFlags: true });
    return updatingAtomically(type, new Map(names.map(([operation, name]) => [operation, formOf(name)])));
  });
}

/** A quadword takes an even register and the next. */
export function quadwordAtomics(isZ196: boolean): MoreAtomics {
  const found = [def(GENERAL, 2), def(GENERAL, 3)];
  const given = [use(GENERAL, 2), use(GENERAL, 3)];
  const any = use(GENERAL);
  return wideAtomics({
    load: form("lpq %r2, 0({2})", [...found, any]),
    store: form(`stpq %r2, 0({0})\n${serialization(isZ196)}`, [any, ...given]),
    compareExchange: form("lgr %r0, {5}\nlgr %r1, {6}\ncdsg %r2, %r0, 0({2})", [...found, any, ...given, any, any], {
      writesFlags: true,
    }),
  });
}
