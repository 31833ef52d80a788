/**
 * The value of each node that a pattern has matched, over unknown inputs.
 *
 * @module
 */

import { isLoad, Op, OPS } from "../../../../core/dag/op.ts";
import { none, storeBytes, totalBits, type ValueType } from "../../../../core/dag/value_type.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import {
  anyPoison,
  type Computation,
  compute,
  isBoolean,
  type Lanes,
  packedBits,
  splatOf,
  unpacked,
} from "../../../../core/meaning/nodes.ts";
import { ANY_OP, type Variable } from "../../../../core/pattern/term.ts";
import { BRANCH_AFTER } from "../../../../passes/select/branch_after.ts";
import { namesOf } from "../../../../passes/select/check/typings.ts";
import { ANY_ATTRIBUTE, type Instance, nodesOf, type Typed } from "./instances.ts";
import type { Proof } from "./proof.ts";

export interface Matched {
  readonly typed: Typed;
  readonly type: ValueType;
  /** Its operation's number, which for an input is unknown. */
  readonly op: Bits;
  readonly operands: readonly Matched[];
  /** A store's is what it stores, and a branch's is whether it is taken. */
  readonly value: Lanes;
  /** What its variable stands for in an expression, signed. */
  readonly number: Bits;
  /** The bits that it leaves open, by lane. */
  readonly choices: readonly Bits[];
  /** For a symbol: its address without the offset. */
  readonly symbol?: Bits;
}

const OP_BITS = 16;
const ATTRIBUTE_BITS = 32;

export function opIn({ term }: Typed): Op {
  return term.kind === "constant" ? Op.constant : term.kind === "tree" ? term.op : ANY_OP;
}

export function isMadeBy({ op }: Matched, ops: readonly Op[]): Bits {
  return v.either(...ops.map((each) => v.eq(op, each)));
}

/** The variable for a node itself, and not for its attribute. */
function ownName({ term }: Typed): Variable | undefined {
  return term.kind === "tree" ? term.name : namesOf(term)[0];
}

export class Matching {
  readonly root: Matched;
  readonly bindings = new Map<Variable, Matched>();
  readonly nodes: Matched[] = [];
  readonly #byName = new Map<Variable, Matched>();
  /** For a variable that appears several times, the place that says what its node is. */
  readonly #definitions = new Map<Variable, Typed>();

  constructor(private readonly instance: Instance, private readonly proof: Proof) {
    for (const typed of nodesOf(instance.root)) {
      const name = ownName(typed);
      if (name === undefined || opIn(typed) === ANY_OP) continue;
      if (this.#definitions.has(name) && typed.operands.length > 0) throw new NotExpressible("two trees of one name");
      this.#definitions.set(name, typed);
    }
    this.root = this.#visit(instance.root);
  }

  #visit(typed: Typed): Matched {
    const name = ownName(typed);
    const definition = name && this.#definitions.get(name) || typed;
    const matched = name && this.#byName.get(name) || this.#evaluate(definition);
    if (name) this.#byName.set(name, matched);
    for (const each of [definition, typed].flatMap(({ term }) => namesOf(term))) {
      if (!this.bindings.has(each)) this.bindings.set(each, matched);
    }
    return matched;
  }

  #evaluate(typed: Typed): Matched {
    const { type, attribute } = typed;
    if (type === undefined) throw new NotExpressible("an operation whose shapes are not given");
    const operands = typed.operands.map((each) => this.#visit(each));
    const op = opIn(typed);
    const choices: Bits[] = [];
    const anyAttribute = attribute === ANY_ATTRIBUTE
      ? this.proof.anything(this.proof.meanings.operations![OPS[op].name]!.attributeBits!)
      : undefined;
    const common = {
      typed,
      type,
      operands,
      choices,
      op: op === ANY_OP ? this.proof.anything(OP_BITS) : v.literal(op, OP_BITS),
      number: attribute === undefined
        ? this.proof.anything(ATTRIBUTE_BITS)
        : v.zext(anyAttribute ?? v.literal(attribute, ATTRIBUTE_BITS), ATTRIBUTE_BITS),
    };
    const matched: Matched = attribute === undefined
      ? { ...common, ...this.#leaf(typed, type, common.number) }
      : { ...common, value: this.#operate({ op, type, attribute, anyAttribute }, operands, choices) };
    this.nodes.push(matched);
    return matched;
  }

  #leaf(typed: Typed, type: ValueType, offset: Bits): Pick<Matched, "value"> & Partial<Matched> {
    const { term } = typed;
    const { proof, instance: { known } } = this;
    if (type === none) throw new NotExpressible("an effect that may be any");
    const op = opIn(typed);
    if (op === Op.constant) {
      const fixed = term.kind === "constant" && typeof term.value !== "object"
        ? term.value
        : known.get(ownName(typed)!);
      const bits = fixed === undefined ? proof.anything(type.bits) : v.literal(fixed, type.bits);
      return { value: splatOf(type, { bits, poison: v.FALSE }), number: bits };
    }
    if (op === Op.symbol) {
      const symbol = proof.anyAddress();
      return { value: unpacked(type, v.add(symbol, v.sext(offset, type.bits))), symbol };
    }
    const contract = term.kind === "fragment" ? proof.meanings.fragments?.[term.fragment] : undefined;
    const bits = v.repeated(
      proof.anything(contract?.gives === "broadcast" ? contract.bits : totalBits(type)),
      totalBits(type),
    );
    if (op === Op.undef) return { value: unpacked(type, bits, v.TRUE) };
    return { value: unpacked(type, bits), number: op === Op.vectorConstant ? v.join(v.FALSE, bits) : offset };
  }

  #operate(node: Omit<Computation, "operands">, operands: readonly Matched[], choices: Bits[]): Lanes {
    const { op, type, attribute } = node;
    const { proof } = this;
    const values = operands.map(({ value }) => value);
    const [first, second] = values;
    const undefinedIf = (claim: Bits): void => void proof.premises.push(v.not(claim));
    const pointer = (address: Lanes): Bits => (undefinedIf(anyPoison(address)), packedBits(address));
    const isVector = isLoad(op) ? type.lanes > 0 : op === Op.store && first.type.lanes > 0;
    if (isVector && !proof.isLittleEndian) throw new NotExpressible("a big-endian vector in memory");
    if (isLoad(op)) {
      const found = proof.memory.loaded(pointer(first), op === Op.load ? storeBytes(type) : attribute / 8);
      return unpacked(type, (op === Op.sextLoad ? v.sext : v.zext)(found, totalBits(type)));
    }
    if (op === Op.store || op === Op.truncStore) {
      const stored = op === Op.store ? packedBits(first) : v.low(packedBits(first), attribute);
      proof.memory.expect(pointer(second), stored);
      return first;
    }
    if (op === Op.branch || op === BRANCH_AFTER) {
      undefinedIf(v.or(anyPoison(first), v.not(isBoolean(first.type, packedBits(first)))));
      return first;
    }
    const choice = (lane: number, width: number): Bits => choices[lane] ??= proof.anything(width);
    const { operations } = proof.meanings;
    return compute({ ...node, operands: values }, { operations, choice, undefinedIf });
  }
}
