/**
 * A target is a record: what is legal, how calls work, its patterns, and what follows scheduling.
 *
 * @module
 */

import type { DagBuilder } from "../dag/builder.ts";
import type { CallLike, Dag, Edge, Node } from "../dag/dag.ts";
import type { Op } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";
import type { Body, Call } from "../ir/instruction.ts";
import type { DataLayout } from "../ir/layout.ts";
import type { Global, GlobalFunction, Module, ParameterAttributes, Signature } from "../ir/module.ts";
import type { Type } from "../ir/type.ts";
import type { Code } from "../machine/code.ts";
import type { Form } from "../machine/form.ts";
import type { Machine, RegisterFile } from "../machine/machine.ts";
import type { Register } from "../machine/register.ts";
import type { ObjectFormat } from "../object/format.ts";
import type { LinkSymbol } from "../object/symbol.ts";
import type { Writer } from "../object/writer.ts";
import type { PatternSet } from "../pattern/pattern.ts";
import type { Rule } from "../pattern/rule.ts";
import type { E } from "../support/deps.ts";
import type { Refusal } from "../support/refusal.ts";
import type { AddressSpaces, SeparateSpace } from "./address_space.ts";
import type { CAbi } from "./c_abi.ts";
import type { AddressModels } from "./code_model.ts";
import type { Extensions, ProcessorNames } from "./features.ts";
import type { CallTracking, Hardening } from "./hardening.ts";
import type { AssemblyRules } from "./inline_assembly.ts";
import type { IntrinsicRow } from "./intrinsic_row.ts";
import type { Legality } from "./legality.ts";
import { type CompileOptions, type FileType, isImage } from "./options.ts";
import type { ProcessorState } from "./processor_state.ts";
import type { ScalableVectors } from "./scalable.ts";
import type { Tracer } from "./tracer.ts";
import type { VectorCosts } from "./vector_costs.ts";

/** What a phase knows besides its snapshot. */
export interface Lowering {
  /** The function's own subtarget. */
  readonly target: Target;
  readonly options: CompileOptions;
  readonly module: Module;
  readonly layout: DataLayout;
  readonly pointer: ValueType;
  readonly function: GlobalFunction;
  /** Set if someone keeps the snapshots. */
  readonly tracer?: Tracer;
  /** Counts on from the functions before, if the options limit or observe rewrites, or there is a tracer. */
  readonly meter: RewriteMeter;
}

/** How many of the combiner's rewrites have been made in one compile of a module. */
export interface RewriteMeter {
  count: number;
}

/** Whether the function is worth passes that only improve its code. */
export function optimizes({ options, function: owner }: Lowering): boolean {
  return options.optLevel !== 0 && !owner.signature.attributes.has("optnone");
}

/** Whether the function has no prologue, no epilogue and no frame. */
export function isNaked({ function: owner }: Lowering): boolean {
  return owner.signature.attributes.has("naked");
}

/** Whether the function asks for short code, at some cost in speed: `optsize` or `minsize`. */
export function asksForSize({ signature: { attributes } }: GlobalFunction): boolean {
  return attributes.has("optsize") || attributes.has("minsize");
}

/** Whether the function is optimized for size. */
export function favorsSize(lowering: Lowering): boolean {
  return asksForSize(lowering.function) && optimizes(lowering);
}

/** Whether the function is optimized for size at any cost in speed. */
export function minimizesSize(lowering: Lowering): boolean {
  return lowering.function.signature.attributes.has("minsize") && optimizes(lowering);
}

/** Whether the function lets a subnormal `float` become the zero of its sign. */
export function mayFlushSingles({ function: { signature: { attributes } } }: Lowering): boolean {
  return /^preserve-sign/.test(attributes.get("denormal-fp-math-f32") ?? attributes.get("denormal-fp-math") ?? "");
}

/** Whether the function is built with the marks that inferring address spaces reads and removes. */
export function infersSpaces(lowering: Lowering): boolean {
  return lowering.target.addressSpaces !== undefined && optimizes(lowering);
}

/** One argument or result in IR: a single value, or an aggregate's scalar members. */
export interface Passed<Member> {
  readonly members: readonly Member[];
  /** For an ABI that lays values out as in memory. Only a call to the runtime library has none. */
  readonly type: Type | undefined;
  readonly attributes: ParameterAttributes;
}

export interface CallSite {
  readonly callee: Node;
  readonly arguments: readonly Passed<Node>[];
  readonly result: Passed<ValueType>;
  /** Its name in IR. The names of attributes that amend it follow, each after a blank. */
  readonly convention: Signature["convention"];
  /** For a variadic callee, how many arguments it names. */
  readonly namedCount: number | undefined;
  /** The function returns just what this call does, so the call may end the block. */
  readonly tail: boolean;
  /** It is marked `musttail`, so it has the function's own prototype. */
  readonly mustJump?: boolean;
  /** Set if branches are tracked, and this call is unusual for that. */
  readonly tracking?: CallTracking;
  /** Where it goes if it throws. The call then ends the block, and its results are in a new one. */
  readonly unwind: Edge | undefined;
}

export interface FunctionEntry {
  /** The members of each parameter. */
  readonly parameters: readonly (readonly Node[])[];
  /** Ends the current block by returning these members. */
  readonly lowerReturn: (members: readonly Node[]) => void;
  readonly lowerVaStart: (list: Node) => void;
  /** The size of a `va_list` in this function, if it is not the ABI's. */
  readonly vaListBytes?: number;
  /** Stands in for `lowerCall` in tail position, where what the function has received decides if the call can jump. */
  readonly lowerTailCall?: (site: CallSite) => readonly Node[] | undefined;
  /** Set if the function's branches are tracked. */
  readonly trackingOf?: (call: Call) => CallTracking | undefined;
}

/** Does a helper's work, and gives its results. */
export type Helper = (
  b: DagBuilder,
  operands: readonly Node[],
  results: readonly ValueType[],
  lowering: Lowering,
) => readonly Node[];

/** Code that puts a static chain in the `nest` register and jumps to a function. Both addresses lie within it. */
export interface Trampoline {
  /** Each piece of the code, with its offset. */
  readonly pieces: readonly (readonly [offset: number, type: ValueType, bits: number])[];
  /** The offset of the function's address. */
  readonly calleeAt: number;
  /** The offset of the static chain. */
  readonly chainAt: number;
  /** Makes the processor see the new code, which lies before both addresses, where it does not by itself. */
  readonly flush?: (b: DagBuilder, start: Node, end: Node, lowering: Lowering) => void;
}

/**
 * How values cross calls. These functions may be given illegal types only before types are
 * legalized, and make no illegal ones from legal ones.
 */
export interface Abi {
  /** `forwardsVarargs` says that the function is variadic, and has a `musttail` call to hand its `...` on to. */
  readonly lowerEntry: (
    b: DagBuilder,
    parameters: readonly Passed<ValueType>[],
    result: Passed<ValueType>,
    lowering: Lowering,
    forwardsVarargs?: boolean,
  ) => FunctionEntry;
  /** How the function's convention changes the machine's use of registers, if it does. */
  readonly registersOf?: (lowering: Lowering) => Partial<RegisterFile> | undefined;
  /** The result's members, or `undefined` if it became a tail call. */
  readonly lowerCall: (b: DagBuilder, site: CallSite, lowering: Lowering) => readonly Node[] | undefined;
  /** The data of a `tailCall` that does the work of a call to a helper and of the return of its results, if one can. */
  readonly jumpInsteadOf?: (call: Node, exit: Node, lowering: Lowering) => CallLike | undefined;
  /** The exception and its selector, both pointer-sized, as the unwinder hands them over. */
  readonly lowerLandingPad: (b: DagBuilder, lowering: Lowering) => readonly Node[];
  readonly lowerThreadLocal: (b: DagBuilder, symbol: LinkSymbol, lowering: Lowering) => Node;
  /** `__builtin_setjmp` and `__builtin_longjmp`, as calls whose one operand is the buffer. */
  readonly builtinJumps?: { readonly set: Form; readonly jump: Form };
  /** The code that `llvm.init.trampoline` writes. */
  readonly trampoline?: Trampoline;
  readonly lowerVaArg: (b: DagBuilder, list: Node, type: ValueType, lowering: Lowering) => Node;
  /** Reads an aggregate that is not passed just as its members would be, one by one. For any other it gives `undefined`. */
  readonly lowerAggregateVaArg?: (
    b: DagBuilder,
    list: Node,
    type: Type,
    members: readonly ValueType[],
    lowering: Lowering,
  ) => readonly Node[] | undefined;
  /** The runtime's helpers that have another name here, or another way to be called, by their names in libgcc. */
  readonly helpers?: Readonly<Record<string, string | Helper | undefined>>;
  /** The stack protector's secret, if the system keeps it elsewhere than in `__stack_chk_guard`. */
  readonly loadStackGuard?: (b: DagBuilder, lowering: Lowering) => Node;
  /** Ends the program, given what was found in place of the secret, if `__stack_chk_fail` is not the way. */
  readonly reportOverflow?: (b: DagBuilder, found: Node, lowering: Lowering) => void;
  /** Under `ssp`, a large array of any type gets a stack protector, and not only one of bytes. */
  readonly protectsEveryArray?: boolean;
  /** Gives the address alone, of a return address that may be signed. */
  readonly stripSignature?: (b: DagBuilder, address: Node) => Node;
  readonly vaListBytes: number;
  /**
   * How C's types are laid out and passed, given the `targetAbi` option. Only the builder asks, so it reaches for a part.
   * It gives `undefined` if C has rules here that we lack. Without the field, C is taken to pass structs as IR does.
   */
  readonly c?: (abiName: string | undefined) => CAbi | undefined;
  readonly stackAlign: number;
  /** What other compilers' code aligns the stack to, if that is less. A function that needs more realigns it. */
  readonly givenStackAlign?: number;
  /** On ELF: whether a function takes or keeps registers that lazy binding overwrites, so that its symbol must say so. */
  readonly isVariant?: (signature: Signature) => boolean;
  /** A callee may lie out of a call instruction's reach, so its address goes in a register. */
  readonly callsByAddress?: boolean;
  /** Registers that the platform keeps from the allocator. */
  readonly reserved?: readonly Register[];
  /**
   * Set if the program has reserved registers itself: those of them that carry C's arguments. With any, no call can be
   * made. A function whose convention needs any reserved register is refused too.
   */
  readonly reservedArguments?: readonly Register[];
  /** Every function that calls another sets up a frame pointer, and the rest leave it alone. */
  readonly chainsFrames?: boolean;
  /** Where a frame keeps these two, in bytes from its own address. Without it, callers' frames are out of reach. */
  readonly frameRecord?: { readonly callerFrame: number; readonly returnAddress: number };
  /** Stands in for that where callers' frames keep no such record: it gives either address, from `depth` callers up. */
  readonly lookUpStack?: (b: DagBuilder, op: Op.frameAddress | Op.returnAddress, depth: number) => Node;
}

/** An intrinsic that only one target has. Its operands are scalars or vectors. */
export interface TargetIntrinsic {
  /** In the notation of `passes/lower/build/intrinsics/intrinsic.ts`: `void i32`. */
  readonly signature: string;
  readonly build: (
    b: DagBuilder,
    operands: readonly Node[],
    result: ValueType,
    lowering: Lowering,
    call: Call,
  ) => Node | readonly Node[];
}

/** Why a function's pipeline ended early. */
export type Halt =
  | { readonly kind: "refused"; readonly refusal: Refusal }
  /** It reached the phase that `stopAfter` names, and `dump` is the text of that snapshot. */
  | { readonly kind: "stopped"; readonly dump: string };

/** What compiling a function gives, with about its bytes. It is plain data: workers send it and the cache keeps it. */
export type FunctionOutput = { readonly length: number };

/** What compiling a module gives: text, or the bytes of a file. */
export type Product = string | Uint8Array<ArrayBuffer>;

/** What goes before and after the functions. It depends on none of their code. */
export interface HeaderAndTrailer<Output = FunctionOutput> {
  readonly header: Output;
  readonly trailer: Output;
}

/** A module, and how to compile it. */
export interface Unit extends Pick<Lowering, "module" | "target" | "options" | "tracer" | "meter"> {
  /** For what a back end finds when it joins the module, and that does not stop the compile. */
  readonly warn?: (warnings: readonly Refusal[]) => void;
}

/** All that follows scheduling. `passes/native.ts` has those for machines with a fixed set of registers. */
export interface BackEnd<Output = FunctionOutput> {
  /** Reaches for the parts that `finishFunction` will need, which are loaded on demand. */
  requireParts?(lowering: Lowering): void;
  /** The phase `reuse`: machine CSE and the like, which leave the code in SSA form. The fast path skips it. */
  reuse(code: Code, lowering: Lowering): Code;
  /** The remaining phases, from code in SSA form over virtual registers. */
  finishFunction(code: Code, body: Body, lowering: Lowering): E.Either<Halt, Output>;
  /**
   * The phase `emit` by itself, for a function whose code the caller has finished. Only a native back end has it.
   * `write` gives back whatever `writeFunction` gave it for the debug information.
   */
  emit?(lowering: Lowering, write: (out: Writer) => readonly object[] | void): E.Either<Halt, Output>;
  headerAndTrailer(unit: Unit): HeaderAndTrailer<Output>;
  /** The whole module. Whatever depends on its functions' code is decided here. */
  join(functions: readonly Output[], headerAndTrailer: HeaderAndTrailer<Output>, unit: Unit): Product;
}

/** The phases from a body in IR up to scheduled code. */
export type Scheduler = (body: Body, lowering: Lowering) => E.Either<Halt, Code>;

/** Requires: the target can write that type of file. */
export function backEndOf({ target, options }: Unit): BackEnd {
  return target.backEnds[isImage(options.fileType) ? "obj" : options.fileType ?? "asm"]!;
}

/** All that the compiler knows of one machine. */
export interface Target {
  readonly name: string;
  /** The data layout for a module that has none. */
  readonly dataLayout: string;
  /** Matches the features, with their signs, that change the ABI or demand code that the target does not make. */
  readonly refusedFeatures?: RegExp;
  /** Those attributes and module flags that depend on the target, by `core/ir/requests.ts`, and that this one honours. */
  readonly honours?: readonly string[];
  /** Matches the processors that lack instructions which the target takes for granted. */
  readonly refusedProcessors?: RegExp;
  /** The processors and features that exist. Without this list, no `-mcpu` or `-mattr` gets a warning. */
  readonly names?: ProcessorNames;
  /** The names that `-target-abi` may take. The one that is chosen becomes the module flag "target-abi". */
  readonly abiNames?: readonly string[];
  /** Its code models besides the small one. A function can reach for those that are loaded on demand. */
  readonly addressModels?: () => AddressModels;
  /** Gives a copy of the global if the system says more of how it is bound than the IR does, and else the global itself. */
  readonly fitGlobal?: (global: Global) => Global;
  /** How subtargets are derived from this record. */
  readonly extensions?: Extensions;
  /** Reaches for the rare parts that all of the module's functions will need, so that workers load them too. */
  readonly requireParts?: (unit: Unit) => void;
  readonly legality: Legality;
  /** Without these, `-O3` vectorizes nothing. No other level asks for them, so they may be loaded on demand. */
  readonly vectorCosts?: () => VectorCosts;
  /**
   * The record for a function that has scalable vectors, if its processor has them too. That one has `scalable`, and their
   * legal types. This may reach for a part, and must give one record for each subtarget and set of features that matter.
   */
  readonly withScalables?: (lowering: Lowering) => Target | undefined;
  /** Its instructions for scalable vectors. */
  readonly scalable?: ScalableVectors;
  /** The spaces besides the generic one. Without them, any space is ordinary memory unless it is separate. */
  readonly addressSpaces?: AddressSpaces;
  /** How to reach the space of this number, if it is not ordinary memory. */
  readonly separateSpace?: (space: number) => SeparateSpace | undefined;
  readonly abi: Abi;
  /**
   * Combine rules of its own, which win ties with the shared ones, and are tested and proved with them. Subtargets
   * share the list: a late rule makes only what their `legality` allows.
   */
  readonly rules?: readonly Rule[];
  /** Rewrites a function that has a personality, so that no funclet instruction is left. Without it they are refused. */
  readonly lowerFunclets?: (body: Body, lowering: Lowering) => Body;
  /** Takes over a function whose funclets must be routines of their own. For any other it gives `undefined`. */
  readonly compileFunclets?: (
    body: Body,
    lowering: Lowering,
    schedule: Scheduler,
  ) => E.Either<Halt, FunctionOutput> | undefined;
  /** Set if a branch that goes as predicted costs less than a select. Some selects then become branches. */
  readonly predictsBranches?: boolean;
  /** A first look at a whole function, while its vectors are still as the program wrote them. */
  readonly beforeLegalizing?: (dag: Dag, lowering: Lowering) => Dag;
  readonly selection: PatternSet;
  /** What follows scheduling, for each type of file that the target can write. */
  readonly backEnds: Readonly<Partial<Record<FileType, BackEnd>>>;
  /** Registers, frames and syntax, for the native back end. A target with a back end of its own needs none. */
  readonly machine?: Machine;
  /** The object format, for the native back end. A target with a back end of its own needs none. */
  readonly format?: ObjectFormat;
  readonly inlineAssembly?: AssemblyRules;
  /** What it adds to a function that asks to be protected, profiled or patched. It may reach for a part. */
  readonly hardening?: (lowering: Lowering) => Hardening;
  /** The floating-point environment and the counters. Few modules ask for them, so they may be loaded on demand. */
  readonly state?: () => ProcessorState;
  /** The target's own intrinsics, by full name, or by the name without its overloaded types. */
  readonly intrinsics?: ReadonlyMap<string, TargetIntrinsic>;
  /** The table that would have the intrinsic of this name, if any would. It reaches for a part, and gives one list each time. */
  readonly intrinsicRows?: (name: string) => readonly IntrinsicRow[] | undefined;
}

/** A target whose registers we allocate, and whose assembly an object format spells. */
export interface NativeTarget extends Target {
  readonly machine: Machine;
  readonly format: ObjectFormat;
}

export interface NativeLowering extends Lowering {
  readonly target: NativeTarget;
}
