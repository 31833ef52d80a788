/**
 * A constructor for each common operation, so that a pattern reads as the tree it matches.
 *
 * @module
 */

import { Op } from "../dag/op.ts";
import { constant, type Expression, type Term, type Tree, tree } from "./term.ts";

type Constructor = (...operands: Term[]) => Tree;
type Attributed = (attribute: Expression, ...operands: Term[]) => Tree;

const plain = (op: Op): Constructor => (...operands) => tree(op, operands);
const attributed = (op: Op): Attributed => (attribute, ...operands) => tree(op, operands, attribute);

/** A sum, which wraps. */
export const add: Constructor = plain(Op.add);
/** A difference, which wraps. */
export const sub: Constructor = plain(Op.sub);
/** The low half of a product. */
export const mul: Constructor = plain(Op.mul);
/** A signed quotient, rounded towards zero. */
export const sdiv: Constructor = plain(Op.sdiv);
/** An unsigned quotient. */
export const udiv: Constructor = plain(Op.udiv);
/** A remainder with the dividend's sign. */
export const srem: Constructor = plain(Op.srem);
/** An unsigned remainder. */
export const urem: Constructor = plain(Op.urem);
/** The bits that both have. */
export const and: Constructor = plain(Op.and);
/** The bits that either has. */
export const or: Constructor = plain(Op.or);
/** The bits that just one has. */
export const xor: Constructor = plain(Op.xor);
/** A shift to the left. By the width or more, any shift is poison. */
export const shl: Constructor = plain(Op.shl);
/** A shift to the right that brings in zeros. */
export const lshr: Constructor = plain(Op.lshr);
/** A shift to the right that keeps the sign. */
export const ashr: Constructor = plain(Op.ashr);
/** A rotation to the left. */
export const rotl: Constructor = plain(Op.rotl);
/** A rotation to the right. */
export const rotr: Constructor = plain(Op.rotr);
/** `select(condition, ifTrue, ifFalse)`. */
export const select: Constructor = plain(Op.select);
/** Widens with zeros. */
export const zext: Constructor = plain(Op.zext);
/** Widens with the sign. */
export const sext: Constructor = plain(Op.sext);
/** Widens with any bits at all. */
export const anyext: Constructor = plain(Op.anyext);
/** Keeps the low bits. */
export const trunc: Constructor = plain(Op.trunc);
/** The same bits as another type. */
export const bitcast: Constructor = plain(Op.bitcast);
/** `load(address)`. */
export const load: Constructor = plain(Op.load);
/** `store(value, address)`. */
export const store: Constructor = plain(Op.store);
/** `branch(condition)`, to the block's first edge if it holds. */
export const branch: Constructor = plain(Op.branch);
/** `setcc(condition, left, right)`: a comparison. */
export const setcc: Attributed = attributed(Op.setcc);
/** `sextInReg(bits, value)`: the sign of the low bits fills the rest. */
export const sextInReg: Attributed = attributed(Op.sextInReg);
/** `zextLoad(bits, address)`. */
export const zextLoad: Attributed = attributed(Op.zextLoad);
/** `sextLoad(bits, address)`. */
export const sextLoad: Attributed = attributed(Op.sextLoad);
/** `truncStore(bits, value, address)`. */
export const truncStore: Attributed = attributed(Op.truncStore);

/** Every bit flipped. */
export const not = (value: Term): Tree => xor(value, constant(-1));
/** Zero minus the value. */
export const neg = (value: Term): Tree => sub(constant(0), value);
