/**
 * Takes a node down a lineage, to what carries its bits in the end.
 *
 * @module
 */

import { type CallLike, constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import type { Built, Change, Lineage, Origin } from "../../../core/dag/lineage.ts";
import { isLeaf, Op } from "../../../core/dag/op.ts";
import { totalBits } from "../../../core/dag/value_type.ts";
import { FIRST_VIRTUAL } from "../../../core/machine/register.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { isStandIn } from "../../legalize/types/stand_in.ts";
import type { Carrier, Part } from "../places.ts";

export const NO_PARTS: readonly Part[] = [];

/** How many lost nodes in a row are looked through. */
const DEEPEST = 8;

export class Descent {
  readonly built: Built;
  /** The earliest first. A node's _stage_ is the number of those that it is past. */
  readonly changes: readonly Change[];
  #parts: Part[] = [];

  constructor(private readonly origin: Origin, private readonly isLittleEndian: boolean) {
    const changes: Change[] = [];
    let link: Lineage = origin.lineage;
    for (; link.kind !== "built"; link = link.earlier) changes.push(link);
    this.built = link;
    this.changes = changes.reverse();
  }

  /** The node's bits count from `offset`. */
  partsOf(node: Node, stage: number, offset = 0): readonly Part[] {
    this.#parts = [];
    this.#follow(node, stage, offset, totalBits(node.type), 0);
    return this.#parts;
  }

  /** Adds the parts for the node's low `width` bits. */
  #follow(node: Node, stage: number, offset: number, width: number, depth: number): void {
    const { changes, origin } = this;
    // Lanes that are not whole bytes lie packed in memory, and spread out in registers.
    if (node.type.lanes > 0 && node.type.bits % 8 !== 0) return;
    for (;; stage++) {
      if (isStandIn(node)) return this.#followPieces(node, stage, offset, width, depth);
      if (isLeaf(node.op)) return this.#add(this.#carrierOfLeaf(node), offset, width, node);
      if (stage === changes.length) break;
      const change = changes[stage];
      if (change.kind === "bypassed" && change.blocks[node.block]) return;
      if (change.kind !== "replaced") continue;
      const next = change.nodes[node.id];
      if (next === undefined) return this.#lookThrough(node, stage, offset, width, depth);
      node = next;
    }
    const source = origin.sourceOf(node);
    // A big-endian machine keeps lane 0 at the other end of the register.
    if (!this.isLittleEndian && source.type !== node.type && source.type.lanes > 0) return;
    if (isLeaf(source.op)) return this.#add(this.#carrierOfLeaf(source), offset, width, source);
    const register = origin.registerOf(source);
    const address = node.op === Op.add ? this.#addressOf(node) : undefined;
    if (address !== undefined) this.#add(address, offset, width, node);
    else if (register >= FIRST_VIRTUAL) this.#parts.push({ offset, width, carrier: { kind: "register", register } });
    else this.#lookThrough(node, stage, offset, width, depth);
  }

  /** An address is no use in part, and nothing says what extends it. */
  #add(carrier: Carrier | undefined, offset: number, width: number, { type }: Node): void {
    if (carrier === undefined || width > totalBits(type)) return;
    if (carrier.kind === "constant") carrier = { kind: "constant", bits: BigInt.asUintN(width, carrier.bits) };
    this.#parts.push({ offset, width, carrier });
  }

  /** A stand-in's operands are a wider integer, a float's bits, limbs from the lowest, or lanes from the first. */
  #followPieces({ type, operands }: Node, stage: number, offset: number, width: number, depth: number): void {
    const step = totalBits(operands[0].type);
    const isReversed = type.lanes > 0 && !this.isLittleEndian;
    if (isReversed && step * operands.length !== totalBits(type)) return;
    for (let i = 0; i < operands.length && i * step < width; i++) {
      const piece = operands[isReversed ? operands.length - 1 - i : i];
      this.#follow(piece, stage, offset + i * step, Math.min(step, width - i * step), depth);
    }
  }

  /** For a node that has no successor at this stage, or no register after the last. */
  #lookThrough(node: Node, stage: number, offset: number, width: number, depth: number): void {
    if (node.op === Op.result) return this.#followResult(node, stage, offset, width);
    const address = this.#addressOf(node);
    if (address !== undefined) return this.#add(address, offset, width, node);
    if (depth < DEEPEST && keepsLowBits(node, width)) this.#follow(node.operands[0], stage, offset, width, depth + 1);
  }

  /** An argument or a call's result arrives in its register even if nothing reads it. */
  #followResult({ operands, attribute }: Node, stage: number, offset: number, width: number): void {
    let call: Node | undefined = operands[0];
    const { form } = call.data as CallLike;
    for (; stage < this.changes.length && call !== undefined; stage++) {
      const change = this.changes[stage];
      if (change.kind === "replaced") call = change.nodes[call.id];
    }
    if (call?.data !== operands[0].data || !("class" in form.operands[attribute])) return;
    const first = this.origin.registerOf(call!);
    if (first < FIRST_VIRTUAL) return;
    this.#parts.push({ offset, width, carrier: { kind: "register", register: first + attribute } });
  }

  /** For a slot or a symbol plus a constant, which is known everywhere, and so is better than a register. */
  #addressOf({ op, operands }: Node): Carrier | undefined {
    if (op !== Op.add || operands[1].op !== Op.constant) return undefined;
    const base = operands[0].op === Op.slot || operands[0].op === Op.symbol ? operands[0] : undefined;
    return base && this.#carrierOfLeaf(base, operands[1].data as bigint);
  }

  #carrierOfLeaf(leaf: Node, added = 0n): Carrier | undefined {
    const { op, type, attribute, data } = leaf;
    if (op === Op.slot) return { kind: "slotAddress", slot: attribute, offset: Number(added) };
    if (op === Op.symbol) {
      const { name, threadLocal } = data as LinkSymbol;
      const offset = BigInt(attribute) + added;
      return threadLocal === undefined ? { kind: "symbolAddress", symbol: name, offset } : undefined;
    }
    if (op === Op.constant && type.lanes === 0) return { kind: "constant", bits: data as bigint };
    const lanes = constantLanes(leaf);
    if (lanes === undefined) return undefined;
    if (this.isLittleEndian) lanes.reverse();
    const bits = lanes.reduce((above, lane) => above << BigInt(type.bits) | BigInt.asUintN(type.bits, lane), 0n);
    return { kind: "constant", bits };
  }
}

/** Whether the node's low `width` bits are those of its first operand. */
function keepsLowBits({ op, type, operands, attribute }: Node, width: number): boolean {
  if (op === Op.freeze || op === Op.assertZext || op === Op.assertSext) return true;
  if (operands.length === 0 || type.lanes > 0 || operands[0].type.lanes > 0) return false;
  switch (op) {
    case Op.trunc:
    case Op.bitcast:
      return true;
    case Op.zext:
    case Op.sext:
    case Op.anyext:
      return width <= operands[0].type.bits;
    case Op.sextInReg:
      return width <= attribute;
    case Op.and:
      return (~(constantOf(operands[1]) ?? 0n) & lowMask(width)) === 0n;
    default:
      return false;
  }
}
