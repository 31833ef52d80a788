/**
 * Decides which of a function's calls to inline. Its callees have been simplified already, so their size is known.
 *
 * A call is inlined if what would be left of the callee, less the call, is below a threshold. That is higher for a hint,
 * and lower where the call is rare or the caller asks for size. The only call of an internal function
 * costs nothing, as the function then goes. A call that stays is marked with what is known of its callee.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import { type Call, type Instruction, padOf, terminatorOf } from "../../../core/ir/instruction.ts";
import { LIKELY_CALLEE } from "../../../core/ir/metadata.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import type { Value } from "../../../core/ir/value.ts";
import { asksForSize, type Lowering, optimizes } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import { addressOf } from "../../lower/build/body_writer.ts";
import { hasAttribute } from "../../lower/build/calls.ts";
import { isJumpPromised } from "../../lower/build/tail_calls.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { isConstant, isSameValue } from "../simplify/constants.ts";
import { effectsOf } from "./attributes.ts";
import { type Facts, isMarked, marked, NO_FACTS } from "./facts.ts";
import { inferFacts } from "./infer.ts";
import { catchesFaults, fitsInto, type Traits } from "./legality.ts";
import { libraryFacts } from "./library.ts";
import { agreesWith, changed, namedCallee } from "./linkage.ts";
import { estimate, type Known, sizeOfBody, sizeOfCall } from "./size.ts";
import { Splicer } from "./splice.ts";
import type { Targets } from "./targets.ts";

/** A function that has been simplified. */
export interface Callee {
  readonly traits: Traits;
  /** With any personality that it has taken over. */
  readonly owner: GlobalFunction;
  readonly parsed: Parsed;
  readonly size: number;
  /** Its body tells all that a call of it does. */
  readonly isTransparent: boolean;
  readonly callsItself: boolean;
  /** It is internal, and one call is all that mentions it. */
  readonly hasOneCall: boolean;
  /** How deeply the large functions that it has inlined are nested. */
  readonly depth: number;
}

/** What a function may know of the others. */
export interface Surroundings {
  readonly calleeOf: (global: GlobalFunction) => Callee | undefined;
  readonly targets?: Targets;
  /** It lies on a cycle of calls, so its frame may be on the stack many times. */
  readonly isRecursive: boolean;
}

export const ALONE: Surroundings = { calleeOf: () => undefined, isRecursive: false };

/** In instructions. */
const THRESHOLDS = { ordinary: 45, hinted: 65, rare: 9, optsize: 10, minsize: 1 };
/** A callee without branches joins its caller's block, where much more can be combined. */
const STRAIGHT_FACTOR = 1.5;
/** A callee beyond any threshold. */
const LARGE = 130;
/** A larger callee is not even looked at, however much of it may be dead. */
const MOST_ESTIMATED = 1500;
/** Limits on inlining a function for having one call. Each level simplifies all those within it again. */
export const ONE_CALL = { mostSize: 3000, mostDepth: 6 };
/** The same limit for `alwaysinline`, which no real program meets. */
const MOST_FORCED_DEPTH = 32;
/** A caller grows by no more than so many instructions and so many times its own size. */
const GROWTH = { ordinary: 10_000, forced: 100_000, factor: 10 };
/** How many bytes of locals a caller takes over. */
const FRAME_BYTES = { ordinary: 65_536, recursive: 1024 };

/** By block: whether it runs only on the way to a crash, after an exception, or against long odds. */
function findRareBlocks({ body: { blocks }, flow }: Parsed): Uint8Array {
  const isUsual = new Uint8Array(blocks.length);
  isUsual[0] = 1;
  for (const block of flow.order) {
    const exit = terminatorOf(blocks[block]);
    if (exit.opcode === "unreachable") isUsual[block] = 0;
    if (!isUsual[block]) continue;
    const weights = exit.opcode === "br" ? exit.weights : undefined;
    exit.targets.forEach((target, i) => {
      const isRare = exit.opcode === "invoke" ? i === 1 : weights?.length === 2 && weights[i] * 50 < weights[1 - i];
      if (!isRare) isUsual[target] = 1;
    });
  }
  return isUsual.map((each) => 1 - each);
}

const inferred = new WeakMap<Callee, Facts>();

/** Most callees are inlined everywhere, and so are never asked about. */
function factsOf(callee: Callee | undefined): Facts {
  if (!callee?.isTransparent) return NO_FACTS;
  if (!inferred.has(callee)) inferred.set(callee, inferFacts(callee.parsed, callee.owner) ?? NO_FACTS);
  return inferred.get(callee)!;
}

/** What takes a call's place. */
type Choice =
  | { readonly kind: "call"; readonly call: Call }
  | { readonly kind: "body"; readonly callee: Callee }
  | { readonly kind: "guess"; readonly direct: Call; readonly choice: Choice; readonly otherwise: Call };

function rewrite(parsed: Parsed, choices: ReadonlyMap<Instruction, Choice>, context: Context): Parsed {
  const editor = new Editor(parsed, context);
  const splicer = new Splicer(editor);

  function put(call: Call, choice: Choice): void {
    if (choice.kind === "call") splicer.replace(call, choice.call);
    else if (choice.kind === "guess") {
      splicer.guard(choice.otherwise, choice.direct, (copy) => put(copy, choice.choice));
    } else {
      const { parsed: { body }, owner, traits } = choice.callee;
      splicer.inline(call, body, owner.signature.parameters, traits.growsStack);
    }
  }

  parsed.body.blocks.forEach(({ instructions }, block) => {
    splicer.open(block);
    for (const instruction of instructions) {
      const choice = choices.get(instruction);
      if (choice === undefined) splicer.add(instruction);
      else put(instruction as Call, choice);
    }
    splicer.close();
  });
  splicer.finish();
  return editor.finish();
}

/** All that a call's fate takes from another function: its body, facts about it, or nothing. */
export type Decision = Callee | Facts | undefined;

export interface Plan {
  readonly inlines: boolean;
  readonly apply: (context: Context) => Parsed;
}

/** Inlines into one function. It keeps its budget from one round to the next. */
export class Inliner {
  readonly decisions: Decision[] = [];
  depth = 0;
  #growth = 0;
  #frameBytes = 0;
  #ownSize: number | undefined;
  #parsed!: Parsed;
  #rareBlocks: Uint8Array | undefined;
  #slots: Set<Value> | undefined;

  /** A function without a personality takes over that of a callee with landing pads, so `lowering` may change. */
  constructor(public lowering: Lowering, private readonly surroundings: Surroundings) {}

  /** Looks at the calls that no earlier round has marked. */
  plan(parsed: Parsed): Plan {
    this.#parsed = parsed;
    this.#rareBlocks = this.#slots = undefined;
    const choices = new Map<Instruction, Choice>();
    let inlines = false;
    parsed.body.blocks.forEach(({ instructions }, block) => {
      for (const call of instructions) {
        const choice = (call.opcode === "call" || call.opcode === "invoke") && this.#choose(call, block);
        if (!choice) continue;
        choices.set(call, choice);
        inlines ||= choice.kind !== "call";
      }
    });
    return { inlines, apply: (context) => choices.size > 0 ? rewrite(parsed, choices, context) : parsed };
  }

  #choose(call: Call, block: number): Choice | undefined {
    const { module, function: caller } = this.lowering;
    const named = namedCallee(call, module);
    if (named?.isIntrinsic || isMarked(call)) return undefined;
    if (named === undefined) return this.#guess(call, block) ?? this.#keep(call, undefined);
    if (!agreesWith(call, named)) return this.#keep(call, undefined);
    const callee = this.surroundings.calleeOf(named);
    if (callee && this.#takes(call, block, callee)) {
      this.decisions.push(callee);
      return { kind: "body", callee };
    }
    const facts = named.isDeclaration ? libraryFacts(call, named, caller) : factsOf(callee);
    this.decisions.push(facts);
    return this.#keep(call, facts);
  }

  /** An `invoke` that cannot unwind becomes a plain call. */
  #keep(old: Call, facts: Facts | undefined): Choice | undefined {
    const call = facts ? marked(old, facts) : old;
    if (call.opcode === "call" || effectsOf(call).mayUnwind || catchesFaults(this.lowering.function)) {
      return call === old ? undefined : { kind: "call", call };
    }
    const plain = redraft(call, call.operands);
    plain.opcode = "call";
    return { kind: "call", call: plain };
  }

  /** Without a profile, a guess is worth its test only if the callee is then inlined. */
  #guess(call: Call, block: number): Choice | undefined {
    const { lowering, surroundings } = this;
    const target = surroundings.targets?.likelyFor(call, this.#parsed.body);
    const callee = target && surroundings.calleeOf(target);
    const isOrdinary = !isJumpPromised(call, lowering) && !call.signature.isUnmergeable && !call.signature.returnsTwice;
    let choice: Choice | undefined;
    let direct = call;
    if (callee && isOrdinary && optimizes(lowering) && this.#thresholdFor(call, block, callee) >= THRESHOLDS.ordinary) {
      direct = redraft(call, [addressOf(target), ...call.operands.slice(1)]);
      if (this.#takes(direct, block, callee)) choice = { kind: "body", callee };
      else if (call.signature.attributes.has(LIKELY_CALLEE)) choice = this.#keep(direct, factsOf(callee));
    }
    this.decisions.push(choice && callee, choice?.kind === "call" ? factsOf(callee) : undefined);
    return choice && { kind: "guess", direct, choice, otherwise: marked(call, NO_FACTS) };
  }

  #takes(call: Call, block: number, callee: Callee): boolean {
    const isForced = hasAttribute(call, "alwaysinline") || callee.owner.signature.attributes.has("alwaysinline");
    if (!this.#isAllowed(call, callee, isForced)) return false;
    this.#ownSize ??= sizeOfBody(this.#parsed.body);
    const room = GROWTH[isForced ? "forced" : "ordinary"] + GROWTH.factor * this.#ownSize - this.#growth;
    const size = isForced ? callee.size : this.#sizeIfWorthwhile(call, block, callee);
    if (size === undefined || size > Math.max(room, sizeOfCall(call))) return false;
    this.#growth += size;
    this.#frameBytes += callee.traits.frameBytes;
    const caller = this.lowering.function;
    if (callee.traits.padType && caller.personality === undefined) {
      this.lowering = { ...this.lowering, function: changed(caller, { personality: callee.owner.personality }) };
    }
    this.depth = Math.max(this.depth, callee.depth + Number(size > LARGE));
    return true;
  }

  #isAllowed(call: Call, callee: Callee, isForced: boolean): boolean {
    const { lowering } = this;
    const caller = lowering.function;
    if (!callee.traits.isInlinable || callee.callsItself || call.signature.attributes.has("noinline")) return false;
    if (!isForced && !optimizes(lowering) || isJumpPromised(call, lowering)) return false;
    if (callee.depth >= MOST_FORCED_DEPTH && callee.size > LARGE) return false;
    if (call.opcode === "invoke" && catchesFaults(caller)) return false;
    if (callee.traits.growsStack && (!isForced || call.funclet)) return false;
    if (callee.traits.padType && !this.#takesLandingPads(call, callee)) return false;
    // An endless loop of the callee's would become one that the caller promises not to have.
    const losesLoop = caller.signature.attributes.has("mustprogress") &&
      !callee.owner.signature.attributes.has("mustprogress") && callee.traits.hasLoops;
    return !losesLoop && fitsInto(lowering, callee.owner, callee.traits, isForced);
  }

  #takesLandingPads(call: Call, { owner, traits }: Callee): boolean {
    const { personality } = this.lowering.function;
    if (personality === undefined) return true;
    if (!isSameValue(personality, owner.personality!) || call.funclet) return false;
    if (call.opcode !== "invoke") return true;
    // A funclet's pad gives a token.
    return padOf(this.#parsed.body.blocks[call.targets[1]])!.type === traits.padType;
  }

  #sizeIfWorthwhile(call: Call, block: number, callee: Callee): number | undefined {
    const mostBytes = FRAME_BYTES[this.surroundings.isRecursive ? "recursive" : "ordinary"];
    if (callee.traits.frameBytes > 0 && this.#frameBytes + callee.traits.frameBytes > mostBytes) return undefined;
    const saved = sizeOfCall(call);
    const { size } = callee;
    if (size <= saved) return size;
    if (callee.hasOneCall && size <= ONE_CALL.mostSize && callee.depth < ONE_CALL.mostDepth) return size;
    const threshold = this.#thresholdFor(call, block, callee);
    if (size - saved <= threshold) return size;
    if (size > MOST_ESTIMATED) return undefined;
    const generous = threshold < THRESHOLDS.ordinary ? threshold : STRAIGHT_FACTOR * threshold;
    const passed = call.operands.slice(1).map((argument) => this.#knownOf(argument));
    if (size - saved > generous && passed.every((known) => known === undefined)) return undefined;
    const left = estimate(callee.parsed, passed, generous + saved, { lowering: this.lowering, effectsOf, latest: {} });
    return left.size - saved <= (left.isStraight ? generous : threshold) ? Math.max(0, left.size) : undefined;
  }

  #thresholdFor(call: Call, block: number, { owner }: Callee): number {
    const caller = this.lowering.function;
    if (caller.signature.attributes.has("minsize")) return THRESHOLDS.minsize;
    this.#rareBlocks ??= findRareBlocks(this.#parsed);
    if (this.#rareBlocks[block] || hasAttribute(call, "cold")) return THRESHOLDS.rare;
    if (asksForSize(caller)) return THRESHOLDS.optsize;
    return owner.signature.attributes.has("inlinehint") ? THRESHOLDS.hinted : THRESHOLDS.ordinary;
  }

  #knownOf(argument: Value): Known {
    if (argument.kind !== "local") return isConstant(argument) ? argument : undefined;
    if (argument.type.kind !== "pointer") return undefined;
    this.#slots ??= findSlots(this.#parsed);
    return this.#slots.has(argument) ? "slot" : undefined;
  }
}

/** The pointers that lie at a fixed place in a local. */
function findSlots({ body, flow }: Parsed): Set<Value> {
  const slots = new Set<Value>();
  for (const block of flow.order) {
    for (const { opcode, operands, result } of body.blocks[block].instructions) {
      const isWithin = opcode === "getelementptr" && slots.has(operands[0]) && operands.slice(1).every(isConstant);
      if (opcode === "alloca" || isWithin) slots.add(result!);
    }
  }
  return slots;
}
