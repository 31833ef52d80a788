/**
 * Holds what is said to carry each value against the interpreters, after every phase that gives a DAG.
 *
 * A store, a call or a return runs as often in a DAG as in the IR, so the two runs are compared there. Each value that
 * dominates such a stop must be in its parts. So must each byte of a slot whose latest change dominates the stop, and a
 * slot with no such change must hold what the IR's memory does.
 */

import { watchingPhases } from "../../core/target/tracer.ts";
import { meaningOfDag, meaningOfIr } from "../../api/testing/meaning.ts";
import { sourceOf } from "../../api/testing/programs.ts";
import { readUnit } from "../../api/unit.ts";
import { isEffect } from "../../core/dag/dag.ts";
import { Op, OPS } from "../../core/dag/op.ts";
import { totalBits } from "../../core/dag/value_type.ts";
import { JUNK, pack, Stuck } from "../../core/interpret/value.ts";
import { textSource } from "../../core/ir/parse/source.ts";
import { isAggregate } from "../../core/ir/type.ts";
import { FIRST_VIRTUAL, NO_REGISTER } from "../../core/machine/register.ts";
import { dominates } from "../../core/support/control_flow.ts";
import { isNaNBits } from "../../core/support/float.ts";
import { followValues } from "../../passes/debug/follow/follow.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { membersOf } from "../../passes/lower/build/members.ts";
import { isUndefined } from "../../passes/lower/build/values.ts";
import { compileFunction, loweringFor, parse } from "../../passes/pipeline.ts";
import "../../mod.ts";

/** Each node stands in for so many registers, since a call has several results. */
const STRIDE = 64;
/** How many runs of one stop are compared. */
const MOST_VISITS = 3;

/** An empty `debug` is enough to have a function's values followed, up to the allocator. */
export function asDebugged(owner) {
  const debug = { subprogram: undefined, locations: new Map(), assignments: new Map(), records: [] };
  return Object.create(owner, { readBody: { value: () => ({ ...owner.readBody(), debug }) } });
}

/** The function's DAGs, each with the phase that gave it. */
function snapshotsOf(unit, owner) {
  const dags = new Map();
  const finished = (phase, { dag }) => dag && !dags.has(dag) && dags.set(dag, phase);
  compileFunction({ ...unit, tracer: watchingPhases(finished) }, asDebugged(owner));
  return dags;
}

/** As if each of the DAG's nodes had a register. */
function followInto(dag, body, layout) {
  const live = new Set(dag.blocks.flatMap(({ parameters, nodes }) => [...parameters, ...nodes]));
  const registerOf = (node) => live.has(node) ? FIRST_VIRTUAL + node.id * STRIDE : NO_REGISTER;
  const origin = dag.lineage && { lineage: dag.lineage, sourceOf: (node) => node, registerOf };
  return followValues({ origin }, body, layout);
}

function isStop({ opcode, operands: [callee] }) {
  return opcode === "store" || opcode === "ret" || opcode === "call" && callee.global?.isIntrinsic === false;
}

/** The first store, call or return at each position. */
function stopsOf({ flow, blocks }) {
  const stops = new Map();
  for (const node of [...flow.order].flatMap((block) => blocks[block].nodes)) {
    const mayStop = node.op === Op.store || node.op === Op.truncStore || OPS[node.op].isCallLike;
    if (mayStop && isEffect(node) && !stops.has(node.position)) stops.set(node.position, node);
  }
  return stops;
}

/** The IR's run: each instruction with its block, and at a stop the locals and the bytes of the allocas. */
function traceIr(program, lowering, allocas) {
  const steps = [];
  const visits = new Map();
  const result = meaningOfIr(program, lowering, (instruction, block, locals, world) => {
    const step = { instruction, block };
    steps.push(step);
    if (!isStop(instruction)) return;
    const visit = visits.get(instruction.position) ?? 0;
    visits.set(instruction.position, visit + 1);
    if (visit >= MOST_VISITS) return;
    const bytesOf = ({ result, allocated }) =>
      locals[result.index] && world.read(locals[result.index].lanes[0], lowering.layout.sizeOf(allocated));
    Object.assign(step, { visit, locals: locals.slice(), memory: allocas.map(bytesOf) });
  });
  return { steps, visits, result };
}

/** By position, the state at each visit. It is `undefined` if the interpreter cannot follow the target's calls. */
function traceDag(program, dag, { littleEndian }, expected) {
  const stops = stopsOf(dag);
  const states = new Map();
  function watch(node, { values, callResults, slots, world }) {
    if (stops.get(node.position) !== node) return;
    if (!states.has(node.position)) states.set(node.position, []);
    const visits = states.get(node.position);
    if (visits.length >= MOST_VISITS) return void visits.push(undefined);
    const memory = slots.map((address, i) => world.read(address, dag.slots[i].size));
    visits.push({ values: values.slice(), callResults: callResults.slice(), slots, memory });
  }
  try {
    return meaningOfDag(program, dag, littleEndian, watch) === expected ? states : undefined;
  } catch (error) {
    // Another convention may pass a helper fewer registers than it reads.
    if (error instanceof Stuck || error instanceof TypeError) return undefined;
    throw error;
  }
}

/** The vectors and aggregates that may have undefined members, which two runs need not agree on. */
function partlyUndefined(instructions) {
  const vague = new Set();
  for (const { opcode, operands, indices, result } of instructions) {
    const isBlank = (value) => isUndefined(value) || vague.has(value);
    const isVague = opcode === "shufflevector"
      ? indices.includes(-1)
      : opcode.startsWith("insert") && isBlank(operands[0]);
    if (isVague) vague.add(result);
  }
  return vague;
}

class Judge {
  counts = { values: 0, bytes: 0 };

  constructor(owner, readonly layout) {
    const { body, flow } = parse(owner);
    const placed = body.blocks.flatMap(({ instructions }, block) => instructions.map((each) => ({ ...each, block })));
    this.body = body;
    this.flow = flow;
    this.blockAt = new Map(placed.map(({ position, block }) => [position, block]));
    this.allocas = placed.filter(({ opcode, block }) => opcode === "alloca" && block === 0);
    const parameters = body.parameters.map((result) => ({ result, block: 0, position: -1 }));
    const vague = partlyUndefined(placed);
    const exact = placed.filter(({ result, opcode }) => result && opcode !== "invoke" && !vague.has(result));
    this.definitions = [...parameters, ...exact];
  }

  /** Whether what is at a position of a block always runs before the stop. */
  precedes(block, position, stop) {
    return block === stop.block ? position < stop.instruction.position : dominates(this.flow, block, stop.block);
  }

  /** What a part's carrier holds, or `undefined` before it has a value. */
  read({ carrier, width }, { values, callResults, slots }) {
    if (carrier.kind === "constant") return carrier.bits;
    if (carrier.kind === "slotAddress") return slots[carrier.slot] + BigInt(carrier.offset);
    if (carrier.kind !== "register") return undefined;
    const number = carrier.register - FIRST_VIRTUAL;
    const id = Math.floor(number / STRIDE);
    const bits = callResults[id]?.[number % STRIDE] ?? (values[id] && pack(values[id], this.layout.littleEndian));
    return bits === undefined ? undefined : BigInt.asUintN(width, bits);
  }

  /** The two runs put their locals at different addresses. This gives the DAG's for one of the IR's. */
  translate(address, { locals }, state, followed) {
    for (const { result, allocated } of this.allocas) {
      const offset = locals[result.index] ? address - locals[result.index].lanes[0] : -1n;
      const [part] = followed.partsOf(result);
      if (part && offset >= 0n && offset <= this.layout.sizeOf(allocated)) return this.read(part, state) + offset;
    }
    return address;
  }

  /** A value as one integer. */
  bitsOf(value, type) {
    const { layout } = this;
    if (!isAggregate(type)) return pack(value, layout.littleEndian);
    const { offsets } = membersOf(type, layout);
    return value.flat(Infinity).reduce((bits, member, i) => {
      const end = offsets[i] + (totalBits(member.type) + 7 >> 3);
      const offset = layout.littleEndian ? offsets[i] : layout.sizeOf(type) - end;
      return bits | pack(member, layout.littleEndian) << BigInt(8 * offset);
    }, 0n);
  }

  checkValues(stop, state, followed) {
    for (const { result, block, position } of this.definitions) {
      const value = stop.locals[result.index];
      if (value === undefined || !this.precedes(block, position, stop)) continue;
      // The sign and the payload of a NaN may be anything.
      if (value.type?.kind === "float" && value.lanes.some((lane) => isNaNBits(value.type, lane))) continue;
      const own = this.bitsOf(value, result.type);
      const bits = result.type.kind === "pointer" ? this.translate(own, stop, state, followed) : own;
      for (const part of followed.partsOf(result)) {
        const [found, wanted] = [this.read(part, state), BigInt.asUintN(part.width, bits >> BigInt(part.offset))];
        if (found === undefined) continue;
        this.counts.values++;
        if (found === wanted) continue;
        return `%${this.body.localName(result)} is ${found.toString(16)}, not ${wanted.toString(16)}`;
      }
    }
  }

  /** The slot's byte as a debugger would show it, given its latest change. */
  byteOf(slot, offset, change, stop, state, history) {
    if (change === undefined) return history?.isPromoted ? undefined : state.memory[slot][offset];
    if (change.parts === undefined) return state.memory[slot][offset];
    const { block = this.blockAt.get(change.at.after), after = -1 } = change.at;
    if (!this.precedes(block, after, stop)) return undefined;
    const bit = 8 * (this.layout.littleEndian ? offset - change.offset : change.offset + change.size - 1 - offset);
    const part = change.parts.find(({ offset, width }) => offset <= bit && bit + 8 <= offset + width);
    const bits = part && this.read(part, state);
    return bits === undefined ? undefined : Number(bits >> BigInt(bit - part.offset) & 255n);
  }

  checkSlots(stop, state, followed, latest) {
    for (const [i, { result, allocated }] of this.allocas.entries()) {
      const slot = followed.partsOf(result)[0]?.carrier.slot;
      const history = followed.historyOf(slot);
      if (slot === undefined || history?.isShared || allocated.kind === "pointer") continue;
      for (const [offset, wanted] of stop.memory[i]?.entries() ?? []) {
        const found = this.byteOf(slot, offset, latest[slot]?.[offset], stop, state, history);
        // Memory that nothing has written is junk.
        if (found === undefined || wanted === Number(JUNK & 255n)) continue;
        this.counts.bytes++;
        if (found !== wanted) return `Byte ${offset} of %${this.body.localName(result)} is ${found}, not ${wanted}`;
      }
    }
  }

  check(dag, { steps, visits }, states) {
    const followed = followInto(dag, this.body, this.layout);
    const changes = dag.slots.flatMap((_, slot) =>
      followed.historyOf(slot)?.changes.map((each) => ({ ...each, slot })) ?? []
    );
    const [after, entering] = [Map.groupBy(changes, ({ at }) => at.after), Map.groupBy(changes, ({ at }) => at.block)];
    /** By slot and byte. */
    const latest = dag.slots.map(({ size }) => new Array(size));
    const apply = (change) => latest[change.slot].fill(change, change.offset, change.offset + change.size);
    for (const step of steps) {
      const { position } = step.instruction;
      if (position === this.body.blocks[step.block].instructions[0].position) entering.get(step.block)?.forEach(apply);
      const state = states.get(position)?.length === visits.get(position) && states.get(position)?.[step.visit];
      const fault = state &&
        (this.checkValues(step, state, followed) ?? this.checkSlots(step, state, followed, latest));
      if (fault) return `${fault}, at offset ${position}`;
      after.get(position)?.forEach(apply);
    }
  }
}

/** Gives the first fault, if there is one, and how many parts of values and bytes of slots were compared. */
export function checkFollowing(program, options = {}) {
  const unit = readUnit(textSource(sourceOf(program)), { ...options, fileType: "asm", stopAfter: "combine" });
  const [owner] = emittedFunctions(unit.module);
  const { layout } = unit.module;
  const judge = new Judge(owner, layout);
  const run = traceIr(program, loweringFor(unit, owner), judge.allocas);
  for (const [dag, phase] of snapshotsOf(unit, owner)) {
    const states = traceDag(program, dag, layout, run.result);
    const fault = states && judge.check(dag, run, states);
    if (fault) return { ...judge.counts, fault: `After ${phase}, ${fault}` };
  }
  return judge.counts;
}
