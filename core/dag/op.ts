/**
 * The operations of the DAG. Unless a comment says otherwise, one has the meaning of the IR
 * instruction or intrinsic of its name, operands of its own type, and works lane by lane on vectors.
 *
 * A boolean is an `i1`, or a vector of them, until types are legalized. From then on a scalar one is
 * 0 or 1 in a legal integer, and a vector one has lanes of all zeros or all ones.
 *
 * @module
 */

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
  /** The width for zero, or poison if the attribute is 1. */
  ctlz,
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
  /** Its operand, known to be extended from as many bits as the attribute says. */
  assertZext,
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

  /** One operand for each lane. Here and below, an integer lane may travel in a wider scalar once types are legal. */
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
  /** Attribute: the bits in memory. */
  zextLoad,
  sextLoad,
  /** Value, address. */
  store,
  /** Attribute: the bits in memory. */
  truncStore,
  /** Address, value; gives the old value, zero-extended. Attribute: the bits in memory. Data: an `AtomicAccess`. */
  atomicRmw,
  /** Address, expected, replacement; gives the old value, likewise. Only the bits in memory are compared. */
  cmpxchg,
  fence,

  /** Callee, then one operand for each argument register. Data: a `Transfer`. */
  call,
  /** The registers that hold values on entering the function or a landing pad. Data: a `Transfer`. */
  receive,
  /** Inline assembly over its operands. Data: a `Transfer` with a template. */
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

  // Terminators. Their destinations are the block's edges.
  /** After a call that unwinds, it has a second edge, which the call takes by throwing. */
  jump,
  /** Takes the first edge if the boolean is true, else the second. */
  branch,
  /** Data: the edge for each value of the pointer-sized operand. */
  jumpTable,
  /** Takes the edge to the block whose label is the operand. */
  indirectJump,
  /** One operand for each result register. Data: a `Transfer`. */
  return,
  /** Like `call`. */
  tailCall,
  unreachable,

  /** Targets number their own operations from here on. */
  firstCustom,
}

export interface OpInfo {
  readonly name: string;
  /** Its first two operands can be exchanged. */
  readonly commutative: boolean;
  /** It always extends the chain, and is never merged or dropped. */
  readonly effect: boolean;
  /** A target's own pure operation brings its meaning: from operands to result, each as its packed unsigned bits. */
  readonly evaluate?: (operands: readonly bigint[], bits: number, attribute: number) => bigint;
}

// deno-fmt-ignore
const COMMUTATIVE: readonly Op[] = [
  Op.add, Op.mul, Op.and, Op.or, Op.xor, Op.mulhs, Op.mulhu, Op.smin, Op.smax, Op.umin, Op.umax, Op.saddSat,
  Op.uaddSat, Op.saddOverflow, Op.uaddOverflow, Op.smulOverflow, Op.umulOverflow, Op.fadd, Op.fmul,
];

const infos: OpInfo[] = Array.from({ length: Op.firstCustom }, (_, op) => ({
  name: Op[op],
  commutative: COMMUTATIVE.includes(op),
  effect: op >= Op.store,
}));

export const OPS: readonly OpInfo[] = infos;

/** Declares an operation of a target's own. */
export function defineOp(name: string, traits: Partial<Omit<OpInfo, "name">> = {}): Op {
  return infos.push({ name, commutative: false, effect: false, ...traits }) - 1;
}

export function isLeaf(op: Op): boolean {
  return op <= Op.slot;
}

export function isLoad(op: Op): boolean {
  return op >= Op.load && op <= Op.sextLoad;
}

export function isTerminator(op: Op): boolean {
  return op >= Op.jump && op < Op.firstCustom;
}
