/**
 * Keeps bulky aggregates in memory. The DAG has a node for each member of a value, which does not suit a whole array.
 *
 * Each bulky value gets a _home_. A load's is the loaded memory itself if nothing can change that while the value is
 * needed, and otherwise a temporary. A member or a select only points into other homes, and `insertvalue` takes its
 * operand's if nothing else needs that. A phi passes addresses, and copies into a home of its own:
 *
 *     %a = load [900 x i8], ptr %p        memcpy(%t, %p, 900)
 *     store i8 0, ptr %p            =>    store i8 0, ptr %p
 *     store [900 x i8] %a, ptr %q         memcpy(%q, %t, 900)
 *
 * A temporary is written only when its value is defined, so what points into it stays right: in SSA form, a user is
 * not live when its operand is defined again. Arguments and results still cross calls as members.
 *
 * Requires: the body has been verified.
 *
 * @module
 */

import { redraft } from "../../../../core/ir/drafts.ts";
import type {
  BasicBlock,
  Body,
  Computation,
  Instruction,
  MemoryInstruction,
  Phi,
} from "../../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../../core/ir/layout.ts";
import { isAggregate, memberType, pointerType, type Type } from "../../../../core/ir/type.ts";
import type { Constant, Local, Value } from "../../../../core/ir/value.ts";
import type { ControlFlow } from "../../../../core/support/control_flow.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import { isAllZero } from "../../../emit/data.ts";
import { callsReturnTwice } from "../calls.ts";
import { isUndefined } from "../values.ts";
import { storeConstant } from "./constants.ts";
import { isBulky } from "./size.ts";
import { Uses } from "./uses.ts";
import { copyMembers } from "./volatile.ts";
import { BodyWriter, type Place } from "../body_writer.ts";

function hasBulkyValues({ instructions }: BasicBlock, layout: DataLayout): boolean {
  for (let i = 0; i < instructions.length; i++) {
    const { opcode, type, operands } = instructions[i];
    const handled = opcode === "store" || opcode === "extractvalue" ? operands[0].type : type;
    if ((handled.kind === "struct" || handled.kind === "array") && isBulky(handled, layout)) return true;
  }
  return false;
}

/** The body with its bulky values in memory. It is the very same body if it has none. */
export function moveBulkToMemory(body: Body, flow: ControlFlow, layout: DataLayout): Body {
  return body.blocks.some((block) => hasBulkyValues(block, layout)) ? new Mover(body, flow, layout).run() : body;
}

/** A phi whose incoming values and blocks are known only when all blocks are written. */
interface OpenPhi {
  readonly old: Phi;
  readonly block: number;
  readonly incoming: ReturnType<BodyWriter["phi"]>;
  readonly home: Place | undefined;
}

class Mover {
  readonly #out: BodyWriter;
  readonly #uses: Uses;
  readonly #homes = new Map<Value, Place>();
  /** The values whose home is a whole temporary that is theirs. */
  readonly #owners = new Set<Value>();
  /** The values that exist as members too. */
  readonly #received = new Set<Value>();
  readonly #spare = new Map<Type, Place[]>();
  /** In this block, the owners that each instruction is the last to need. */
  readonly #endings = new Map<number, Local[]>();
  /** A second return from `setjmp` would find a reused temporary changed. */
  readonly #reuses: boolean;
  readonly #phis: OpenPhi[] = [];
  /** By old block: the block that now ends it, and the one that was put on an `invoke`'s normal edge. */
  readonly #exits = new Map<number, number>();
  readonly #returns = new Map<number, { readonly block: number; readonly target: number }>();

  constructor(private readonly body: Body, private readonly flow: ControlFlow, private readonly layout: DataLayout) {
    this.#out = new BodyWriter(body, layout);
    this.#uses = new Uses(body, flow, layout);
    this.#reuses = !callsReturnTwice(body);
  }

  run(): Body {
    const out = this.#out;
    for (const block of this.flow.order) this.#moveBlock(block);
    for (const phi of this.#phis) this.#close(phi);
    for (const block of this.body.blocks.keys()) {
      if (this.#exits.has(block)) continue;
      out.moveTo(block);
      out.end("unreachable", [], []);
    }
    return out.finish();
  }

  #isBulky({ type }: { readonly type: Type }): boolean {
    return isBulky(type, this.layout);
  }

  #moveBlock(block: number): void {
    const out = this.#out;
    const { instructions } = this.body.blocks[block];
    out.moveTo(block);
    out.position = instructions[0].position;
    this.#endings.clear();
    for (const parameter of block === 0 ? this.body.parameters : []) this.#receive(parameter);
    for (let i = this.#beginBlock(block); i < instructions.length; i++) {
      out.position = instructions[i].position;
      this.#move(instructions[i], block, i);
      for (const value of this.#endings.get(i) ?? []) this.#release(value);
    }
    if (!this.#exits.has(block)) this.#exits.set(block, out.block);
  }

  /** Writes the phis and any landing pad, and gives their number. */
  #beginBlock(block: number): number {
    const out = this.#out;
    const { instructions } = this.body.blocks[block];
    const arrivals: { readonly value: Local; readonly from: Place }[] = [];
    let count = 0;
    for (; instructions[count].opcode === "phi"; count++) {
      const old = instructions[count] as Phi;
      const value = old.result!;
      const address = this.#isBulky(old) ? out.local(pointerType()) : undefined;
      out.position = old.position;
      const home = address && this.#own(value, out.temporary(old.type));
      this.#phis.push({ old, block, incoming: out.phi(address ?? value), home });
      if (address) arrivals.push({ value, from: { address, align: 1 } });
    }
    if (instructions[count].opcode === "landingpad") this.#keep(instructions[count++], block);
    // Phis take their values at once, and one may read another's home.
    const sources = arrivals.map(({ value, from }) => {
      if (arrivals.length === 1) return from;
      const staged = out.temporary(value.type);
      out.copy("memcpy", staged, from, this.layout.sizeOf(value.type));
      return staged;
    });
    arrivals.forEach(({ value }, i) =>
      out.copy("memmove", this.#homes.get(value)!, sources[i], this.layout.sizeOf(value.type))
    );
    return count;
  }

  #close({ old, block, incoming, home }: OpenPhi): void {
    this.#out.position = old.position;
    const seen = new Map<number, Value>();
    old.blocks.forEach((from, i) => {
      if (!this.#exits.has(from)) return;
      const value = old.operands[i];
      const edge = this.#returns.get(from);
      // Two edges from one block must bring the very same address.
      if (!seen.has(from)) seen.set(from, home ? (isUndefined(value) ? home : this.#homeOf(value)).address : value);
      incoming.operands.push(seen.get(from)!);
      incoming.blocks.push(edge?.target === block ? edge.block : this.#exits.get(from)!);
    });
  }

  #move(instruction: Instruction, block: number, index: number): void {
    const { opcode, operands, result } = instruction;
    if (opcode === "store" && this.#isBulky(operands[0])) {
      const { align, volatile } = instruction.access;
      const to = { address: operands[1], align };
      return volatile ? this.#storeVolatile(operands[0], to) : this.#store(operands[0], to);
    }
    if (opcode === "extractvalue" && this.#isBulky(operands[0])) return this.#extract(instruction);
    if (!this.#isBulky(instruction)) return this.#keep(instruction, block);
    switch (opcode) {
      case "load":
        return this.#load(instruction, block, index);
      case "insertvalue":
        return this.#insert(instruction, index);
      case "freeze":
        return void this.#homes.set(result!, this.#homeOf(operands[0]));
      case "select": {
        const [yes, no] = operands.slice(1).map((each) => this.#homeOf(each));
        const address = this.#out.compute("select", pointerType(), [operands[0], yes.address, no.address]);
        return void this.#homes.set(result!, { address, align: Math.min(yes.align, no.align) });
      }
      default:
        return this.#keep(instruction, block);
    }
  }

  /** For an instruction that deals in members, if in bulky values at all. */
  #keep(instruction: Instruction, block: number): void {
    const out = this.#out;
    const { result } = instruction;
    const operands = instruction.operands.map((each) => this.#asMembers(each));
    if (instruction.opcode === "callbr" && result && this.#isBulky(result)) {
      refuse("Cannot compile a callbr with so many outputs", instruction.position);
    }
    if (instruction.opcode !== "invoke" || !result || !this.#needsHome(result)) {
      out.add(redraft(instruction, operands));
      return result && this.#receive(result);
    }
    const [target, unwind] = instruction.targets;
    const edge = out.newBlock();
    const invoke = redraft(instruction, operands);
    invoke.targets = [edge, unwind];
    out.add(invoke);
    this.#exits.set(block, out.block);
    this.#returns.set(block, { block: edge, target });
    out.moveTo(edge);
    this.#receive(result);
    out.end("br", [], [target]);
  }

  #asMembers(value: Value): Value {
    const home = this.#homes.get(value);
    if (!home || value.kind !== "local" || this.#received.has(value)) return value;
    return this.#out.load(this.#out.local(value.type), home);
  }

  #needsHome(value: Local): boolean {
    const users = this.#uses.usersOf(value);
    const derives = (user: Instruction): boolean =>
      this.#isBulky(user) && user.opcode !== "call" && user.opcode !== "invoke";
    return users.some(derives) || users.filter(({ opcode }) => opcode === "store").length > 1;
  }

  /** A parameter or a call's result. */
  #receive(value: Local): void {
    if (!this.#isBulky(value)) return;
    this.#received.add(value);
    if (this.#needsHome(value)) this.#out.store(value, this.#own(value, this.#temporary(value.type)));
  }

  #temporary(type: Type): Place {
    return this.#spare.get(type)?.pop() ?? this.#out.temporary(type);
  }

  #own(value: Local, home: Place): Place {
    const end = this.#uses.endOf(value);
    this.#homes.set(value, home);
    this.#owners.add(value);
    if (!this.#endings.has(end)) this.#endings.set(end, []);
    this.#endings.get(end)!.push(value);
    return home;
  }

  #release(value: Local): void {
    if (!this.#reuses || !this.#owners.delete(value)) return;
    if (!this.#spare.has(value.type)) this.#spare.set(value.type, []);
    this.#spare.get(value.type)!.push(this.#homes.get(value)!);
  }

  /** A constant gets its home when the function starts. An undefined one is zero, so that all its uses agree. */
  #homeOf(value: Value): Place {
    if (value.kind === "local") return this.#homes.get(value)!;
    const out = this.#out;
    const home = out.temporary(value.type);
    out.inPrologue(() => this.#store(isUndefined(value) ? { kind: "zero", type: value.type } : value, home));
    return home;
  }

  #load(load: MemoryInstruction, block: number, index: number): void {
    const { type, operands: [address], access: { align, volatile } } = load;
    const result = load.result!;
    const from = { address, align };
    if (this.#uses.staysInPlace(load, block, index)) return void this.#homes.set(result, from);
    const home = this.#own(result, this.#temporary(type));
    if (volatile) copyMembers(this.#out, type, home, from, "load");
    else this.#out.copy("memcpy", home, from, this.layout.sizeOf(type));
  }

  #store(value: Value, to: Place): void {
    const out = this.#out;
    const home = this.#homes.get(value);
    if (home) out.copy(this.#owners.has(value) ? "memcpy" : "memmove", to, home, this.layout.sizeOf(value.type));
    else if (value.kind === "local" || !this.#isBulky(value)) out.store(value, to);
    else storeConstant(out, value as Constant, to);
  }

  #storeVolatile(value: Value, to: Place): void {
    const isLocal = value.kind === "local";
    if (isLocal && !this.#homes.has(value)) return this.#out.store(value, to, true);
    const from = !isLocal && isAllZero(value as Constant) ? undefined : this.#homeOf(value);
    copyMembers(this.#out, value.type, to, from, "store");
  }

  #member(home: Place, type: Type, path: readonly number[]): Place {
    let offset = 0;
    for (let i = 0; isAggregate(type) && i < path.length; i++) {
      offset += type.kind === "array"
        ? path[i] * this.layout.sizeOf(type.element)
        : this.layout.fieldOffsets(type)[path[i]];
      type = memberType(type, path[i]);
    }
    return this.#out.offset(home, offset);
  }

  #extract(instruction: Computation): void {
    const { operands: [whole], indices } = instruction;
    const result = instruction.result!;
    if (this.#received.has(whole) && !this.#isBulky(result)) return this.#out.add(instruction);
    const member = this.#member(this.#homeOf(whole), whole.type, indices);
    if (this.#isBulky(result)) this.#homes.set(result, member);
    else this.#out.load(result, member);
  }

  #insert({ type, operands: [whole, part], indices, result }: Computation, index: number): void {
    const takesOver = this.#reuses && this.#uses.endOf(whole) === index && this.#owners.delete(whole);
    const home = takesOver ? this.#homes.get(whole)! : this.#temporary(type);
    if (!takesOver) this.#store(whole, home);
    this.#store(part, this.#member(home, type, indices));
    this.#own(result!, home);
  }
}
