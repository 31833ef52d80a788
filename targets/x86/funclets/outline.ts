/**
 * Writes one routine as an ordinary function, which the usual phases then compile.
 *
 * A funclet takes the main routine's establisher frame as its second argument, and finds the shared allocas from it.
 *
 * To its own routine, all that the runtime and the funclets do is part of the call that threw. That call gets a landing
 * pad, which names its scope for the tables. Control arrives there only after a catch, with a *selector* that says where
 * to go on. The pad of a scope that no catch lies beyond is never entered.
 *
 *     invoke @f to %next unwind %landing
 *     landing:   landingpad catch @scope      rax is the exception's code, and edx the selector
 *     dispatch:  switch selector, to this catchswitch's continuations, or else to the next one's dispatch
 *
 * Requires: `demote` has run.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import {
  type Body,
  type Call,
  type Instruction,
  isFuncletPad,
  type LandingPad,
  type Phi,
  type Terminator,
} from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import type { Global, GlobalFunction } from "../../../core/ir/module.ts";
import { integerType, pointerType, structType } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { type LinkSymbol, privateSymbol } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { BodyWriter, type Place, scalar } from "../../../passes/lower/build/body_writer.ts";
import { LOCATE, type Location, type Request } from "./locate.ts";
import type { Locals } from "./locals.ts";
import { addressOfLabel, intrinsicOf } from "./rewriting.ts";
import { isCleanup, outerOf, type Routine, type Routines, type Scope } from "./routines.ts";
import type { States } from "./states.ts";

const POINTER = pointerType();
const I32 = integerType(32);
const I64 = integerType(64);

/** What the runtime's own word in the frame holds while no handler has run. */
const NO_HANDLER_YET = -2;

/** These would give the funclet's frame, where the program means its function's. */
const OF_THE_FRAME = /^llvm\.(returnaddress|addressofreturnaddress|frameaddress|sponentry|eh\.sjlj\.setjmp)/;

/** A function, ready to be cut into routines. */
export interface Whole {
  readonly owner: GlobalFunction;
  readonly body: Body;
  readonly layout: DataLayout;
  readonly routines: Routines;
  readonly states: States;
  readonly locals: Locals;
}

/** The slots that a routine has besides the program's. */
export type OwnSlot =
  /** UnwindHelp: the C++ runtime keeps the state here while a handler runs. */
  | "help"
  /** Where a catch funclet leaves the main routine's frame for the runtime. */
  | "parent"
  /** Which landing pad the last call has. */
  | "site";

export interface Outlined {
  readonly body: Body;
  /** For each of its calls of `LOCATE`. */
  readonly requests: readonly Request<Value | OwnSlot>[];
  /** By the symbol that a landing pad catches. */
  readonly scopes: ReadonlyMap<LinkSymbol | undefined, Scope>;
  /** The scopes whose landing pads may be entered. */
  readonly resuming: ReadonlySet<Scope>;
}

/** The stub that sets this selector. One for an `__except` block serves the calls with one landing `pad`. */
export function resumeLabel(owner: GlobalFunction, selector: number, pad = 0): LinkSymbol {
  return privateSymbol(`resume\0${owner.index}.${selector}.${pad}`);
}

/** A funclet needs the `locations` of the shared allocas. */
export function outline(whole: Whole, routine: Routine, locations?: ReadonlyMap<unknown, Location>): Outlined {
  return new Outliner(whole, routine, locations).run();
}

class Outliner {
  readonly #out: BodyWriter;
  /** Blocks and locals are numbered anew, so that a funclet costs only its own size. */
  readonly #blocks = new Map<number, number>();
  readonly #values = new Map<Value, Value>();
  readonly #parameters: readonly Local[];
  readonly #requests: Request<Value | OwnSlot>[] = [];
  readonly #landings = new Map<Scope, number>();
  /** For each scope, the first from there on that has a continuation. */
  readonly #catchers = new Map<Scope, Scope | undefined>();
  readonly #dispatches = new Map<Scope, number>();
  readonly #selectors = new Map<number, number>();
  readonly #code: Place;
  readonly #selector: Place;

  constructor(
    private readonly whole: Whole,
    private readonly routine: Routine,
    private readonly locations: ReadonlyMap<unknown, Location> | undefined,
  ) {
    const { body, layout } = whole;
    // The main routine keeps the program's order, which `-O0` follows.
    const order = routine.pad ? [...routine.blocks] : [...routine.blocks].sort((a, b) => a - b);
    order.forEach((block, i) => this.#blocks.set(block, i));
    const types = routine.pad ? [POINTER, POINTER] : body.parameters.map(({ type }) => type);
    this.#parameters = types.map((type, index) => ({ kind: "local", type, index }));
    if (!routine.pad) body.parameters.forEach((parameter, i) => this.#values.set(parameter, this.#parameters[i]));
    const blocks = order.map((block) => body.blocks[block]);
    const start = { parameters: this.#parameters, localCount: types.length, localName: () => "argument" };
    this.#out = new BodyWriter({ ...body, ...start, blocks }, layout);
    this.#code = this.#out.temporary(I32);
    this.#selector = this.#out.temporary(I32);
    for (const { from, selector } of routine.scope?.continuations ?? []) this.#selectors.set(from, selector);
  }

  run(): Outlined {
    const out = this.#out;
    this.#findCatchers();
    out.position = this.routine.pad?.position ?? this.whole.owner.position;
    out.inPrologue(() => this.#writePrologue());
    for (const [original, block] of this.#blocks) {
      out.moveTo(block);
      for (const instruction of this.whole.body.blocks[original].instructions) {
        out.position = instruction.position;
        this.#write(instruction, original);
      }
    }
    const scopes = new Map<LinkSymbol, Scope>();
    for (const [scope, block] of this.#landings) scopes.set(this.#writeLanding(scope, block), scope);
    for (const [scope, block] of this.#dispatches) this.#writeDispatch(scope, block);
    const resuming = new Set(this.routine.scopes.filter((scope) => this.#catchers.get(scope)));
    return { body: out.finish(), requests: this.#requests, scopes, resuming };
  }

  #findCatchers(): void {
    const catchers = this.#catchers;
    for (let scope of this.routine.scopes as (Scope | undefined)[]) {
      const path: Scope[] = [];
      for (; scope && !catchers.has(scope); scope = outerOf(scope)) path.push(scope);
      let catcher = scope && catchers.get(scope);
      for (const each of path.reverse()) {
        if (each.continuations.length > 0) {
          catcher = each;
          this.#dispatches.set(each, this.#out.newBlock());
        }
        catchers.set(each, catcher);
      }
    }
  }

  #writePrologue(): void {
    const { routine, whole: { locals, routines } } = this;
    const out = this.#out;
    const addresses: Value[] = [];
    const ownSlot = (key: OwnSlot): Place => {
      const place = out.temporary(I64);
      this.#requests.push({ key, isAnchored: true });
      addresses.push(place.address);
      return place;
    };
    if (!routine.pad) {
      for (const [key, alloca] of locals.shared) {
        this.#requests.push({ key, isAnchored: locals.anchored.has(key) });
        addresses.push(this.#value(key));
        out.add(this.#renamed(alloca));
      }
    }
    if (routines.personality === "c++" && routines.all.length > 1 && !isCleanup(routine.scope)) {
      if (routine.pad) out.store(this.#parameters[1], ownSlot("parent"), true);
      else out.store(scalar(I64, NO_HANDLER_YET), ownSlot("help"), true);
      if (this.#dispatches.size > 0) ownSlot("site");
    }
    for (const address of addresses) out.call(LOCATE, [address]);
  }

  #value(value: Value): Value {
    if (value.kind !== "local") return value;
    if (!this.#values.has(value)) {
      const location = this.locations?.get(value);
      if (location) this.#out.inPrologue(() => this.#values.set(value, this.#recover(location)));
      else this.#values.set(value, this.#out.local(value.type));
    }
    return this.#values.get(value)!;
  }

  #recover({ realign, offset }: Location): Value {
    const out = this.#out;
    let base: Place = { address: this.#parameters[1], align: 1 };
    if (realign) {
      const rough = out.compute("ptrtoint", I64, [base.address]);
      const exact = out.compute("and", I64, [rough, scalar(I64, -realign)]);
      base = { address: out.compute("inttoptr", POINTER, [exact]), align: 1 };
    }
    return out.offset(base, offset).address;
  }

  #renamed<T extends Instruction>(instruction: T, more: Partial<T> = {}): T {
    const copy = redraft(instruction, instruction.operands.map((operand) => this.#value(operand)));
    const result = instruction.result && this.#value(instruction.result);
    return Object.assign(copy, { result, funclet: undefined }, more) as T;
  }

  #block(original: number): number {
    return this.#blocks.get(original)!;
  }

  #write(instruction: Instruction, block: number): void {
    const out = this.#out;
    if (isFuncletPad(instruction) || this.whole.locals.shared.has(instruction.result!)) return;
    if (this.routine.pad) this.#checkInFunclet(instruction);
    switch (instruction.opcode) {
      case "phi":
        return this.#writePhi(instruction);
      case "call":
        return this.#writeCall(instruction);
      case "invoke":
        return this.#writeInvoke(instruction);
      case "ret":
        return this.routine.pad ? out.end("unreachable", [], []) : out.add(this.#renamed(instruction));
      case "catchret":
      case "cleanupret":
        return this.#leave(instruction, block);
      case "br":
      case "switch":
      case "indirectbr":
      case "callbr":
        return out.add(this.#renamed(instruction, { targets: instruction.targets.map((to) => this.#block(to)) }));
      case "resume":
        return refuse("Cannot compile resume with an MSVC personality", instruction.position);
      default:
        return out.add(this.#renamed(instruction));
    }
  }

  #checkInFunclet(instruction: Instruction): void {
    const { opcode, operands, position } = instruction;
    const name = intrinsicOf(instruction);
    if (OF_THE_FRAME.test(name)) refuse(`Cannot compile "@${name}" in a funclet`, position);
    if (opcode === "indirectbr" || opcode === "callbr") refuse(`Cannot compile ${opcode} in a funclet`, position);
    // Each routine would count from the same number.
    if (operands[0]?.kind === "asm" && operands[0].template.includes("${:uid}")) {
      refuse('Cannot compile inline assembly with "${:uid}" in a funclet', position);
    }
    if (opcode === "alloca" && !this.#restoresStack()) {
      refuse("Cannot compile this alloca: its memory would not outlive the funclet that it is in", position);
    }
  }

  /** Front ends bracket a variable-length array, or an inlined function's allocas, in this way. */
  #restoresStack(): boolean {
    return [...this.routine.blocks.values()].some((block) =>
      this.whole.body.blocks[block].instructions.some((each) => intrinsicOf(each).startsWith("llvm.stacksave"))
    );
  }

  /** A `catchret` leads to no phi, so every edge that is left was a plain one. */
  #writePhi(phi: Phi): void {
    const { operands, blocks } = this.#out.phi(this.#value(phi.result!) as Local);
    phi.blocks.forEach((from, i) => {
      if (!this.#blocks.has(from)) return;
      operands.push(this.#value(phi.operands[i]));
      blocks.push(this.#block(from));
    });
  }

  #writeCall(call: Call): void {
    const out = this.#out;
    const name = intrinsicOf(call);
    if (name === "llvm.eh.exceptioncode") return void out.load(this.#value(call.result!) as Local, this.#code);
    const isMarker = name.startsWith("llvm.lifetime.");
    if (isMarker && (this.routine.pad || this.whole.locals.unmarked.has(call.operands.at(-1)!))) return;
    out.add(this.#renamed(call));
  }

  /** An exception that leaves the funclet is the business of a frame further out. */
  #writeInvoke(invoke: Call): void {
    const out = this.#out;
    const onward = this.#block(invoke.targets[0]);
    const scope = this.whole.routines.scopes.get(invoke.targets[1]);
    if (scope?.owner !== this.routine) {
      out.add(this.#renamed(invoke, { opcode: "call", targets: [] }));
      return out.end("br", [], [onward]);
    }
    if (!this.#landings.has(scope)) this.#landings.set(scope, out.newBlock());
    out.add(this.#renamed(invoke, { targets: [onward, this.#landings.get(scope)!] }));
  }

  #leave({ opcode, operands: [token], targets }: Terminator, block: number): void {
    const { routine, whole: { owner, routines } } = this;
    const out = this.#out;
    const isExcept = opcode === "catchret" && routines.personality === "seh" && this.#blocks.has(targets[0]);
    if (isExcept) return out.end("br", [], [this.#block(targets[0])]);
    if (token !== routine.pad?.result) return out.end("unreachable", [], []);
    const results: Value[] = opcode === "catchret"
      ? [addressOfLabel(resumeLabel(owner, this.#selectors.get(block)!))]
      : [];
    out.add(out.make<Terminator>("ret", undefined, results, {}));
  }

  /** Gives the symbol that stands for the scope. */
  #writeLanding(scope: Scope, block: number): Global {
    const out = this.#out;
    const symbol = addressOfLabel(privateSymbol("scope"));
    const received = out.local(structType([I32, I32]));
    out.position = scope.pad.position;
    out.moveTo(block);
    out.add(out.make<LandingPad>("landingpad", received, [symbol], { cleanup: false, clauses: ["catch"] }));
    const catcher = this.#catchers.get(scope);
    if (catcher) {
      out.store(out.compute("extractvalue", I32, [received], { indices: [0] }), this.#code);
      out.store(out.compute("extractvalue", I32, [received], { indices: [1] }), this.#selector);
      out.end("br", [], [this.#dispatches.get(catcher)!]);
    } else out.end("unreachable", [], []);
    return symbol.global;
  }

  #writeDispatch(scope: Scope, block: number): void {
    const out = this.#out;
    const outer = outerOf(scope);
    const catcher = outer && this.#catchers.get(outer);
    const cases = scope.continuations.slice(catcher ? 0 : 1);
    const otherwise = catcher ? this.#dispatches.get(catcher)! : this.#block(scope.continuations[0].block);
    out.position = scope.pad.position;
    out.moveTo(block);
    const operands = [out.load(out.local(I32), this.#selector), ...cases.map(({ selector }) => scalar(I32, selector))];
    const targets = [otherwise, ...cases.map(({ block }) => this.#block(block))];
    out.add(out.make<Terminator>("switch", undefined, operands, { targets }));
  }
}
