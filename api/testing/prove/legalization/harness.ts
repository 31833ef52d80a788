/**
 * Builds a function round one operation, whose values come and go in ways that legalization leaves alone.
 *
 * A legal value has a register. A narrow integer is cut from one, so that it has junk above it, and leaves both
 * zero-extended and sign-extended, which shows whether the legalizer is right about its spare bits. A wide integer
 * travels in words, and an illegal vector through memory.
 *
 * @module
 */

import { plainAccess } from "../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../core/dag/builder.ts";
import type { CallLike, Dag, Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { SnapshotBuilder } from "../../../../core/dag/snapshot_builder.ts";
import { i8, integer, none, storeBytes, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { form } from "../../../../core/machine/form.ts";
import { nextPowerOfTwo } from "../../../../core/support/bits.ts";
import { analyzeControlFlow } from "../../../../core/support/control_flow.ts";
import type { Abi, Lowering } from "../../../../core/target/target.ts";
import { legalIntegers } from "../../../../passes/legalize/actions.ts";

const TRANSFER: CallLike = { form: form("", []) };
const ONE_BLOCK = analyzeControlFlow([[]]);

/** What is known of the bits above a narrow integer. */
export type Assertion = Op.assertZext | Op.assertSext | undefined;

/** What a register holds on entry. With `object`, it is the address of such a value. */
export interface Received {
  readonly type: ValueType;
  readonly narrow?: { readonly bits: number; readonly assertion: Assertion };
  readonly object?: { readonly type: ValueType; readonly align: number };
}

/** A value to compare: some of the returned registers side by side, or what a received address points to. */
export type Observation =
  | { readonly registers: readonly number[]; readonly isSignExtended: boolean }
  | { readonly address: number; readonly type: ValueType };

/** The data of a call to a helper, whose arguments are each in so many `parts`. */
export interface HelperCall extends CallLike {
  readonly parameters?: readonly { readonly type: ValueType; readonly parts: number }[];
  readonly result: ValueType;
}

/** The registers that hold an integer, the least significant first. */
function partTypes(type: ValueType, { target: { legality } }: Lowering): ValueType[] {
  if (legality.classes.has(type)) return [type];
  const integers = legalIntegers(legality);
  const part = integers.find(({ bits }) => bits > type.bits) ?? integers[integers.length - 1];
  return Array<ValueType>(Math.ceil(type.bits / part.bits)).fill(part);
}

function joinParts(b: DagBuilder, parts: readonly Node[], type: ValueType): Node {
  const { bits } = parts[0].type;
  if (parts.length === 1) return b.resize(parts[0], type);
  const widened = parts.map((part) => b.resize(part, integer(bits * parts.length)));
  return b.resize(widened.reduce((low, part, i) => b.binary(Op.or, low, b.binary(Op.shl, part, i * bits))), type);
}

function splitParts(b: DagBuilder, value: Node, extension: Op, lowering: Lowering): Node[] {
  const types = partTypes(value.type, lowering);
  if (types[0] === value.type) return [value];
  const whole = b.resize(value, integer(types[0].bits * types.length), extension);
  return types.map((type, i) => b.resize(i === 0 ? whole : b.binary(Op.lshr, whole, i * type.bits), type));
}

/** Stands for a target's calling convention, which is no part of a legalization. */
export const lowerHelperCall: Abi["lowerCall"] = (b, site, lowering) => {
  const given = site.arguments.flatMap(({ members }) => members);
  const parts = given.map((value) => splitParts(b, value, Op.anyext, lowering));
  const [result] = site.result.members;
  const parameters = given.map(({ type }, i) => ({ type, parts: parts[i].length }));
  const data: HelperCall = { ...TRANSFER, parameters, result };
  const call = b.node(Op.call, none, [site.callee, ...parts.flat()], 0, data);
  return [joinParts(b, partTypes(result, lowering).map((type, i) => b.node(Op.result, type, [call], i)), result)];
};

export class Harness {
  readonly b: SnapshotBuilder = new SnapshotBuilder(ONE_BLOCK);
  readonly received: Received[] = [];
  readonly observations: Observation[] = [];
  /** The nodes that are the operation's unknowns. */
  readonly inputs: Node[] = [];
  readonly #receive: Node;

  constructor(readonly lowering: Lowering) {
    this.b.open(0);
    this.#receive = this.b.node(Op.receive, none, [], 0, TRANSFER);
  }

  isLegal(type: ValueType): boolean {
    return this.lowering.target.legality.classes.has(type);
  }

  #register(received: Received): Node {
    return this.b.node(Op.result, received.type, [this.#receive], this.received.push(received) - 1);
  }

  #object(type: ValueType, align: number): Node {
    return this.#register({ type: this.lowering.pointer, object: { type, align } });
  }

  /** An unknown of any integer type. */
  input(type: ValueType, assertion?: Assertion): Node {
    const { b } = this;
    const align = nextPowerOfTwo(storeBytes(type));
    const part = (held: ValueType): Node => {
      if (held.bits <= type.bits) return this.#register({ type: held });
      const register = this.#register({ type: held, narrow: { bits: type.bits, assertion } });
      return assertion === undefined ? register : b.node(assertion, held, [register], type.bits);
    };
    const value = type.lanes && !this.isLegal(type)
      ? b.load(type, this.#object(type, align), plainAccess(align))
      : joinParts(b, partTypes(type, this.lowering).map(part), type);
    this.inputs.push(value);
    return value;
  }

  /** The address of just so many unknown bytes, which are compared afterwards. */
  address(bytes: number, align: number): Node {
    const type = vector(bytes, i8);
    const address = this.#object(type, align);
    this.observations.push({ address: address.attribute, type });
    this.inputs.push(address);
    return address;
  }

  /** Without `isExtended`, the spare bits of a narrow result are looked at only in one way. */
  finish(result: Node, isExtended: boolean): Dag {
    const { b, lowering } = this;
    const { type } = result;
    const returned: Node[] = [];
    if (type.lanes && !this.isLegal(type)) {
      const align = nextPowerOfTwo(storeBytes(type));
      const address = this.#object(type, align);
      b.store(result, address, plainAccess(align));
      this.observations.push({ address: address.attribute, type });
    } else if (type !== none) {
      const hasSpareBits = !type.lanes && type.bits % partTypes(type, lowering)[0].bits !== 0;
      for (const extension of isExtended && hasSpareBits ? [Op.zext, Op.sext] : [Op.zext]) {
        const parts = splitParts(b, result, extension, lowering);
        this.observations.push({
          registers: parts.map((part) => returned.push(part) - 1),
          isSignExtended: extension === Op.sext,
        });
      }
    }
    b.terminate(Op.return, returned, [], TRANSFER);
    return b.finish();
  }
}
