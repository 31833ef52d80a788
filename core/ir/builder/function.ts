/**
 * Builds one function: its blocks, memory, calls and branches.
 *
 * @module
 */

import { type AtomicOperation, type Ordering, plainAccess } from "../../dag/access.ts";
import { NO_POSITION } from "../../support/refusal.ts";
import { isOpen } from "../cast.ts";
import { draftInstruction } from "../drafts.ts";
import type { Call, Instruction } from "../instruction.ts";
import { NO_ATTRIBUTES } from "../module.ts";
import { printType } from "../print/type.ts";
import { type FunctionType, structType, type Type, VOID } from "../type.ts";
import type { Constant, Value } from "../value.ts";
import type { Block, BodyDraft } from "./body.ts";
import { formOf } from "./c/forms.ts";
import { ComputationBuilder, valueOf } from "./computations.ts";
import { constant, isValue, type Operand, poison } from "./constants.ts";
import type { ShowOptions } from "./debug/notes.ts";
import { fold } from "./fold.ts";
import { mistake } from "./mistake.ts";
import type { ModuleOptions } from "./module.ts";
import { alignment, type BuiltSignature, signatureOf, type SignatureOptions } from "./signature.ts";
import { i1, i32, ptr } from "./types.ts";

/** How memory is touched. */
export interface AccessOptions {
  /** The type's own by default. An atomic load or store must give it. */
  readonly align?: number;
  /** The access happens exactly as written. */
  readonly volatile?: boolean;
  /** Makes a load or a store atomic. The other accesses are `seq_cst` by default. */
  readonly ordering?: Exclude<Ordering, "none">;
}

/** A call to a function of the module needs none of these: it follows the declaration. */
export interface CallOptions extends SignatureOptions {
  /** The callee's type, for a call through a pointer. */
  readonly type?: FunctionType;
  /** Allows, demands or forbids a tail call. */
  readonly tail?: "tail" | "musttail" | "notail";
}

/** A value that depends on the block that came before. */
export interface PhiBuilder {
  /** The phi's result. */
  readonly value: Value;
  /** Says what it is when control arrives from a block. */
  add(value: Operand, from: Block): PhiBuilder;
}

/** A variable of the source that has no address. */
export interface ShownValue {
  /** Says what it holds from here on. Where paths meet with different values, say it again, with their phi. */
  set(value: Operand): void;
}

interface Content {
  readonly type: Type;
  readonly align: number | undefined;
}

/** What a call of a function without a result gives. The verifier refuses every use of it. */
const NO_VALUE: Value = { kind: "poison", type: VOID };

/** Adds instructions to the end of the current block, which is at first the entry. `ModuleBuilder.define` makes one. */
export class FunctionBuilder extends ComputationBuilder {
  /** The function as a value: what to call, or to store. */
  readonly address: Constant;
  /** The function's arguments. */
  readonly parameters: readonly Value[];
  readonly #body: BodyDraft;
  readonly #structs: SignatureOptions["structs"];
  readonly #variables = new Map<Value, Content>();

  /** @internal */
  constructor(address: Constant, body: BodyDraft, { fold: folds = true, structs }: ModuleOptions) {
    super((computation) => {
      body.check(computation);
      return folds && fold(computation) || body.append(computation)!;
    });
    this.address = address;
    this.parameters = body.parameters;
    this.#body = body;
    this.#structs = structs;
  }

  #add(opcode: Instruction["opcode"], type: Type, operands: readonly Value[], more?: object): Value {
    const instruction = Object.assign(draftInstruction(opcode, type, operands, NO_POSITION), more) as Instruction;
    this.#body.check(instruction);
    return this.#body.append(instruction) ?? NO_VALUE;
  }

  /** Makes a block, without moving there. */
  block(name = "block"): Block {
    return this.#body.addBlock(name);
  }

  /** Instructions go to the end of this block from now on. */
  moveTo(block: Block): void {
    this.#body.current = this.#body.own(block);
  }

  /** Where instructions go now. */
  get currentBlock(): Block {
    return this.#body.current;
  }

  /** Whether the current block has its branch or return already. */
  get isEnded(): boolean {
    return this.#body.current.isEnded;
  }

  /** Names a value in the printed IR, and gives it back. */
  name(value: Value, name: string): Value {
    this.#body.name(value, name);
    return value;
  }

  /** Makes a local variable, and gives its address. It lives in a register if it is only ever got and set. */
  variable(type: Type, { name, align }: { readonly name?: string; readonly align?: number } = {}): Value {
    const alloca = draftInstruction("alloca", ptr, [constant(i32, 1)], NO_POSITION);
    const address = this.#body.addVariable(
      Object.assign(alloca, { allocated: type, align: alignment(align) }) as Instruction,
    );
    this.#variables.set(address, { type, align });
    return name === undefined ? address : this.name(address, name);
  }

  #contentOf(variable: Value): Content {
    const global = variable.kind === "global" ? variable.global : undefined;
    if (global?.kind === "variable") return { type: global.valueType, align: global.align || undefined };
    return this.#variables.get(variable) ?? mistake("This is no variable of this function or its module");
  }

  /** Reads a local or a global variable. */
  get(variable: Value): Value {
    const { type, align } = this.#contentOf(variable);
    return this.load(type, variable, { align });
  }

  /** Writes a local or a global variable. */
  set(variable: Value, operand: Operand): void {
    const { type, align } = this.#contentOf(variable);
    const value = valueOf(operand, type);
    if (value.type !== type) mistake(`The variable holds ${printType(type)}, not ${printType(value.type)}`);
    this.store(value, variable, { align });
  }

  /**
   * Instructions come from this place in the source from now on. Both count from 1, and 0 says that there is none. What
   * comes before the first call of this is the prologue, which a breakpoint on the function runs past.
   */
  at(line: number, column = 0): void {
    this.#body.notes?.moveTo(line, column);
  }

  /** Calls `build`. A debugger sees the variables that it shows only within the instructions that it adds. */
  scope<T>(build: () => T): T {
    const { notes } = this.#body;
    return notes ? notes.inScope(build) : build();
  }

  /**
   * Has debuggers show the memory at an address as a variable of the current scope. It needs a `type` unless the address
   * is a local or a global variable's.
   */
  showVariable(name: string, address: Value, options: ShowOptions = {}): void {
    const { notes } = this.#body;
    if (notes === undefined) return;
    if (address.type.kind !== "pointer") mistake(`The address of "${name}" cannot be ${printType(address.type)}`);
    const held = options.type && !this.#variables.has(address) ? undefined : this.#contentOf(address).type;
    this.#body.show("declare", address, () => notes.newVariable(name, held, options));
  }

  /** Has debuggers show a value as a variable of the current scope, from here on. */
  showValue(name: string, value: Value, options: ShowOptions = {}): ShownValue {
    const { notes } = this.#body;
    if (notes === undefined) return { set: () => {} };
    const { type } = value;
    const variable = this.#body.show("value", value, () => notes.newVariable(name, type, options));
    return {
      set: (operand): void => {
        const next = valueOf(operand, type);
        if (next.type !== type) mistake(`"${name}" holds ${printType(type)}, not ${printType(next.type)}`);
        this.#body.show("value", next, () => variable);
      },
    };
  }

  /** Takes room for `count` values from the stack, each time that it runs, until the function returns. */
  alloca(type: Type, count: Operand = 1, { align }: { readonly align?: number } = {}): Value {
    return this.#add("alloca", ptr, [valueOf(count, i32)], { allocated: type, align: alignment(align) });
  }

  #access(
    opcode: Instruction["opcode"],
    type: Type,
    operands: readonly Value[],
    { align, volatile = false, ordering }: AccessOptions,
    operation?: AtomicOperation,
  ): Value {
    const isPlain = opcode === "load" || opcode === "store";
    if (isPlain && ordering && align === undefined) mistake(`An atomic ${opcode} must give its alignment`);
    const access = {
      ...plainAccess(1),
      align: alignment(align),
      volatile,
      ordering: ordering ?? (isPlain ? "none" : "seq_cst"),
    };
    return this.#add(opcode, type, operands, { access, operation });
  }

  /** Reads memory. */
  load(type: Type, address: Value, options: AccessOptions = {}): Value {
    return this.#access("load", type === VOID ? mistake("Cannot load void") : type, [address], options);
  }

  /** Writes memory. */
  store(value: Value, address: Value, options: AccessOptions = {}): void {
    this.#access("store", VOID, [valueOf(value, undefined), address], options);
  }

  /** Changes memory in one step, and gives what was there. */
  atomicUpdate(operation: AtomicOperation, address: Value, value: Value, options: AccessOptions = {}): Value {
    return this.#access("atomicrmw", value.type, [address, value], options, operation);
  }

  /** Replaces what is in memory if it is as expected. Gives a struct of what was there, and whether it was. */
  compareExchange(address: Value, expected: Value, replacement: Operand, options: AccessOptions = {}): Value {
    const operands = [address, expected, valueOf(replacement, expected.type)];
    return this.#access("cmpxchg", structType([expected.type, i1]), operands, options);
  }

  /** Orders the accesses round it. */
  fence(ordering: "acquire" | "release" | "acq_rel" | "seq_cst" = "seq_cst"): void {
    this.#access("fence", VOID, [], { ordering });
  }

  /** As in C, a prototype converts an integer or a float to its parameter's type. */
  #argument(operand: Operand, callee: FunctionType, place: number): Value {
    const type: Type | undefined = callee.parameters[place];
    const value = valueOf(operand, type);
    return formOf(callee) && value.type.kind === type?.kind && isOpen(value.type, type)
      ? this.convert(value, type)
      : value;
  }

  #call(
    opcode: Call["opcode"],
    callee: Value,
    given: readonly Operand[],
    options: CallOptions,
    targets: number[],
  ): Value {
    const declared = callee.kind === "global" && callee.global.kind === "function"
      ? callee.global.signature
      : undefined;
    const type = options.type ?? declared?.type ?? mistake("A call through a pointer must give the callee's type");
    if (callee.type.kind !== "pointer") mistake(`Cannot call a value of type ${printType(callee.type)}`);
    const inherited = formOf(type) ? "c" : (declared as BuiltSignature | undefined)?.structs ?? this.#structs;
    const own = signatureOf(type, { ...options, structs: options.structs ?? inherited }, given.length);
    const values = given.map((each, i) => this.#argument(each, type, i));
    const signature = declared?.type !== type ? own : {
      ...own,
      convention: options.convention ?? declared.convention,
      result: options.result ? own.result : declared.result,
      parameters: own.parameters.map((each, i) => each === NO_ATTRIBUTES ? declared.parameters[i] ?? each : each),
    };
    return this.#add(opcode, type.result, [callee, ...values], { signature, tail: options.tail ?? "none", targets });
  }

  /** Calls a function, or an intrinsic that the module has declared. */
  call(callee: Value, operands: readonly Operand[] = [], options: CallOptions = {}): Value {
    return this.#call("call", callee, operands, options, []);
  }

  /** Ends the block with a call that goes on in `normal`, or in `unwind` if it throws. */
  invoke(
    callee: Value,
    operands: readonly Operand[],
    normal: Block,
    unwind: Block,
    options: Omit<CallOptions, "tail"> = {},
  ): Value {
    return this.#call("invoke", callee, operands, options, [normal, unwind].map((block) => this.#body.target(block)));
  }

  /** Starts a block that is unwound to. Gives a struct of the exception and the selector of its type. */
  landingPad(
    { cleanup = false, catches = [] }: { readonly cleanup?: boolean; readonly catches?: readonly Operand[] },
  ): Value {
    const types = catches.map((each) => constant(ptr, each));
    return this.#add("landingpad", structType([ptr, i32]), types, { cleanup, clauses: types.map(() => "catch") });
  }

  /** Ends the block by throwing on what a landing pad gave. */
  resume(exception: Value): void {
    this.#add("resume", VOID, [exception]);
  }

  /** The next of a variadic function's varargs, from the `va_list` at an address. */
  vaArg(type: Type, list: Value): Value {
    return this.#add("va_arg", type, [list]);
  }

  /** Must come before all other instructions in its block. Its values may be added at any time. */
  phi(type: Type): PhiBuilder {
    const operands: Value[] = [];
    const blocks: number[] = [];
    const body = this.#body;
    if (body.current.index === 0) mistake("Invalid phi: nothing comes before the entry block");
    const phi: PhiBuilder = {
      value: this.#add("phi", poison(type).type, operands, { blocks }),
      add(operand, from): PhiBuilder {
        const value = valueOf(operand, type);
        const { index } = body.own(from);
        if (value.type !== type) mistake(`Invalid phi: it holds ${printType(type)}, not ${printType(value.type)}`);
        if (blocks.includes(index)) mistake(`Invalid phi: it has a value from "%${from.name}" already`);
        body.homeOf(value);
        operands.push(value);
        blocks.push(index);
        return phi;
      },
    };
    return phi;
  }

  #end(opcode: "br" | "switch", operands: readonly Value[], blocks: readonly Block[]): void {
    this.#add(opcode, VOID, operands, { targets: blocks.map((block) => this.#body.target(block)) });
  }

  /** Ends the block by going to another. */
  jump(block: Block): void {
    this.#end("br", [], [block]);
  }

  /** Ends the block by going to one of two. */
  branch(condition: Operand, ifTrue: Block, ifFalse: Block): void {
    this.#end("br", [valueOf(condition, i1)], [ifTrue, ifFalse]);
  }

  /** Ends the block by going to the case that an integer matches, or else to `otherwise`. */
  switch(value: Value, cases: readonly (readonly [Operand, Block])[], otherwise: Block): void {
    const labels = cases.map(([label]) => valueOf(label, value.type));
    this.#end("switch", [value, ...labels], [otherwise, ...cases.map(([, block]) => block)]);
  }

  /** Ends the block by returning. */
  ret(result: Operand = NO_VALUE): void {
    const isVoid = isValue(result) && result.type === VOID;
    this.#add("ret", VOID, isVoid ? [] : [valueOf(result, this.#body.owner.signature.type.result)]);
  }

  /** Ends a block that control never reaches. */
  unreachable(): void {
    this.#add("unreachable", VOID, []);
  }
}
