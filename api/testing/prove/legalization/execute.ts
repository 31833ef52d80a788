/**
 * Symbolic execution of a DAG, as in bounded model checking.
 *
 * Paths are merged and not forked. A block runs under a guard, the claim that it is reached. Guards choose among the
 * values that edges bring, and say whether a store happens. A loop is unrolled until its guard is plainly false, or
 * else up to a bound; the guard that is left over must then be proved false, which is the unwinding assertion.
 *
 * @module
 */

import type { Access } from "../../../../core/dag/access.ts";
import { type Block, constantLanes, type Dag, type Node, type OwnPatterns } from "../../../../core/dag/dag.ts";
import { Flag } from "../../../../core/dag/flags.ts";
import { Family, isLeaf, Op, OPS } from "../../../../core/dag/op.ts";
import { integer, none, type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import type { Meanings } from "../../../../core/meaning/meanings.ts";
import { compute, isBoolean, type Lane, type Lanes, packedBits, unpacked } from "../../../../core/meaning/nodes.ts";
import type { LinkSymbol } from "../../../../core/object/symbol.ts";
import { nextPowerOfTwo } from "../../../../core/support/bits.ts";
import type { HelperCall } from "./harness.ts";
import { callHelper } from "./helpers.ts";
import { applyInstruction, type Site } from "./instructions.ts";
import { chosenLane, Memory, type MemoryObject } from "./memory.ts";
import type { NormalForms } from "./normal_form.ts";
import { TooLarge } from "./terms.ts";

/** How often a block may run where it is not plain that it is reached. */
const MOST_ROUNDS = 66;
/** No solver would finish a loop that has unrolled into more terms. */
const MOST_TERMS = 2500;

export interface Start {
  readonly terms: NormalForms;
  readonly received: readonly Lanes[];
  readonly objects: readonly MemoryObject[];
  readonly pointer: ValueType;
  readonly littleEndian: boolean;
  readonly meanings: Meanings | undefined;
  /** Legalization drops `freeze`, so from then on poison is just some value. */
  readonly isLegalized: boolean;
  readonly fresh: (width: number) => Bits;
}

/** One way into a block that has yet to run. */
interface Arrival {
  readonly guard: Bits;
  readonly values: Map<Node, Lanes>;
}

export class Execution implements Site {
  readonly operations: Meanings["operations"];
  readonly memory: Memory;
  /** The behaviour is undefined if any of these holds. */
  readonly faults: Bits[] = [];
  /** Whether some loop goes round more often than it was unrolled. */
  unfinished: Bits = v.FALSE;
  returned: readonly Lanes[] = [];
  readonly #start: Start;
  readonly #slots: readonly Bits[];
  #values = new Map<Node, Lanes>();
  readonly #waiting = new Map<number, Arrival[]>();
  #guard: Bits = v.TRUE;

  constructor(dag: Dag, start: Start) {
    this.#start = start;
    this.operations = start.meanings?.operations;
    this.memory = new Memory(start.terms, start.littleEndian, (claim) => this.undefinedIf(claim));
    for (const object of start.objects) this.memory.add(object);
    this.#slots = dag.slots.map(({ size, align }) => {
      const address = start.terms.of(v.and(start.fresh(start.pointer.bits), -align));
      const bytes = Array.from({ length: size }, () => ({ bits: start.fresh(8), poison: v.FALSE }));
      this.memory.add({ address, align, bytes });
      return address;
    });
    this.#run(dag);
  }

  get isReached(): Bits {
    return this.#guard;
  }

  choice(_: number, width: number): Bits {
    return this.#start.fresh(width);
  }

  undefinedIf(claim: Bits): void {
    const fault = this.#start.terms.of(v.and(this.#guard, claim));
    if (v.unsignedValue(fault) !== 0n) this.faults.push(fault);
  }

  valueOf(node: Node): Lanes {
    if (!isLeaf(node.op)) return this.#values.get(node)!;
    const { op, type, attribute } = node;
    if (op === Op.slot) return unpacked(type, this.#slots[attribute]);
    if (op === Op.symbol) throw new NotExpressible("the address of a symbol");
    const lanes = constantLanes(node)?.map((lane) => v.literal(lane, type.bits)) ??
      Array.from({ length: type.lanes || 1 }, () => this.#start.fresh(type.bits));
    return { type, lanes: lanes.map((bits) => ({ bits, poison: v.FALSE })) };
  }

  #run({ blocks, flow }: Dag): void {
    const { terms } = this.#start;
    const rounds = blocks.map(() => 0);
    // Any order is right. In this one, most blocks wait until every path to them has arrived.
    const lateness = (index: number): number =>
      blocks[index].edges.length === 0 ? Infinity : flow.rank[index] - flow.loopDepth[index] * blocks.length;
    this.#waiting.set(0, [{ guard: v.TRUE, values: new Map() }]);
    while (this.#waiting.size > 0) {
      const index = [...this.#waiting.keys()].reduce((a, b) => lateness(b) < lateness(a) ? b : a);
      const arrivals = this.#waiting.get(index)!;
      this.#waiting.delete(index);
      this.#guard = this.#waiting.size === 0 ? v.TRUE : terms.of(v.either(...arrivals.map(({ guard }) => guard)));
      if (this.#guard.kind === "tree" && ++rounds[index] > MOST_ROUNDS) {
        this.unfinished = terms.of(v.or(this.unfinished, this.#guard));
      } else this.#runBlock(blocks[index], blocks, arrivals);
      if (flow.loopDepth[index] > 0 && terms.size > MOST_TERMS) throw new TooLarge("its loop is too long to unroll");
    }
    this.#guard = v.TRUE;
  }

  #runBlock({ nodes, edges }: Block, blocks: readonly Block[], [first, ...later]: readonly Arrival[]): void {
    this.#values = first.values;
    for (const { guard, values } of later) {
      for (const [node, value] of values) {
        const old = this.#values.get(node) ?? value;
        this.#values.set(node, old === value ? value : merged(guard, value, old));
      }
    }
    for (const node of nodes.slice(0, -1)) this.#define(node, this.#compute(node));
    const { op, operands } = nodes[nodes.length - 1];
    const values = operands.map((operand) => this.valueOf(operand));
    if (op === Op.return) {
      this.returned = values.map((value, i) => merged(this.#guard, value, this.returned[i] ?? value));
      return;
    }
    if (op !== Op.jump && op !== Op.branch) throw new NotExpressible(`the terminator ${OPS[op].name}`);
    if (op === Op.branch) this.undefinedIf(v.not(isBoolean(values[0].type, packedBits(values[0]))));
    const isFirst = op === Op.jump ? v.TRUE : v.ne(packedBits(values[0]), 0);
    edges.forEach((edge, i) => {
      const guard = this.#start.terms.of(v.and(this.#guard, i === 0 ? isFirst : v.not(isFirst)));
      if (v.unsignedValue(guard) === 0n) return;
      const arrival = { guard, values: new Map(this.#values) };
      blocks[edge.target].parameters.forEach((parameter, k) =>
        arrival.values.set(parameter, this.valueOf(edge.arguments[k]))
      );
      this.#waiting.set(edge.target, [...this.#waiting.get(edge.target) ?? [], arrival]);
    });
  }

  #define(node: Node, value: Lanes | undefined): void {
    if (value === undefined) return;
    const { terms, isLegalized, fresh } = this.#start;
    const lanes = value.lanes.map((lane): Lane => {
      const [bits, poison] = [terms.of(lane.bits), terms.of(lane.poison)];
      if (!isLegalized || v.unsignedValue(poison) === 0n) return { bits, poison };
      return { bits: terms.of(v.select(poison, fresh(v.widthOf(bits)), bits)), poison: v.FALSE };
    });
    this.#values.set(node, { type: value.type, lanes });
  }

  #compute(node: Node): Lanes | undefined {
    const { op, type, attribute, data } = node;
    if (op === Op.receive) return undefined;
    if (op === Op.call) return this.#call(node);
    if (op === Op.result) {
      const [source] = node.operands;
      if (source.op === Op.receive) return this.#start.received[attribute];
      const padded = v.zext(packedBits(this.valueOf(source)), (attribute + 1) * type.bits);
      return unpacked(type, v.slice(padded, attribute * type.bits, type.bits));
    }
    const operands = node.operands.map((operand) => this.valueOf(operand));
    const { family, name, effect } = OPS[op];
    if (family === Family.load || op === Op.store || op === Op.truncStore) return this.#access(node, operands);
    if (op === Op.instruction || op === Op.effectInstruction) {
      return applyInstruction(data as OwnPatterns, type, operands, this.#start.meanings, this);
    }
    if (effect) throw new NotExpressible(`the effect ${name}`);
    if (op === Op.bitcast && !this.#start.littleEndian) {
      return reversed(compute({ op, type, attribute, operands: operands.map(reversed) }, this));
    }
    if (op === Op.shl || op === Op.lshr || op === Op.ashr) return this.#shift(op, operands);
    if (node.flags & Flag.exact && OPS[op].divides) return this.#exactQuotient(op, operands);
    const mask = op === Op.shuffle ? data as readonly number[] : undefined;
    const { lanes } = compute({ op, type, attribute, operands, mask }, this);
    return { type, lanes: lanes.map((lane, i) => mask && mask[i] < 0 ? { ...lane, poison: v.TRUE } : lane) };
  }

  /** Where the result is not poison, only the count's low bits matter. */
  #shift(op: Op, operands: readonly Lanes[]): Lanes {
    const [{ type, lanes: values }, { lanes: counts }] = operands;
    const { lanes } = compute({ op, type, attribute: 0, operands }, this);
    const reduced = (i: number): Bits => v.and(counts[i].bits, nextPowerOfTwo(type.bits) - 1);
    return {
      type,
      lanes: lanes.map(({ poison }, i) => ({ bits: v.operation(op, [values[i].bits, reduced(i)]), poison })),
    };
  }

  /** It is the one flag that a source has. */
  #exactQuotient(op: Op, operands: readonly Lanes[]): Lanes {
    const [{ type }] = operands;
    const [quotient, rest] = [op, op === Op.sdiv ? Op.srem : Op.urem]
      .map((each) => compute({ op: each, type, attribute: 0, operands }, this).lanes);
    return {
      type,
      lanes: quotient.map(({ bits, poison }, i) => ({ bits, poison: v.or(poison, v.ne(rest[i].bits, 0)) })),
    };
  }

  #call({ operands: [callee, ...words], data }: Node): Lanes {
    const { parameters, result } = data as HelperCall;
    if (parameters === undefined) throw new NotExpressible("a call by a convention of the target's own");
    let taken = 0;
    const given = parameters.map(({ type, parts }) =>
      v.low(v.packed(words.slice(taken, taken += parts).map((word) => packedBits(this.valueOf(word)))), type.bits)
    );
    return callHelper((callee.data as LinkSymbol).name, given, result, this);
  }

  #access({ op, type, attribute, data }: Node, operands: readonly Lanes[]): Lanes | undefined {
    const { align } = data as Access;
    const address = packedBits(operands[operands.length - 1]);
    const converted = (op: Op, value: Lanes, to: ValueType): Lanes =>
      compute({ op, type: to, attribute: 0, operands: [value] }, this);
    const inMemory = (held: ValueType): ValueType => withElement(held, integer(attribute));
    if (type === none) {
      const [value] = operands;
      const stored = op === Op.store ? value : converted(Op.trunc, value, inMemory(value.type));
      return void this.memory.store(stored, address, align, this.#guard);
    }
    if (op === Op.load) return this.memory.load(type, address, align);
    return converted(op === Op.sextLoad ? Op.sext : Op.zext, this.memory.load(inMemory(type), address, align), type);
  }
}

function reversed({ type, lanes }: Lanes): Lanes {
  return { type, lanes: lanes.toReversed() };
}

function merged(claim: Bits, yes: Lanes, no: Lanes): Lanes {
  return { type: yes.type, lanes: yes.lanes.map((lane, i) => chosenLane(claim, lane, no.lanes[i])) };
}
