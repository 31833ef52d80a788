/**
 * Comparisons, and what depends on them. A comparison is a fragment that leaves the flags for the next pseudo-instruction.
 * Whatever the allocator puts in between keeps them.
 *
 * @module
 */

import {
  all,
  and,
  branch,
  c,
  cc,
  Condition,
  condition,
  constant,
  def,
  type Emit,
  emit,
  type Expression,
  type Features,
  fragment,
  i16,
  i8,
  immediate,
  isPowerOfTwo,
  k,
  log2,
  lookUp,
  n,
  ofType,
  oneOf,
  Op,
  type OperandSpec,
  type Pattern,
  pattern,
  type PatternSet,
  plus,
  primitive,
  type Register,
  type RegisterClass,
  registerSet,
  select,
  setcc,
  table,
  type Term,
  type Tree,
  tree,
  typed,
  unsigned,
  use,
  type ValueType,
  w as otherwise,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import { type Byte, type ByteWriter, type Expansion, pseudo, registersOf, split } from "../bytes/writer.ts";
import {
  ADC_TABLE,
  ADD_TABLE,
  BLD,
  BRANCH,
  Branch,
  BREAK,
  BST,
  CP,
  CPC,
  CPI,
  EIJMP,
  IJMP,
  INC,
  LSL,
  OR,
  ROL,
  SBCI,
  SBIW,
  SUBI,
} from "../instructions.ts";
import { readProgram } from "../program_memory.ts";
import { BYTE, bytesOf, CLASSES, isUpper, PAIR, takesWords, Z } from "../registers.ts";

const { eq, ne, slt, sge, ult, uge, sgt, sle, ugt, ule } = Condition;
const DIRECT = {
  [eq]: Branch.eq,
  [ne]: Branch.ne,
  [slt]: Branch.lt,
  [sge]: Branch.ge,
  [ult]: Branch.lo,
  [uge]: Branch.sh,
};
const branchFor = lookUp("branchFor", DIRECT);
const swappedFor = lookUp("swappedFor", { [sgt]: Branch.lt, [sle]: Branch.ge, [ugt]: Branch.lo, [ule]: Branch.sh });
/** For a comparison with the next higher constant. */
const raisedFor = lookUp("raisedFor", { [sgt]: Branch.ge, [sle]: Branch.lt, [ugt]: Branch.sh, [ule]: Branch.lo });
const bitFor = lookUp("bitFor", { [ne]: Branch.ts, [eq]: Branch.tc });
const hasNext = primitive(
  "hasNext",
  (code, value, bits) => value !== (code === BigInt(sgt) || code === BigInt(sle) ? (1n << bits - 1n) - 1n : -1n),
);

function compareBytes(w: ByteWriter, left: readonly Register[], right: readonly Byte[]): void {
  // `subi` and `sbci` on a dead pair may become `sbiw`.
  const isWord = left.length > 1 && takesWords(left[0]) && right[1] === 0n &&
    left.slice(0, 2).every((each) => w.isFree(each));
  left.forEach((byte, i) => {
    const other = right[i];
    const isConstant = typeof other === "bigint" && isUpper(byte);
    if (isConstant && isWord && i < 2) w.emit(i === 0 ? SUBI : SBCI, byte, other);
    else if (isConstant && other !== 0n && (i === 0 || w.isFree(byte))) w.emit(i === 0 ? CPI : SBCI, byte, other);
    else w.inRegister(other, (source) => w.emit(i === 0 ? CP : CPC, byte, source));
  });
}

const compareWithConstant: Expansion = (w, [value, other, code]) => {
  const left = registersOf(value);
  const right = split(other, left.length);
  const isEquality = code === Branch.eq || code === Branch.ne;
  // No low byte is below zero.
  const start = isEquality ? 0 : right.findIndex((byte, i) => byte !== 0n || i === right.length - 1);
  const ways = [(): void => compareBytes(w, left.slice(start), right.slice(start))];
  const dead = left.find((byte) => w.isFree(byte));
  if (other === 0n && isEquality && left.length > 1 && dead !== undefined) {
    ways.push(() => left.forEach((byte) => byte !== dead && w.emit(OR, dead, byte)));
  }
  if (other === 0n && left.length === 2 && takesWords(left[0])) ways.push(() => w.emit(SBIW, value, 0n));
  w.shortest(ways);
};

const testBit: Expansion = (w, [value, bit]) => w.emit(BST, registersOf(value)[Number(bit) >> 3], (bit as bigint) % 8n);

/** A tree, the instruction that sets the flags for it, the branch that is taken if it holds, and a guard. */
type Test = readonly [term: Tree, compare: Emit, code: Expression, when: Expression];

const SETS = { writesFlags: true };
const READS = { readsFlags: true };

function testsOf(type: ValueType, registers: RegisterClass): Test[] {
  const value = ofType(type, x);
  const both = pseudo(
    "compare",
    [use(registers), use(registers)],
    (w, [left, right]) => compareBytes(w, registersOf(left), registersOf(right)),
    SETS,
  );
  const withConstant = pseudo("compare", [use(registers), immediate, condition], compareWithConstant, SETS);
  const bit = pseudo("test", [use(registers), immediate], testBit, SETS);
  const isDirect = oneOf(cc, ...Object.keys(DIRECT).map(Number));
  const isSwapped = oneOf(cc, sgt, sle, ugt, ule);
  const mask = unsigned(c, type.bits);
  return [
    [setcc(cc, value, constant(0)), emit(bit, x, type.bits - 1), Branch.ts, oneOf(cc, slt)],
    [setcc(cc, value, constant(-1)), emit(bit, x, type.bits - 1), Branch.tc, oneOf(cc, sgt)],
    [
      setcc(cc, typed(type, and(x, constant(c))), constant(0)),
      emit(bit, x, log2(mask)),
      bitFor(cc),
      all(oneOf(cc, eq, ne), isPowerOfTwo(mask)),
    ],
    [setcc(cc, value, constant(c)), emit(withConstant, x, c, branchFor(cc)), branchFor(cc), isDirect],
    [
      setcc(cc, value, constant(c)),
      emit(withConstant, x, plus(c, 1), raisedFor(cc)),
      raisedFor(cc),
      all(isSwapped, hasNext(cc, c, type.bits)),
    ],
    [setcc(cc, value, y), emit(both, x, y), branchFor(cc), isDirect],
    [setcc(cc, value, y), emit(both, y, x), swappedFor(cc), isSwapped],
  ];
}

const setIf: Expansion = (w, [target, code]) => {
  w.set(target as Register, 0n);
  if (code === Branch.ts) w.emit(BLD, target, 0n);
  else if (code === Branch.lo) w.emit(ROL, target);
  else w.when(code as Branch, () => w.emit(INC, target));
};

/** One value goes in first, and the other takes its place unless the first is wanted. Bytes that agree stay. */
const choose: Expansion = (w, [target, yes, no, code]) => {
  const targets = registersOf(target);
  const starting = (first: Byte[], second: Byte[], replaces: Branch) => (): void => {
    w.move(targets, first);
    w.when(replaces, () => w.move(targets, second.map((byte, i) => byte === first[i] ? targets[i] : byte)));
  };
  const [whenTrue, whenFalse] = [yes, no].map((each) => split(each, targets.length));
  w.shortest([
    ...no === target && yes !== target ? [] : [starting(whenTrue, whenFalse, code as Branch ^ 1)],
    ...yes === target ? [] : [starting(whenFalse, whenTrue, code as Branch)],
  ]);
};

const flags = fragment("flags")(cc);

function selects(type: ValueType, registers: RegisterClass): Pattern[] {
  const kinds = (value: typeof z, known: typeof z): [Term, Expression, OperandSpec][] => [
    [value, value, use(registers)],
    [constant(known), known, immediate],
  ];
  return kinds(z, k).flatMap(([yes, first, one]) =>
    kinds(otherwise, n).map(([no, second, other]) => {
      const prefersTie = one !== immediate ? 1 : other !== immediate ? 2 : undefined;
      const chosen = pseudo("select", [def(registers), one, other, condition], choose, { ...READS, prefersTie });
      return pattern(typed(type, select(flags, yes, no)), emit(chosen, first, second, cc));
    })
  );
}

function jumps(features: Features): Pattern[] {
  const jump = features.has("eijmpcall") ? EIJMP : IJMP;
  const [low, high] = bytesOf(Z);
  const throughTable: Expansion = (w, [, index]) => {
    w.emit(LSL, low);
    w.emit(ROL, high);
    w.emit(ADD_TABLE, low, index);
    w.emit(ADC_TABLE, high, index);
    readProgram(w, Z, 0);
    w.emit(jump);
  };
  const control = "indirect";
  const dispatch = pseudo("dispatch", [use(PAIR, Z), table], throughTable, { control, clobbers: registerSet([Z]) });
  return [
    pattern(tree(Op.jumpTable, [ofType(i16, x)]), emit(dispatch, x)),
    pattern(
      tree(Op.indirectJump, [ofType(i16, x)]),
      emit(pseudo("jump", [use(PAIR, Z)], (w) => w.emit(jump), { control }), x),
    ),
  ];
}

export function controlPatterns(features: Features): PatternSet {
  const tests = [...CLASSES].flatMap(([type, registers]) => testsOf(type, registers));
  const boolean = pseudo("test", [use(BYTE), immediate], testBit, SETS);
  const set = pseudo("set", [def(BYTE), condition], setIf, READS);
  return {
    patterns: [
      ...tests.map(([term, compare, code, when]) => pattern(typed(i8, term), [compare, emit(set, code)], { when })),
      ...[...CLASSES].flatMap(([type, registers]) => selects(type, registers)),
      pattern(branch(flags), emit(BRANCH, cc)),
      ...jumps(features),
      pattern(tree(Op.debugTrap, []), emit(BREAK)),
    ],
    fragments: {
      flags: [
        ...tests.map(([term, compare, code, when]) => pattern(term, [compare, code], { when, recompute: true })),
        pattern(ofType(i8, x), [emit(boolean, x, 0), Branch.ts]),
      ],
    },
  };
}
