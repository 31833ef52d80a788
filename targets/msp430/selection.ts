/**
 * The MSP430's instructions. What has no pattern here, such as multiplication, is expanded or left to the runtime.
 *
 * @module
 */

import {
  accesses,
  add,
  addressPatterns,
  and,
  anyext,
  asm,
  at,
  bitAnd,
  branch,
  c,
  commuting,
  cond,
  Condition,
  constant,
  destination,
  type Expression,
  fragment,
  having,
  i16,
  i8,
  imm,
  jumpTable,
  load,
  not,
  ofType,
  Op,
  operations,
  type Output,
  p,
  type Pattern,
  pattern,
  type PatternSet,
  type Piece,
  piece,
  s,
  select,
  setcc,
  sext,
  sextInReg,
  swapCondition,
  sym,
  symbolLeaf,
  type Term,
  tree,
  trunc,
  typed,
  type ValueType,
  viewOf,
  w,
  x,
  y,
  z,
  zext,
} from "../kit/mod.ts";
import { FRAME } from "./frame.ts";
import { GENERAL } from "./registers.ts";
import { Jump, REACH } from "./syntax.ts";

const R = viewOf(GENERAL);
const place = fragment("address")(p);
const WIDTHS = [[i16, ""], [i8, ".b"]] as const;

/** A value of this type that an instruction reads from memory. */
function inMemory({ bits }: ValueType): Piece {
  return piece`${R.at(p, undefined, "from")}${having({ memory: { kind: "load", bytes: bits / 8 } })}`;
}

type Source = readonly [Term, Piece];

/** Nearly every instruction takes its source from a register, from itself or from memory. These are the first two. */
const SOURCES: readonly Source[] = [[y, R(y)], [constant(c), piece`#${imm(c)}`]];

function arithmetic(type: ValueType, size: string): Pattern[] {
  const mnemonics = { add: "add", sub: "sub", and: "and", or: "bis", xor: "xor" };
  const sources: readonly Source[] = [...SOURCES, [load(place), inMemory(type)]];
  const isStep = (op: Op, term: Term): boolean => type === i16 && op === Op.add && term.kind === "constant";
  return [
    pattern(typed(type, constant(c)), asm`mov${size} #${imm(c)}, ${R.out}`),
    ...sources.flatMap(([term, source]) =>
      operations(
        type,
        [x, term],
        mnemonics,
        (name, op) => {
          const traits = having(isStep(op, term) ? { addsImmediate: 1 } : {});
          return asm`${name}${size} ${source}, ${R.tied(x)}${op === Op.sub ? "" : commuting}${traits}`;
        },
      )
    ),
    pattern(typed(type, and(x, not(y))), asm`bic${size} ${R(y)}, ${R.tied(x)}`),
    ...accesses(type, type.bits, place, {
      load: asm`mov${size} ${inMemory(type)}, ${R.out}`,
      store: asm`mov${size} ${R(x)}, ${R.at(p)}`,
    }),
  ];
}

function resizes(): Pattern[] {
  const byte = ofType(i8, x);
  const copy = asm`mov ${R(x)}, ${R.out}${having({ isCopy: true })}`;
  return [
    pattern(typed(i8, trunc(ofType(i16, x))), copy),
    pattern(typed(i16, anyext(byte)), copy),
    pattern(typed(i16, zext(byte)), asm`mov.b ${R(x)}, ${R.out}`),
    pattern(typed(i16, sext(byte)), asm`sxt ${R.tied(x)}`),
    pattern(typed(i16, sextInReg(8, x)), asm`sxt ${R.tied(x)}`),
    pattern(typed(i16, tree(Op.bswap, [x])), asm`swpb ${R.tied(x)}`),
    ...accesses(i16, 8, place, { load: asm`mov.b ${inMemory(i8)}, ${R.out}`, store: asm`mov.b ${R(x)}, ${R.at(p)}` }),
  ];
}

/** A shift moves by one place, or by eight through exchanging the bytes. */
function shifts(): Pattern[] {
  const value = R.tied(x);
  const steps = {
    shl: [piece`rla ${value}`, piece`mov.b ${value}, ${value}\nswpb ${value}`],
    lshr: [piece`clrc\nrrc ${value}`, piece`swpb ${value}\nmov.b ${value}, ${value}`],
    ashr: [piece`rra ${value}`, piece`swpb ${value}\nsxt ${value}`],
  };
  const by = (count: number): Pattern[] =>
    operations(i16, [x, constant(count)], steps, ([one, eight]) => {
      const lines = [...count >= 8 ? [eight] : [], ...Array<Piece>(count % 8).fill(one)];
      return asm`${lines.reduce((all, line) => piece`${all}\n${line}`)}`;
    });
  return [
    ...Array.from({ length: 15 }, (_, i) => by(i + 1)).flat(),
    ...operations(i16, [x, y], steps, ([one]) =>
      asm`and #15, ${R.consumed(y)}
        jeq 2f
        1:
        ${one}
        dec ${R.spare}
        jne 1b
        2:`),
  ];
}

/** A way to set the flags, and the jump that is then taken if `term` holds. */
type Test = readonly [term: Term, compare: Piece, jump: Expression];

const { eq, ne, uge, ult, sge, slt } = Condition;
const JUMPS = [[eq, Jump.eq], [ne, Jump.ne], [uge, Jump.hs], [ult, Jump.lo], [sge, Jump.ge], [slt, Jump.l]] as const;

function comparisons(): Test[] {
  return WIDTHS.flatMap(([type, size]) =>
    JUMPS.flatMap(([condition, jump]): Test[] => [
      ...SOURCES.map((
        [term, source],
      ): Test => [setcc(condition, ofType(type, x), term), piece`cmp${size} ${source}, ${R(x)}`, jump]),
      ...jump > Jump.ne
        ? [[setcc(swapCondition(condition), ofType(type, x), y), piece`cmp${size} ${R(x)}, ${R(y)}`, jump] as const]
        : [],
    ])
  );
}

/** Each of these compares for itself, so the flags never outlive an instruction. */
function decisions(): Pattern[] {
  const compared = comparisons();
  const tests: Test[] = [...compared, [x, piece`tst.b ${R(x)}`, Jump.ne]];
  const deciding = (match: Term, output: Output): Pattern => pattern(match, output, { recompute: true });
  return [
    ...compared.map(([term, compare, jump]) =>
      pattern(term, asm`${compare}\nmov #1, ${R.out}\nj${cond(jump)} 1f\nclr ${R.out}\n1:`)
    ),
    ...tests.flatMap(([term, compare, jump]) => [
      deciding(branch(term), asm`${compare}\nj${cond(jump)} ${destination(REACH)}`),
      ...WIDTHS.map(([type]) =>
        deciding(typed(type, select(term, z, w)), asm`${compare}\nj${cond(jump)} 1f\nmov ${R(w)}, ${R.tied(z)}\n1:`)
      ),
    ]),
  ];
}

export function selection(): PatternSet {
  return {
    patterns: [
      ...WIDTHS.flatMap(([type, size]) => arithmetic(type, size)),
      ...resizes(),
      ...shifts(),
      ...decisions(),
      ...FRAME.patterns,
      pattern(symbolLeaf, asm`mov #${sym(s)}, ${R.out}`),
      pattern(tree(Op.jumpTable, [x]), asm`rla ${R.tied(x)}\nbr ${jumpTable}(${R.out})`),
      pattern(tree(Op.indirectJump, [x]), asm`br ${R(x)}${having({ control: "indirect" })}`),
      // With one core, nothing is reordered.
      pattern(tree(Op.fence, []), asm``),
    ],
    fragments: {
      address: [
        pattern(symbolLeaf, at({ symbol: s })),
        pattern(constant(c), at({ offset: bitAnd(c, 0xffff) })),
        pattern(add(x, symbolLeaf), at({ base: x, symbol: s }), { recompute: true }),
        ...addressPatterns({ least: -0x8000, most: 0x7fff }),
      ],
    },
  };
}
