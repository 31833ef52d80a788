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

export const add: Constructor = plain(Op.add);
export const sub: Constructor = plain(Op.sub);
export const mul: Constructor = plain(Op.mul);
export const sdiv: Constructor = plain(Op.sdiv);
export const udiv: Constructor = plain(Op.udiv);
export const srem: Constructor = plain(Op.srem);
export const urem: Constructor = plain(Op.urem);
export const and: Constructor = plain(Op.and);
export const or: Constructor = plain(Op.or);
export const xor: Constructor = plain(Op.xor);
export const shl: Constructor = plain(Op.shl);
export const lshr: Constructor = plain(Op.lshr);
export const ashr: Constructor = plain(Op.ashr);
export const rotl: Constructor = plain(Op.rotl);
export const rotr: Constructor = plain(Op.rotr);
export const select: Constructor = plain(Op.select);
export const zext: Constructor = plain(Op.zext);
export const sext: Constructor = plain(Op.sext);
export const anyext: Constructor = plain(Op.anyext);
export const trunc: Constructor = plain(Op.trunc);
export const bitcast: Constructor = plain(Op.bitcast);
export const load: Constructor = plain(Op.load);
export const store: Constructor = plain(Op.store);
export const branch: Constructor = plain(Op.branch);
export const setcc: Attributed = attributed(Op.setcc);
export const sextInReg: Attributed = attributed(Op.sextInReg);
export const zextLoad: Attributed = attributed(Op.zextLoad);
export const sextLoad: Attributed = attributed(Op.sextLoad);
export const truncStore: Attributed = attributed(Op.truncStore);

export const not = (value: Term): Tree => xor(value, constant(-1));
export const neg = (value: Term): Tree => sub(constant(0), value);
