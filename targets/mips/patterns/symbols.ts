/**
 * How symbols, pooled constants, jump tables and thread-local variables are reached.
 *
 * An address has a high part and a `%lo` that is added to it. In absolute code, `lui` gives the high part. Otherwise it
 * is read from the GOT, which holds the pages of the module's own symbols, and the whole address of any other.
 *
 * @module
 */

import {
  asm,
  at,
  bareSymbol,
  delayed,
  type Displacement,
  type Emit,
  emit,
  equal,
  type Expression,
  type Features,
  fits,
  type Form,
  hasLocalLinkage,
  type Instruction,
  isInternal,
  jumpTable,
  makeAt,
  minus,
  Op,
  type Pattern,
  pattern,
  type Piece,
  piece,
  type Register,
  s,
  shiftRight,
  signed,
  sym,
  symbol,
  symbolLeaf,
  threadLocalPatterns,
  tree,
  unsigned,
  use,
  viewOf,
  x,
} from "../../kit/mod.ts";
import { binary, computing, LUI, type OwnTraits, pure, R, throughGot, withConstant } from "../forms.ts";
import { GENERAL, named } from "../registers.ts";

const READS_GOT: OwnTraits = { readsGlobalPointer: true };
const FROM_GOT = computing("lw {0}, %got({1})($gp)", [symbol], READS_GOT);
const FOR_CALL = computing("lw {0}, %call16({1})($gp)", [symbol], READS_GOT);
const ABSOLUTE_HIGH = computing("lui {0}, %hi({1})", [symbol]);
const ADD_LOW = computing("addiu {0}, {1}, %lo({2})", [use(GENERAL), symbol]);

/** Linux emulates this instruction where it must, and has a short way only for `$v1`. */
export const THREAD_POINTER_IN: Register = named(/^v1/)[0];

/** Puts the high part of a symbol that has one in a register. */
export function highPart(features: Features, register: Piece, name: Piece): Piece {
  return features.has("absolute")
    ? piece`lui ${register}, %hi(${name})`
    : piece`lw ${register}, %got(${name})($gp)${throughGot}`;
}

function inTwoParts(high: Form, { operands: [target, name], position }: Omit<Instruction, "form">): Instruction[] {
  return [makeAt(position, high, target, name), makeAt(position, ADD_LOW, target, target, name)];
}

/** Puts a callee's address in a register. Another module's function may be bound when it is first called. */
export function loadCallee(target: Register, callee: Displacement, position: Instruction["position"]): Instruction[] {
  return hasLocalLinkage(callee.symbol!)
    ? inTwoParts(FROM_GOT, { operands: [target, callee], position })
    : [makeAt(position, FOR_CALL, target, callee)];
}

/** The form for a high part, and which symbols have one. */
function highPartsFor(features: Features): readonly [Form, Expression | undefined] {
  return features.has("absolute") ? [ABSOLUTE_HIGH, undefined] : [FROM_GOT, isInternal(s)];
}

/** For the fragment of addresses: an access adds the low part itself. */
export function symbolAddress(features: Features): Pattern {
  const [high, when] = highPartsFor(features);
  return pattern(symbolLeaf, at({ base: emit(high, s), symbol: s, mode: "lo" }), { when });
}

function addresses(features: Features): Pattern[] {
  const [high, when] = highPartsFor(features);
  const isAbsolute = features.has("absolute");
  // As one form, it can be rematerialized.
  const whole = computing(
    `${isAbsolute ? "lui {0}, %hi({1})" : "lw {0}, %got({1})($gp)"}\naddiu {0}, {0}, %lo({1})`,
    [symbol],
    { readsGlobalPointer: !isAbsolute, apart: (instruction) => inTwoParts(high, instruction) },
  );
  const own = pattern(symbolLeaf, emit(whole, s), { when });
  if (isAbsolute) return [own];
  const bare = emit(FROM_GOT, bareSymbol);
  const low = signed(s, 16);
  const far = binary("addu", bare, emit(LUI, unsigned(shiftRight(minus(s, low), 16), 16)));
  return [
    own,
    pattern(symbolLeaf, bare, { when: equal(s, 0) }),
    pattern(symbolLeaf, withConstant("addiu", s, bare), { when: fits(s, 16) }),
    pattern(symbolLeaf, withConstant("addiu", low, far)),
  ];
}

/** Absolute code keeps no `$gp`, but the linker says what it would be. */
function threadLocals(features: Features): Pattern[] {
  const inGot = (use: (base: Piece) => Piece): Emit =>
    features.has("absolute")
      ? pure`lui ${R.out}, %hi(__gnu_local_gp)\naddiu ${R.out}, ${R.out}, %lo(__gnu_local_gp)\n${use(R.out)}`
      : pure`${use(piece`$gp`)}${throughGot}`;
  return threadLocalPatterns({
    // It may trap into the kernel, which is slower still from a delay slot.
    pointer: asm`rdhwr ${viewOf(GENERAL, THREAD_POINTER_IN).out}, $29`,
    localexec: pure`lui ${R.out}, %tprel_hi(${sym(s)})\naddiu ${R.out}, ${R.out}, %tprel_lo(${sym(s)})`,
    initialexec: inGot((base) => piece`lw ${R.out}, %gottprel(${sym(s)})(${base})`),
    generaldynamic: inGot((base) => piece`addiu ${R.out}, ${base}, %tlsgd(${sym(s)})`),
  });
}

/** Absolute code has addresses in its tables, and any other has distances from the table. */
function tableJump(features: Features): Emit {
  const offset = withConstant("sll", 2);
  const high = highPart(features, piece`$at`, jumpTable);
  const target = features.has("absolute")
    ? piece`addu $at, $at, ${R(offset)}\nlw $at, %lo(${jumpTable})($at)`
    : piece`addiu $at, $at, %lo(${jumpTable})
      addu ${R.out}, $at, ${R(offset)}
      lw ${R.out}, 0(${R.out})
      addu $at, $at, ${R.out}`;
  return asm`${high}\n${target}\njr $at${delayed}`;
}

export function symbolPatterns(features: Features): Pattern[] {
  return [...addresses(features), ...threadLocals(features), pattern(tree(Op.jumpTable, [x]), tableJump(features))];
}
