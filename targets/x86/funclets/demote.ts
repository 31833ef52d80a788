/**
 * Demotion: gives a home in memory to each value that passes from one routine to another, and to the phis of pads.
 *
 * A value is stored where it is defined, and loaded before each use in another routine. Its own routine keeps it in a
 * register. A pad's phi has an *arrival* slot, which is stored before the `invoke` or `cleanupret` that leads there, and
 * loaded in the handler. A `catchswitch` has no room for code, so its predecessors store for the pads beyond it too.
 *
 * An arrival slot is stored whether or not the call throws, so it cannot serve as a home: each handler copies it to one.
 *
 * Requires: `splitEdges` has run.
 * Ensures: handlers have no phis, and routines share only static allocas. An exception's code is asked for only at the
 * start of its handler. Blocks keep their numbers.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import {
  type Body,
  type Call,
  endsBlock,
  type Instruction,
  isFuncletPad,
  padOf,
  type Phi,
  type Terminator,
  terminatorOf,
} from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { integerType, pointerType, TOKEN } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { pushAt } from "../../../core/support/tables.ts";
import { BodyWriter, declare, type Place } from "../../../passes/lower/build/body_writer.ts";
import { isUndefined } from "../../../passes/lower/build/values.ts";
import { checkIntrinsic, intrinsicOf, isStaticAlloca, phisOf, rewrite } from "./rewriting.ts";
import type { Routines } from "./routines.ts";

const EXCEPTION_CODE = declare("declare i32 @llvm.eh.exceptioncode(token)");

/** Gives a block of its own to each edge that may need a store or a load: after an invoke's result, or a `catchret`. */
export function splitEdges(body: Body, flow: ControlFlow, layout: DataLayout): Body {
  const out = new BodyWriter(body, layout);
  const detours = new Map<number, Map<number, number>>();
  rewrite(body, out, (instruction) => {
    const { opcode, result, targets } = instruction as Call | Terminator;
    if (opcode !== "catchret" && (opcode !== "invoke" || result === undefined)) return out.add(instruction);
    const [target] = targets;
    if (flow.predecessors[target].length === 1 && phisOf(body, target).length === 0) return out.add(instruction);
    const detour = out.newBlock();
    detours.set(target, (detours.get(target) ?? new Map()).set(out.block, detour));
    out.add(Object.assign(redraft(instruction, instruction.operands), { targets: targets.with(0, detour) }));
    out.moveTo(detour);
    out.end("br", [], [target]);
  });
  for (const [target, exits] of detours) out.reroute(target, exits);
  return out.finish();
}

export function demote(body: Body, flow: ControlFlow, routines: Routines, layout: DataLayout): Body {
  const uses = new UseRewriter(body, flow, routines, layout);
  return storeDefinitions(uses.run(), uses.homes, layout);
}

/** A phi of a pad, or of a `catchswitch` that dominates the pad, with the slot in which it arrives. */
interface Arrival {
  readonly phi: Phi;
  readonly slot: Place;
}

class UseRewriter {
  /** Those that their definitions must fill. */
  readonly homes = new Map<Value, Place>();
  /** Those that handlers fill: for the phis of `catchswitch`es, and by its token for a pad's exception code. */
  readonly #padHomes = new Map<Value, Place>();
  readonly #out: BodyWriter;
  /** By local. A parameter is in neither, and counts as defined in the entry. */
  readonly #definitions: Instruction[] = [];
  readonly #definedIn: number[] = [];
  /** By block. */
  readonly #arrivals: (readonly Arrival[] | undefined)[] = [];
  readonly #atEnd: ((() => void)[] | undefined)[] = [];
  readonly #newPhis = new Map<Instruction, Instruction>();

  constructor(
    private readonly body: Body,
    private readonly flow: ControlFlow,
    private readonly routines: Routines,
    layout: DataLayout,
  ) {
    this.#out = new BodyWriter(body, layout);
  }

  run(): Body {
    const { body, flow } = this;
    for (const block of flow.order) for (const each of body.blocks[block].instructions) this.#survey(each, block);
    for (const block of flow.order) {
      if (padOf(body.blocks[block])) this.#planArrivals(block);
      else for (const phi of phisOf(body, block)) this.#planPhi(phi);
    }
    return rewrite(body, this.#out, (instruction) => this.#write(instruction));
  }

  #isSwitch(block: number): boolean {
    return terminatorOf(this.body.blocks[block]).opcode === "catchswitch";
  }

  #survey(instruction: Instruction, block: number): void {
    const { opcode, result, operands, position } = instruction;
    if (result === undefined) return;
    this.#definitions[result.index] = instruction;
    this.#definedIn[result.index] = block;
    if (opcode === "phi" && this.#isSwitch(block)) this.#padHomes.set(result, this.#out.temporary(result.type));
    if (intrinsicOf(instruction) !== "llvm.eh.exceptioncode") return;
    checkIntrinsic(instruction, "i32 token");
    const token = operands[1];
    const pad = token.kind === "local" ? this.#definitions[token.index] : undefined;
    if (pad?.opcode !== "catchpad" || this.routines.personality !== "seh") {
      refuse('Cannot compile "@llvm.eh.exceptioncode" but for a catchpad of "@__C_specific_handler"', position);
    }
    if (!this.#padHomes.has(token)) this.#padHomes.set(token, this.#out.temporary(integerType(32)));
  }

  #planArrivals(block: number): void {
    const dominator = this.flow.dominator[block];
    const inherited = this.#isSwitch(dominator) ? this.#arrivals[dominator]! : [];
    const arrive = (phi: Phi): Arrival => {
      const slot = this.#out.temporary(phi.type);
      this.#storeOnTheWay(block, phi.result!, slot);
      return { phi, slot };
    };
    const isHandler = padOf(this.body.blocks[block])!.opcode === "catchpad";
    const passedOn = isHandler ? inherited : inherited.map(({ phi }) => arrive(phi));
    this.#arrivals[block] = [...passedOn, ...phisOf(this.body, block).map(arrive)];
  }

  /** Has the slot hold what `value` will be in the pad. */
  #storeOnTheWay(pad: number, value: Value, slot: Place): void {
    const waiting = [[pad, value] as const];
    for (const [block, value] of waiting) {
      const isOwn = value.kind === "local" && this.#definedIn[value.index] === block;
      const phi = isOwn ? this.#definitions[value.index] as Phi : undefined;
      (phi?.blocks ?? this.flow.predecessors[block]).forEach((from, i) => {
        const incoming = phi?.operands[i] ?? value;
        if (isUndefined(incoming) || this.flow.rank[from] < 0) return;
        if (this.#isSwitch(from)) waiting.push([from, incoming]);
        else pushAt(this.#atEnd, from, () => this.#out.store(this.#use(incoming), slot));
      });
    }
  }

  #planPhi(phi: Phi): void {
    const out = this.#out;
    const copies = new Map<number, Local>();
    const operands = phi.operands.map((value, i) => {
      const from = phi.blocks[i];
      if (this.#isAtHand(value, from)) return value;
      if (!copies.has(from)) {
        copies.set(from, out.local(phi.type));
        pushAt(this.#atEnd, from, () => this.#fetch(value as Local, copies.get(from)!));
      }
      return copies.get(from)!;
    });
    this.#newPhis.set(phi, redraft(phi, operands));
  }

  #isAlloca(value: Value): boolean {
    const definition = value.kind === "local" ? this.#definitions[value.index] : undefined;
    return definition !== undefined && isStaticAlloca(definition, this.#definedIn[definition.result!.index]);
  }

  #isAtHand(value: Value, block: number): boolean {
    if (value.kind !== "local" || value.type === TOKEN || this.#isAlloca(value)) return true;
    const here = this.routines.colors[block];
    const definedIn = this.#definedIn[value.index] ?? 0;
    if (here === undefined || definedIn === block) return true;
    const there = this.routines.colors[definedIn];
    return here.length === 1 && there?.length === 1 && here[0] === there[0];
  }

  #use(value: Value): Value {
    return this.#isAtHand(value, this.#out.block) ? value : this.#fetch(value as Local, this.#out.local(value.type));
  }

  /** A fixed address within the frame is computed again, which spares the usual path a store. */
  #fetch(value: Local, copy: Local): Local {
    const out = this.#out;
    const definition: Instruction | undefined = this.#definitions[value.index];
    const isFixed = (operand: Value): boolean => operand.kind === "scalar" || this.#isAlloca(operand);
    if (definition?.opcode === "getelementptr" && definition.operands.every(isFixed)) {
      out.add(Object.assign(redraft(definition, definition.operands), { result: copy }));
      return copy;
    }
    if (this.#padHomes.has(value)) return out.load(copy, this.#padHomes.get(value)!);
    if (!this.homes.has(value)) this.homes.set(value, out.temporary(value.type));
    return out.load(copy, this.homes.get(value)!);
  }

  #write(instruction: Instruction): void {
    const out = this.#out;
    const { opcode, operands, result } = instruction;
    const colors = this.routines.colors[out.block];
    const name = intrinsicOf(instruction);
    if (colors === undefined) out.add(instruction);
    else if (opcode === "phi") {
      if (this.#newPhis.has(instruction)) out.add(this.#newPhis.get(instruction)!);
    } else if (isFuncletPad(instruction)) this.#enter(instruction);
    else if (name === "llvm.eh.exceptioncode") out.load(result!, this.#padHomes.get(operands[1])!);
    else if (name.startsWith("llvm.va_start") && colors.some(({ pad }) => pad)) this.#startList(instruction);
    else {
      if (endsBlock(instruction)) this.#atEnd[out.block]?.forEach((write) => write());
      out.add(redraft(instruction, operands.map((operand) => this.#use(operand))));
    }
  }

  #enter(pad: Instruction): void {
    const out = this.#out;
    out.add(pad);
    const code = this.#padHomes.get(pad.result!);
    if (code) {
      const received = out.local(integerType(32));
      out.call(EXCEPTION_CODE, [pad.result!], received);
      out.store(received, code);
    }
    for (const { phi: { result, type }, slot } of this.#arrivals[out.block]!) {
      const home = this.#padHomes.get(result!);
      if (home) out.store(out.load(out.local(type), slot), home);
      else out.load(result!, slot);
    }
  }

  /** Only the main routine has the arguments, so it starts a list for its funclets to copy. The list is one pointer. */
  #startList(call: Instruction): void {
    const out = this.#out;
    checkIntrinsic(call, "void p0");
    const [callee, list] = call.operands;
    const spare = out.temporary(pointerType());
    out.inPrologue(() => out.add(redraft(call, [callee, spare.address])));
    out.store(out.load(out.local(pointerType()), spare), { address: this.#use(list), align: 8 });
  }
}

function storeDefinitions(body: Body, homes: ReadonlyMap<Value, Place>, layout: DataLayout): Body {
  const out = new BodyWriter(body, layout);
  /** By block: the values to store once its phis are past. */
  const atStart: (Local[] | undefined)[] = [[...body.parameters]];
  body.blocks.forEach((block, index) => {
    const exit = terminatorOf(block);
    for (const { result } of phisOf(body, index)) pushAt(atStart, index, result!);
    if (exit.opcode === "invoke" && exit.result) pushAt(atStart, exit.targets[0], exit.result);
    if (exit.opcode === "callbr" && homes.has(exit.result!)) {
      refuse("Cannot pass the result of a callbr to or from a funclet", exit.position);
    }
  });
  function store(value: Local): void {
    if (homes.has(value)) out.store(value, homes.get(value)!);
  }

  return rewrite(body, out, (instruction) => {
    if (instruction.opcode === "phi" || isStaticAlloca(instruction, out.block)) return out.add(instruction);
    atStart[out.block]?.splice(0).forEach(store);
    out.add(instruction);
    if (instruction.result && !endsBlock(instruction)) store(instruction.result);
  });
}
