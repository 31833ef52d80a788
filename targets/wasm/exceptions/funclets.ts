/**
 * Rewrites funclets into invokes and landing pads, by the exception scheme of WebAssembly's tool conventions.
 *
 * The engine unwinds, and stops at every pad with the right tag. So a `catchpad` itself asks the personality routine
 * which of its types matches, through `__wasm_lpad_context`, and the program rethrows if none does.
 *
 *     catchswitch   catches its handler's tag. If it unwinds to a block, it catches all others too, and throws them there
 *     cleanuppad    catches all
 *     catchret      is a jump
 *     cleanupret    throws again what its pad caught
 *
 * Requires: the body has been verified.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import {
  type Body,
  type Call,
  type CatchSwitch,
  type Instruction,
  type LandingPad,
  padOf,
} from "../../../core/ir/instruction.ts";
import type { Global, GlobalVariable } from "../../../core/ir/module.ts";
import { integerType, pointerType, structType } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { addressOf, BodyWriter, declare, scalar } from "../../../passes/lower/build/body_writer.ts";
import { calleeOf } from "../../../passes/lower/build/calls.ts";
import { checkCallee, checkDeclaration } from "../../../passes/lower/build/intrinsics/intrinsic.ts";
import type { OwnTable } from "../output/routine.ts";
import { checkTag, NONE, OPERATIONS } from "./operations.ts";
import { exceptionTable } from "./table.ts";

const PERSONALITY = "__gxx_wasm_personality_v0";
const CALL_PERSONALITY = declare("declare i32 @_Unwind_CallPersonality(ptr)");
const CONTEXT = declare<GlobalVariable>("@__wasm_lpad_context = external thread_local global [3 x i32], align 4");
const TABLE = declare<GlobalVariable>("@table = external global i8, align 4");

/** The fields of the context. */
enum Context {
  pad = 0,
  table = 4,
  selector = 8,
}

const I32 = integerType(32);
const number = (value: number): Value => scalar(I32, value);

/** The intrinsics that this pass replaces, with their signatures. */
const INTRINSICS: ReadonlyMap<string, string> = new Map([
  ["llvm.wasm.get.exception", "p0 token"],
  ["llvm.wasm.get.ehselector", "i32 token"],
  ["llvm.wasm.catch", "p0 i32"],
  ["llvm.wasm.throw", "void i32 p0"],
  ["llvm.wasm.rethrow", "void"],
  ["llvm.eh.typeid.for", "i32 p0"],
  ["llvm.eh.typeid.for.p0", "i32 p0"],
]);

/** What the function does with one `catchpad` or `cleanuppad`. */
interface Pad {
  readonly instruction: Instruction;
  /** The tag whose pointer it reads, if any. */
  tag: number;
  isRethrown: boolean;
  /** What its intrinsics give. */
  readonly payload: Local;
  selector: Local | undefined;
}

export function lowerFunclets(body: Body, lowering: Lowering): Body {
  return new Rewriter(body, lowering).run();
}

function intrinsicName(instruction: Instruction): string | undefined {
  if (instruction.opcode !== "call" && instruction.opcode !== "invoke") return undefined;
  const callee = calleeOf(instruction);
  const signature = callee?.isIntrinsic ? INTRINSICS.get(callee.name) : undefined;
  if (signature === undefined) return undefined;
  checkDeclaration(callee!, signature, instruction.position);
  checkCallee(instruction, callee!);
  return callee!.name;
}

class Rewriter {
  readonly #out: BodyWriter;
  /** These three are by token, and the first two have the `catchswitch`es too. */
  readonly #definitions = new Map<Value, Instruction>();
  readonly #depths = new Map<Value, number>();
  readonly #pads = new Map<Value, Pad>();
  /** Each type with its number, and the numbers of each pad that has an entry in the table. */
  readonly #types = new Map<Global | undefined, number>();
  readonly #caught: number[][] = [];
  readonly #table: GlobalVariable = { ...TABLE, name: "\0table", linkage: "private", dsoLocal: true };
  /** By the block that a `catchswitch` unwinds to: the blocks that now throw there in place of such blocks. */
  readonly #throwers = new Map<number, Map<number, number>>();

  constructor(private readonly body: Body, private readonly lowering: Lowering) {
    this.#out = new BodyWriter(body, lowering.layout);
  }

  run(): Body {
    const out = this.#out;
    this.#walk((instruction) => this.#declare(instruction));
    this.#walk((instruction) => this.#survey(instruction));
    this.#walk((instruction) => this.#rewrite(instruction));
    for (const [target, throwers] of this.#throwers) out.reroute(target, throwers);
    const own: Pick<OwnTable, "table"> = { table: exceptionTable(this.#caught, [...this.#types.keys()]) };
    Object.assign(this.#table, own);
    return out.finish();
  }

  #walk(visit: (instruction: Instruction) => void): void {
    this.body.blocks.forEach(({ instructions }, block) => {
      this.#out.moveTo(block);
      for (const instruction of instructions) {
        this.#out.position = instruction.position;
        visit(instruction);
      }
    });
  }

  #declare(instruction: Instruction): void {
    const { opcode, result, position } = instruction;
    if (opcode === "landingpad" || opcode === "resume") {
      refuse(
        `Cannot compile ${opcode} with WebAssembly's exceptions, which need funclets: use -fwasm-exceptions`,
        position,
      );
    }
    if (opcode !== "catchswitch" && opcode !== "catchpad" && opcode !== "cleanuppad") return;
    this.#definitions.set(result!, instruction);
    if (opcode === "catchswitch") return;
    const payload = this.#out.local(pointerType());
    this.#pads.set(result!, { instruction, tag: NONE, isRethrown: false, payload, selector: undefined });
  }

  #survey(instruction: Instruction): void {
    if (instruction.opcode === "cleanupret") this.#pads.get(instruction.operands[0])!.isRethrown = true;
    const call = instruction as Call;
    switch (intrinsicName(instruction)) {
      case "llvm.wasm.get.ehselector":
        this.#padOf(call).selector ??= this.#out.local(I32);
        return this.#readsTag(call, 0n);
      case "llvm.wasm.get.exception":
        return this.#readsTag(call, 0n);
      case "llvm.wasm.catch":
        return this.#readsTag(call, call.operands[1].kind === "scalar" ? call.operands[1].value : undefined);
      case "llvm.wasm.rethrow":
        this.#padOf(call).isRethrown = true;
    }
  }

  #readsTag(call: Call, written: bigint | undefined): void {
    const pad = this.#padOf(call);
    const tag = checkTag(written, call.position);
    if (pad.tag !== NONE && pad.tag !== tag) refuse("Cannot catch two tags in one pad", call.position);
    pad.tag = tag;
  }

  /** The pad that an intrinsic's argument names, or else its bundle, or else the one that starts its block. */
  #padOf(call: Call): Pad {
    const token = call.operands[1]?.type.kind === "token"
      ? call.operands[1]
      : call.funclet ?? padOf(this.body.blocks[this.#out.block])?.result;
    return token && this.#pads.get(token) ||
      refuse(`Cannot compile "@${calleeOf(call)!.name}" here: it must name the pad that it is in`, call.position);
  }

  /** How many pads lie around this one. */
  #depthOf(token: Value): number {
    const path: Value[] = [];
    for (; token.kind === "local" && !this.#depths.has(token); token = this.#definitions.get(token)!.operands[0]) {
      path.push(token);
    }
    let depth = this.#depths.get(token) ?? -1;
    for (const each of path.reverse()) this.#depths.set(each, this.#pads.has(each) ? ++depth : depth);
    return depth;
  }

  #rewrite(instruction: Instruction): void {
    const out = this.#out;
    switch (instruction.opcode) {
      case "catchswitch":
        return this.#dispatch(instruction as CatchSwitch);
      case "catchpad":
        return this.#select(this.#pads.get(instruction.result!)!);
      case "cleanuppad": {
        const pad = this.#pads.get(instruction.result!)!;
        if (pad.tag !== NONE) {
          refuse("Cannot read the exception in a cleanuppad, which catches all", instruction.position);
        }
        return this.#land(pad, false);
      }
      case "catchret":
        return out.end("br", [], instruction.targets);
      case "cleanupret":
        return this.#leave(instruction.operands[0], instruction.targets);
      default: {
        const name = intrinsicName(instruction);
        return name === undefined ? out.add(instruction) : this.#replace(instruction as Call, name);
      }
    }
  }

  /** If it `passesOthersOn`, it must catch and hold them first. */
  #land({ instruction, tag, isRethrown, payload }: Pad, passesOthersOn: boolean): void {
    const out = this.#out;
    const held = isRethrown || passesOthersOn ? this.#depthOf(instruction.result!) : NONE;
    out.add(out.make<LandingPad>("landingpad", out.local(structType([])), [], { cleanup: true, clauses: [] }));
    out.call(OPERATIONS.catch, [tag, Number(tag === NONE || passesOthersOn), held].map(number));
    if (tag !== NONE) out.call(OPERATIONS.payload, [], payload);
  }

  #dispatch({ blocks: handlers, targets, position }: CatchSwitch): void {
    const out = this.#out;
    const { personality } = this.lowering.function;
    if (personality?.kind !== "global" || personality.global.name !== PERSONALITY) {
      refuse(`Cannot compile a catchswitch for wasm32 unless the personality is "@${PERSONALITY}"`, position);
    }
    if (handlers.length > 1) refuse("Cannot compile a catchswitch with several handlers for wasm32", position);
    const [handler, outer] = targets;
    const token = padOf(this.body.blocks[handler])!.result!;
    const pad = this.#pads.get(token)!;
    this.#land(pad, outer !== undefined);
    if (outer === undefined) return out.end("br", [], [handler]);

    // A pad that names no tag catches all, and then only keeps the edge for the sake of phis.
    const isTagged = pad.tag === NONE ? undefined : out.local(I32);
    if (isTagged) out.call(OPERATIONS.isTagged, [], isTagged);
    const isOurs = out.compute("icmp", integerType(1), [isTagged ?? number(1), number(0)], { indices: [Condition.ne] });
    const thrower = out.newBlock();
    out.end("br", [isOurs], [handler, thrower]);
    if (!this.#throwers.has(outer)) this.#throwers.set(outer, new Map());
    this.#throwers.get(outer)!.set(out.block, thrower);
    out.moveTo(thrower);
    this.#leave(token, [outer]);
  }

  /** Throws what the pad holds, to the one block of `unwind` or else to the caller. */
  #leave(token: Value, unwind: readonly number[]): void {
    const out = this.#out;
    const never = unwind.map(() => out.newBlock());
    out.call(OPERATIONS.rethrow, [number(this.#depthOf(token))], undefined, [...never, ...unwind]);
    if (never.length > 0) out.moveTo(never[0]);
    out.end("unreachable", [], []);
  }

  /** The personality also adjusts the caught pointer, so only `catch (...)` can do without it. */
  #select({ instruction: { operands, position }, tag, payload, selector }: Pad): void {
    const out = this.#out;
    const types = operands.slice(1);
    if (tag !== 0 || types.length === 0 || types.length === 1 && types[0].kind === "zero") {
      return selector && this.#copy(selector, number(0));
    }
    const field = (offset: Context): ReturnType<BodyWriter["offset"]> =>
      out.offset({ address: context, align: 4 }, offset);
    const context = out.compute("bitcast", pointerType(), [addressOf(CONTEXT)]);
    const index = this.#caught.push(types.map((type) => this.#typeNumber(type, position))) - 1;
    out.store(number(index), field(Context.pad));
    out.store(addressOf(this.#table), field(Context.table));
    out.call(CALL_PERSONALITY, [payload], out.local(I32));
    if (selector) out.load(selector, field(Context.selector));
  }

  #typeNumber(info: Value, position: Position): number {
    if (info.type.kind !== "pointer" || info.kind !== "global" && info.kind !== "zero") {
      refuse("Cannot compile this type information: expected a global or null", position);
    }
    const type = info.kind === "global" ? info.global : undefined;
    if (!this.#types.has(type)) this.#types.set(type, this.#types.size + 1);
    return this.#types.get(type)!;
  }

  #copy(result: Local, value: Value): void {
    this.#out.add(this.#out.make("bitcast", result, [value], {}));
  }

  #replace(call: Call, name: string): void {
    const out = this.#out;
    const { opcode, operands, result, targets, position } = call;
    if (name === "llvm.wasm.throw") return out.call(OPERATIONS.throw, operands.slice(1), undefined, targets);
    if (name === "llvm.wasm.rethrow") {
      const held = this.#depthOf(this.#padOf(call).instruction.result!);
      return out.call(OPERATIONS.rethrow, [number(held)], undefined, targets);
    }
    if (opcode === "invoke") refuse(`Cannot invoke "@${name}", which never throws`, position);
    if (name.startsWith("llvm.eh.")) return this.#copy(result!, number(this.#typeNumber(operands[1], position)));
    const { payload, selector } = this.#padOf(call);
    this.#copy(result!, name === "llvm.wasm.get.ehselector" ? selector! : payload);
  }
}
