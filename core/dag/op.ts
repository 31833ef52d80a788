/**
 * The operations of the DAG. Unless a comment says otherwise, one has the meaning of the IR
 * instruction or intrinsic of its name, operands of its own type, and works lane by lane on vectors.
 *
 * A boolean is an `i1`, or a vector of them, until types are legalized. From then on a scalar one is
 * 0 or 1 in a legal integer, and a vector one has lanes of all zeros or all ones.
 *
 * @module
 */

/** The operations that all targets share. */
export enum Op {
  // Leaves belong to no block.
  /** Data: the bits, as a signed `bigint` of the element's width. In a vector type, every lane has them. */
  constant,
  /** Data: the lanes packed into one unsigned `bigint`, lane 0 lowest. */
  vectorConstant,
  /** Any value. Only for what nobody looks at: spare lanes, and undefined arguments of edges. */
  undef,
  /** The address of the `LinkSymbol` in data, plus the attribute. */
  symbol,
  /** The address of the frame slot that the attribute numbers. */
  slot,

  /** A block's parameter. If the attribute is not zero, the value is known to fit in so many unsigned bits. */
  parameter,
  /** The result, numbered by the attribute, of a `call`, `receive` or `assembly` node. */
  result,

  add,
  sub,
  mul,
  sdiv,
  udiv,
  srem,
  urem,
  and,
  or,
  xor,
  /** A shift by the width or more gives poison. Rotates and funnel shifts take their count modulo the width. */
  shl,
  lshr,
  ashr,
  rotl,
  rotr,
  fshl,
  fshr,
  /** The high half of the full product. */
  mulhs,
  mulhu,
  smin,
  smax,
  umin,
  umax,
  /** The most negative value stays as it is. */
  abs,
  /** Counts leading zeros. For zero it is the width, or poison if the attribute is 1. */
  ctlz,
  /** Counts trailing zeros. For zero it is the width, or poison if the attribute is 1. */
  cttz,
  ctpop,
  bswap,
  bitreverse,
  saddSat,
  uaddSat,
  ssubSat,
  usubSat,
  /** A boolean: whether the operation overflows. Its value is a node of its own. */
  saddOverflow,
  uaddOverflow,
  ssubOverflow,
  usubOverflow,
  smulOverflow,
  umulOverflow,

  fadd,
  fsub,
  fmul,
  fdiv,
  frem,
  fneg,
  fabs,
  /** Multiplies by one, which quiets a signalling NaN. An `fmul` by one may be dropped, but this may not. */
  canonicalize,
  copysign,
  fma,
  sqrt,
  floor,
  ceil,
  ftrunc,
  rint,
  nearbyint,
  round,
  roundeven,
  minnum,
  maxnum,
  minimum,
  maximum,

  /** A boolean. Attribute: the `Condition`. */
  setcc,
  /** A scalar condition chooses whole values; a vector one chooses lanes. */
  select,
  /** Its operand, with poison made some fixed value. Legalization drops it, along with all flags. */
  freeze,

  zext,
  sext,
  /** The new bits may be anything. */
  anyext,
  trunc,
  /** Sign-extends the low bits, as many as the attribute says. */
  sextInReg,
  /** Its operand, known to be zero-extended from as many bits as the attribute says. */
  assertZext,
  /** Its operand, known to be sign-extended from as many bits as the attribute says. */
  assertSext,
  bitcast,
  fpext,
  fptrunc,
  fptosi,
  fptoui,
  fptosiSat,
  fptouiSat,
  sitofp,
  uitofp,

  /** One operand for each lane. In all of `Family.lanes`, an integer lane may travel in a wider scalar once types are legal. */
  buildVector,
  /** Every lane is the scalar operand. */
  splat,
  /** Vector, pointer-sized index. A result wider than the lane is zero-extended. */
  extractElement,
  /** Vector, scalar, pointer-sized index. */
  insertElement,
  /** Two vectors of one type. Data: for each result lane, its index in the two, or -1. */
  shuffle,
  /** Folds the lanes, in any order, with the `Op` in the attribute. Bits of a result beyond the lane's may be anything. */
  reduce,

  // Accesses have an `Access` for data. A plain load reads its chain; any other access extends it.
  load,
  /** Loads an integer and zero-extends it. Attribute: the bits in memory. */
  zextLoad,
  /** Loads an integer and sign-extends it. Attribute: the bits in memory. */
  sextLoad,
  /** Value, address. */
  store,
  /** Value, address. Stores the low bits, as many as the attribute says. */
  truncStore,
  /** Address, value; gives the old value, zero-extended. Attribute: the bits in memory. Data: an `AtomicAccess`. */
  atomicRmw,
  /** Address, expected, replacement; gives the old value, zero-extended. Only the bits in memory are compared. */
  cmpxchg,
  fence,

  /** Callee, then one operand for each argument register. Data: a `CallLike`. */
  call,
  /** The registers that hold values on entering the function or a landing pad. Data: a `CallLike`. */
  receive,
  /** Inline assembly over its operands. Data: a `CallLike` with a template. */
  assembly,
  /** Lowers the stack pointer by the operand, a multiple of the stack's alignment, and gives the new space. Attribute: its alignment. */
  dynamicAlloca,
  stackSave,
  stackRestore,
  frameAddress,
  returnAddress,
  trap,
  /** A breakpoint, after which the program may go on. */
  debugTrap,

  /** Brings its own patterns, as `OwnPatterns` in data. All that the DAG knows of it is that it is pure and never traps. */
  instruction,
  /** Like `instruction`, but it may read or write anything, and so keeps its place. */
  effectInstruction,

  // Terminators. Their destinations are the block's edges.
  /** After a call that unwinds, it has a second edge, which the call takes by throwing. */
  jump,
  /** Takes the first edge if the boolean is true, else the second. */
  branch,
  /** Data: the edge for each value of the pointer-sized operand. */
  jumpTable,
  /** Takes the edge to the block whose label is the operand. */
  indirectJump,
  /** Takes the edge that the block's last `assembly` node chose: the first, unless it jumped. Data: a `CallLike`. */
  assemblyJump,
  /** One operand for each result register. Data: a `CallLike`. */
  return,
  /** A call that ends the function by jumping. Its operands and data are as for `call`. */
  tailCall,
  unreachable,

  /** Targets number their own operations from here on. */
  firstCustom,
}

/** What sort of work an operation does. Each is in exactly one family. */
export enum Family {
  /** A constant, an `undef`, or the address of a symbol or a slot. */
  leaf,
  /** A value that arrives in a register: a block's parameter, or a call's result. */
  incoming,
  /** Gives an integer from integers of the same type. */
  integer,
  /** Gives a float from floats of the same type. */
  float,
  /** Gives a boolean about two operands: a comparison, or an overflow test. */
  test,
  /** Gives one of its operands as it is: `select` and `freeze`. */
  choice,
  /** Changes its one operand's type, or what is in its upper bits. */
  conversion,
  /** Moves or folds the lanes of vectors. */
  lanes,
  load,
  /** Any other effect after which the block goes on. */
  effect,
  terminator,
  /** Declared by `defineOp`, or brings its own patterns. */
  custom,
}

/** What a target may say about an operation of its own. */
export interface CustomTraits {
  /** The operation's first two operands can be exchanged. */
  readonly commutative: boolean;
  /** The operation always extends the chain, and is never merged or dropped. */
  readonly effect: boolean;
  /** The operation gives a vector, and the combiner may `evaluate` it on constants of up to so many bits. */
  readonly foldsUpTo: number;
  /** The operation has no patterns, and takes those of this one. An effect thus pins a pure operation in its place. */
  readonly selectedAs: Op | undefined;
  /** The meaning of a target's own pure operation: from operands to result, each as its packed unsigned bits. */
  readonly evaluate: ((operands: readonly bigint[], bits: number, attribute: number) => bigint) | undefined;
}

/** An operation's traits. Passes ask these, so the order of `Op` means nothing. */
export interface OpInfo extends CustomTraits {
  readonly name: string;
  readonly family: Family;
  /** How many operands a leaf or a lanewise operation has. */
  readonly arity: number | undefined;
  /** The operation is pure, and `evaluateScalar` gives its meaning. All but `bitcast` treat each lane alone. */
  readonly isLanewise: boolean;
  /** The operation is a quotient or a remainder of integers. */
  readonly divides: boolean;
  /** The operation shifts or rotates its first operand by its second. */
  readonly shifts: boolean;
  /** The operation's data is a `CallLike`, which brings its instruction. No pattern matches it. */
  readonly isCallLike: boolean;
  /** The operation is pure, but some machine faults on operands for which it has no value. */
  readonly mayTrap: boolean;
  /** The operation takes several cycles on most machines. */
  readonly isSlow: boolean;
}

// deno-fmt-ignore
const FAMILIES: readonly (readonly [Family, readonly Op[]])[] = [
  [Family.leaf, [Op.constant, Op.vectorConstant, Op.undef, Op.symbol, Op.slot]],
  [Family.incoming, [Op.parameter, Op.result]],
  [Family.integer, [
    Op.add, Op.sub, Op.mul, Op.sdiv, Op.udiv, Op.srem, Op.urem, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr,
    Op.rotl, Op.rotr, Op.fshl, Op.fshr, Op.mulhs, Op.mulhu, Op.smin, Op.smax, Op.umin, Op.umax, Op.abs, Op.ctlz,
    Op.cttz, Op.ctpop, Op.bswap, Op.bitreverse, Op.saddSat, Op.uaddSat, Op.ssubSat, Op.usubSat,
  ]],
  [Family.float, [
    Op.fadd, Op.fsub, Op.fmul, Op.fdiv, Op.frem, Op.fneg, Op.fabs, Op.canonicalize, Op.copysign, Op.fma, Op.sqrt,
    Op.floor, Op.ceil, Op.ftrunc, Op.rint, Op.nearbyint, Op.round, Op.roundeven, Op.minnum, Op.maxnum, Op.minimum,
    Op.maximum,
  ]],
  [Family.test, [
    Op.saddOverflow, Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow, Op.smulOverflow, Op.umulOverflow, Op.setcc,
  ]],
  [Family.choice, [Op.select, Op.freeze]],
  [Family.conversion, [
    Op.zext, Op.sext, Op.anyext, Op.trunc, Op.sextInReg, Op.assertZext, Op.assertSext, Op.bitcast, Op.fpext,
    Op.fptrunc, Op.fptosi, Op.fptoui, Op.fptosiSat, Op.fptouiSat, Op.sitofp, Op.uitofp,
  ]],
  [Family.lanes, [Op.buildVector, Op.splat, Op.extractElement, Op.insertElement, Op.shuffle, Op.reduce]],
  [Family.load, [Op.load, Op.zextLoad, Op.sextLoad]],
  [Family.effect, [
    Op.store, Op.truncStore, Op.atomicRmw, Op.cmpxchg, Op.fence, Op.call, Op.receive, Op.assembly, Op.dynamicAlloca,
    Op.stackSave, Op.stackRestore, Op.frameAddress, Op.returnAddress, Op.trap, Op.debugTrap,
  ]],
  [Family.terminator, [
    Op.jump, Op.branch, Op.jumpTable, Op.indirectJump, Op.assemblyJump, Op.return, Op.tailCall, Op.unreachable,
  ]],
  [Family.custom, [Op.instruction, Op.effectInstruction]],
];

const LANEWISE = [Family.integer, Family.float, Family.test, Family.choice, Family.conversion];
// deno-fmt-ignore
const COMMUTATIVE = [
  Op.add, Op.mul, Op.and, Op.or, Op.xor, Op.mulhs, Op.mulhu, Op.smin, Op.smax, Op.umin, Op.umax, Op.saddSat,
  Op.uaddSat, Op.saddOverflow, Op.uaddOverflow, Op.smulOverflow, Op.umulOverflow, Op.fadd, Op.fmul,
];
/** The lanewise operations with one operand, besides the conversions. */
// deno-fmt-ignore
const UNARY = [
  Op.abs, Op.ctlz, Op.cttz, Op.ctpop, Op.bswap, Op.bitreverse, Op.fneg, Op.fabs, Op.canonicalize, Op.sqrt, Op.floor,
  Op.ceil, Op.ftrunc, Op.rint, Op.nearbyint, Op.round, Op.roundeven, Op.freeze,
];
const TERNARY = [Op.fshl, Op.fshr, Op.fma, Op.select];
const DIVISIONS = [Op.sdiv, Op.udiv, Op.srem, Op.urem];
const SHIFTS = [Op.shl, Op.lshr, Op.ashr, Op.rotl, Op.rotr];
const CALL_LIKE = [Op.call, Op.receive, Op.assembly, Op.assemblyJump, Op.return, Op.tailCall];
/** The float operations that are not slow. */
const QUICK_FLOATS = [Op.fneg, Op.fabs, Op.canonicalize, Op.copysign];
// deno-fmt-ignore
const OTHER_SLOW = [
  Op.mul, Op.mulhs, Op.mulhu, Op.fpext, Op.fptrunc, Op.fptosi, Op.fptoui, Op.fptosiSat, Op.fptouiSat, Op.sitofp,
  Op.uitofp, Op.buildVector, Op.splat,
];

function arityOf(op: Op, family: Family): number | undefined {
  if (family === Family.leaf) return 0;
  if (!LANEWISE.includes(family)) return undefined;
  if (family === Family.conversion || UNARY.includes(op)) return 1;
  return TERNARY.includes(op) ? 3 : 2;
}

function infoOf(op: Op, name: string, family: Family, traits: Partial<CustomTraits> = {}): OpInfo {
  return {
    name,
    family,
    commutative: traits.commutative ?? COMMUTATIVE.includes(op),
    effect: traits.effect ?? (family === Family.effect || family === Family.terminator || op === Op.effectInstruction),
    foldsUpTo: traits.foldsUpTo ?? 0,
    selectedAs: traits.selectedAs,
    evaluate: traits.evaluate,
    arity: arityOf(op, family),
    isLanewise: LANEWISE.includes(family),
    divides: DIVISIONS.includes(op),
    shifts: SHIFTS.includes(op),
    isCallLike: CALL_LIKE.includes(op),
    mayTrap: DIVISIONS.includes(op) || op === Op.fptosi || op === Op.fptoui,
    isSlow: family === Family.float ? !QUICK_FLOATS.includes(op) : OTHER_SLOW.includes(op),
  };
}

const infos: OpInfo[] = Array.from({ length: Op.firstCustom }, (_, op) => {
  const [family] = FAMILIES.find(([, members]) => members.includes(op))!;
  return infoOf(op, Op[op], family);
});

/** The traits of each operation, by its number. */
export const OPS: readonly OpInfo[] = infos;

/** Declares an operation of a target's own. */
export function defineOp(name: string, traits?: Partial<CustomTraits>): Op {
  return infos.push(infoOf(infos.length, name, Family.custom, traits)) - 1;
}

/** The shared operations of one family. */
export function opsOf(family: Family): readonly Op[] {
  return FAMILIES.find(([each]) => each === family)?.[1] ?? [];
}

export function isLeaf(op: Op): boolean {
  return infos[op].family === Family.leaf;
}

export function isLoad(op: Op): boolean {
  return infos[op].family === Family.load;
}

export function isTerminator(op: Op): boolean {
  return infos[op].family === Family.terminator;
}

/** Whether the operation gives booleans about its operands. */
export function isTest(op: Op): boolean {
  return infos[op].family === Family.test;
}

/** Whether the operation is a target's own. */
export function isCustom(op: Op): boolean {
  return infos[op].family === Family.custom;
}
