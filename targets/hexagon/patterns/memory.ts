/**
 * Loads, stores, operations on memory in place, and atomics.
 *
 * @module
 */

import {
  type ActionEntry,
  add,
  addressPatterns,
  all,
  and,
  asm,
  bitXor,
  c,
  constant,
  def,
  earlyDef,
  type Emit,
  emit,
  type Expression,
  f32,
  f64,
  fits,
  type Form,
  form,
  fragment,
  having,
  i32,
  i64,
  imm,
  isPlain,
  isPowerOfTwo,
  load,
  log2,
  named,
  negated,
  type OffsetRange,
  ofType,
  Op,
  or,
  p,
  type Pattern,
  pattern,
  type Piece,
  piece,
  self,
  sextLoad,
  signed,
  store,
  sub,
  type Term,
  type Tree,
  tree,
  trunc,
  truncStore,
  typed,
  unsigned,
  updatingAtomically,
  use,
  type ValueType,
  within,
  x,
  y,
  z,
  zextLoad,
} from "../../kit/mod.ts";
import { anyOffset, GENERAL, loadForm, PAIR, PREDICATE, SIZES, storeForm } from "../registers.ts";
import { D, pure, R } from "./vocabulary.ts";

const WIDTHS = [1, 2, 4, 8];

/** What an operation in place, or a store of a constant, can add to its base. */
function shortOffset(bytes: number): OffsetRange {
  return { least: 0, most: 63 * bytes, step: bytes };
}

/** `symbols` are the ways in which an address can hold a symbol. */
export function addressFragments(symbols: readonly Pattern[]): Record<string, Pattern[]> {
  return Object.fromEntries(WIDTHS.flatMap((bytes) => [
    [`address${bytes}`, [...symbols, ...addressPatterns(anyOffset(bytes), WIDTHS)]],
    ...bytes === 8 ? [] : [[`short${bytes}`, addressPatterns(shortOffset(bytes))]],
  ]));
}

function storing(type: ValueType, bytes: number, value: Term, place: Term): Tree {
  return 8 * bytes === type.bits ? store(value, place) : truncStore(8 * bytes, value, place);
}

/** The patterns for a plain access, and for one that must keep its order. */
function inAnyOrder(match: Tree, output: (isPlain: boolean) => Emit, recompute?: boolean): Pattern[] {
  return [
    pattern(named(self, match), output(true), { when: isPlain(self), recompute }),
    pattern(match, output(false), { recompute }),
  ];
}

function accesses(bytes: number): Pattern[] {
  const place = fragment(`address${bytes}`)(p);
  const bits = 8 * bytes;
  const loading = (isUnsigned: boolean) => (plain: boolean): Emit => emit(loadForm(bytes, isUnsigned, plain), p);
  const saving = (half?: string) => (plain: boolean): Emit => emit(storeForm(bytes, plain, half), x, p);
  const whole = [i32, i64, f32, f64].filter((type) => type.bits === bits).flatMap((type) => [
    ...inAnyOrder(typed(type, load(place)), loading(false)),
    ...inAnyOrder(store(ofType(type, x), place), saving()),
  ]);
  if (bytes === 8) return whole;
  const extensions = [[zextLoad, bytes < 4], [sextLoad, false]] as const;
  const widened = (extend: typeof zextLoad, value: Emit): Emit =>
    extend === zextLoad ? pure`${D.out} = combine(#0,${R(value)})` : pure`${D.out} = sxtw(${R(value)})`;
  return [
    ...whole,
    ...extensions.flatMap(([extend, isUnsigned]) => [
      ...bytes < 4 ? inAnyOrder(typed(i32, extend(bits, place)), loading(isUnsigned)) : [],
      ...inAnyOrder(typed(i64, extend(bits, place)), (plain) => widened(extend, loading(isUnsigned)(plain))),
    ]),
    ...bytes < 4 ? inAnyOrder(truncStore(bits, ofType(i32, x), place), saving()) : [],
    ...inAnyOrder(truncStore(bits, ofType(i64, x), place), saving("low")),
    ...inAnyOrder(storing(i32, bytes, typed(i32, trunc(ofType(i64, x))), place), saving("low"), true),
  ];
}

/** Stores of small constants, and operations in place. */
function shortAccesses(bytes: number, hasUpdates: boolean): Pattern[] {
  const bits = 8 * bytes;
  const place = fragment(`short${bytes}`)(p);
  const memory = piece`mem${SIZES[bytes]}(${R.at(p, shortOffset(bytes))})${
    having({ memory: { kind: "store", bytes } })
  }`;
  const writing = (type: ValueType, value: Term, rest: Piece, when: Expression = 1): Pattern =>
    pattern(named(self, storing(type, bytes, value, place)), asm`${memory} ${rest}`, {
      when: all(isPlain(self), when),
    });
  const value = signed(c, bits);
  const constants = [i32, i64, ...bytes === 4 ? [f32] : []].map((type) =>
    writing(type, typed(type, constant(c)), piece`= #${imm(value)}`, fits(value, 8))
  );
  if (!hasUpdates) return constants;
  const old = named(z, typed(i32, bytes === 4 ? load(place) : zextLoad(bits, place)));
  const update = (result: Term, rest: Piece, when: Expression = 1): Pattern =>
    writing(i32, result, rest, all(isPlain(z), when));
  const [set, cleared] = [unsigned(c, bits), unsigned(bitXor(c, -1), bits)];
  return [
    ...constants,
    update(add(old, constant(c)), piece`+= #${imm(value)}`, within(value, 0, 31)),
    update(add(old, constant(c)), piece`-= #${imm(negated(value))}`, within(value, -31, -1)),
    update(or(old, constant(c)), piece`= setbit(#${imm(log2(set))})`, isPowerOfTwo(set)),
    update(and(old, constant(c)), piece`= clrbit(#${imm(log2(cleared))})`, isPowerOfTwo(cleared)),
    ...([[add, "+"], [sub, "-"], [and, "&"], [or, "|"]] as const).map(([op, sign]) =>
      update(op(old, y), piece`${sign}= ${R(y)}`)
    ),
  ];
}

const LOCKED = [[i32, R, GENERAL, "memw_locked"], [i64, D, PAIR, "memd_locked"]] as const;

/** A locked store sets its predicate if nothing has disturbed the address since the locked load. */
function exchanges(): Pattern[] {
  return LOCKED.map(([type, , registers, locked]) => {
    const lines = [
      "1:",
      `{0} = ${locked}({2})`,
      "{1} = cmp.eq({0},{3})",
      "if (!{1}) jump:nt 2f",
      `${locked}({2},{1}) = {4}`,
      "if (!{1}) jump:nt 1b",
      "2:",
    ];
    const operands = [earlyDef(registers), def(PREDICATE), use(GENERAL), use(registers), use(registers)];
    return pattern(
      typed(type, tree(Op.cmpxchg, [x, y, z], type.bits)),
      emit(form(lines.join("\n"), operands), x, y, z),
    );
  });
}

export function atomicUpdates(): ActionEntry[] {
  return LOCKED.map(([type, , registers, locked]) => {
    const operands = [earlyDef(registers), earlyDef(registers), def(PREDICATE), use(GENERAL), use(registers)];
    const loop = (...body: string[]): Form =>
      form(["1:", `{0} = ${locked}({3})`, ...body, "if (!{2}) jump:nt 1b"].join("\n"), operands);
    const names = { add: "add", and: "and", or: "or", xor: "xor", min: "min", max: "max", umin: "minu", umax: "maxu" };
    const forms = Object.entries(names).map(([operation, name]): [string, Form] => [
      operation,
      loop(`{1} = ${name}({0},{4})`, `${locked}({3},{2}) = {1}`),
    ]);
    return updatingAtomically(type, new Map([...forms, ["xchg", loop(`${locked}({3},{2}) = {4}`)]]));
  });
}

export function memoryPatterns(hasUpdates: boolean): Pattern[] {
  return [
    ...[1, 2, 4].flatMap((bytes) => shortAccesses(bytes, hasUpdates)),
    ...WIDTHS.flatMap(accesses),
    ...exchanges(),
    pattern(tree(Op.fence, []), asm`barrier`),
  ];
}
