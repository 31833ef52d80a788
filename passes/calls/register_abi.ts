/**
 * Function entry, return and calls for any machine that passes values in registers and on a stack.
 *
 * Stack arguments become ordinary loads and stores. Register arguments become the operands and results
 * of one node, whose instruction fixes each to its register; the allocator does the moving.
 *
 * @module
 */

import type { Convention } from "../../core/convention.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { edgeTo } from "../../core/dag/structured.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../../core/ir/module.ts";
import { hasRegister } from "../../core/machine/register.ts";
import { refuse } from "../../core/refusal.ts";
import { passed } from "../../core/runtime_call.ts";
import { listOf } from "../../core/tables.ts";
import type { Abi, CallSite, FunctionEntry, Passed } from "../../core/target.ts";
import { f64, i32, none, type ValueType } from "../../core/value_type.ts";
import type { Assignment, Place } from "./assign.ts";
import { copyBytes, loadMembers, slotFor, storeMembers } from "./in_memory.ts";
import { passingCopies, receivingCopies } from "./indirect.ts";
import { gather, type Mover, scatter } from "./move_values.ts";
import { type Plan, Planner, TransferKind, typeOf } from "./plans.ts";
import { type Pinned, type Transfers, transfersFor } from "./transfers.ts";
import { lowerVaArg } from "./va_arg.ts";

/** The C convention serves for those that only allow the compiler to do better. */
const CONVENTIONS = ["ccc", "fastcc", "coldcc"];
/** These move an argument, so the convention needs a rule for them. */
const PLACING_KEYWORDS = ["nest", "swiftself", "swifterror", "swiftasync", "inreg"];
const RESULT_POINTER: ParameterAttributes = { ...NO_ATTRIBUTES, keywords: new Set(["sret"]), affectsPlace: true };
const NO_VALUES: readonly never[] = [];

interface Context extends Mover {
  readonly transfers: Transfers;
  readonly planner: Planner;
}

/** The ABI that a convention describes. Its `va_list` is one pointer, and it has no thread-local variables. */
export function registerAbi(convention: Convention): Abi {
  const transfers = transfersFor(convention), planner = new Planner(convention), { isIndirect } = convention;
  return {
    stackAlign: convention.stackAlign,
    vaListBytes: convention.stackSlotBytes,
    lowerThreadLocal: (b, _, { target }) =>
      refuse(`Cannot reach a thread-local variable on ${target.name}`, b.position),
    lowerEntry(b, parameters, result, lowering): FunctionEntry {
      const context = { b, convention, transfers, planner, lowering };
      if (!isIndirect) return lowerEntry(context, parameters, result);
      return receivingCopies(b, parameters, isIndirect, lowering, (direct) => lowerEntry(context, direct, result));
    },
    lowerCall(b, site, lowering): readonly Node[] | undefined {
      if (isIndirect) site = passingCopies(b, site, isIndirect, lowering);
      return lowerCall(
        { b, convention, transfers, planner, lowering },
        convention.stacksUnnamed ? widenUnnamed(b, site) : site,
      );
    },
    lowerVaArg: (b, list, type, lowering) => lowerVaArg(b, list, type, convention, lowering),
    lowerLandingPad: (b, lowering) => {
      const pins = convention.exceptionRegisters.map((register) => ({ register, type: lowering.pointer }));
      return resultsOf(b, b.node(Op.receive, none, [], 0, transfers.receive(pins, lowering)), pins);
    },
  };
}

function lowerEntry(
  context: Context,
  declared: readonly Passed<ValueType>[],
  result: Passed<ValueType>,
): FunctionEntry {
  const { b, convention, transfers, planner, lowering } = context, { signature } = lowering.function;
  checkSupported(context, signature.convention, declared, result);
  const { variadic } = signature.type;
  const planFor = (all: readonly Passed<ValueType>[]): Plan =>
    planner.plan(all, result, lowering, variadic ? all.length : undefined);
  const direct = planFor(declared);
  const parameters = direct.result ? declared : [resultPointer(lowering.pointer), ...declared];
  const plan = direct.result ? direct : planFor(parameters), named = plan.arguments.pins;
  const pins = variadic
    ? [...named, ...convention.unnamedRegisters(plan.arguments).map(([register, type]) => ({ register, type }))]
    : named;
  const receive = variadic
    ? transfers.receive(pins, lowering)
    : plan.transfers[TransferKind.receive] ??= transfers.receive(pins, lowering);
  const received = resultsOf(b, b.node(Op.receive, none, [], 0, receive), pins);
  const values = gather(context, parameters, plan.arguments, received);
  const vaStart = variadic
    ? convention.saveUnnamed(b, received.slice(named.length), plan.arguments, lowering)
    : (): never => refuse("Cannot compile va_start: the function is not variadic", b.position);
  const index = parameters.findIndex(({ attributes }) => isResultPointer(attributes));
  const pointer = index < 0 ? undefined : values[index][0];
  return {
    parameters: plan.result ? values : values.slice(1),
    lowerReturn: (members) =>
      lowerReturn(
        context,
        plan,
        { members, type: result.type, isArray: result.isArray, attributes: result.attributes },
        pointer,
      ),
    lowerVaStart: vaStart,
  };
}

function lowerReturn(context: Context, plan: Plan, value: Passed<Node>, pointer: Node | undefined): void {
  const { b, convention, transfers, planner, lowering } = context;
  if (!plan.result) storeMembers(b, value.members, pointer!, lowering);
  if (pointer && !plan.result?.registers.length) {
    value = passed(convention.returnsResultPointer ? [pointer] : []);
    plan = planner.plan(NO_VALUES, passed(value.members.map(typeOf)), lowering);
  }
  const { pins } = plan.result!, nodes = listOf<Node>(pins.length);
  scatter(context, [value], plan.result!, nodes, 0, "outgoing");
  b.terminate(Op.return, nodes, [], plan.transfers[TransferKind.return] ??= transfers.return(pins, lowering));
}

function lowerCall(context: Context, site: CallSite): readonly Node[] | undefined {
  const { b, convention, transfers, planner, lowering } = context, { callee, result, unwind } = site;
  checkSupported(context, site.convention, site.arguments, result);
  const plan = planner.plan(site.arguments, result, lowering, site.namedCount), passing = plan.arguments;
  if (!plan.result) return callThroughMemory(context, site);
  const count = site.namedCount === undefined ? undefined : convention.variadicCount?.(passing.registers);
  const pins: readonly Pinned[] = count ? [...passing.pins, { register: count.register, type: i32 }] : passing.pins;
  const direct = callee.op === Op.symbol && callee.attribute === 0,
    mayJump = site.tail && survivesEpilogue(pins, direct, convention);
  const operands = listOf<Node>(1 + pins.length), replaces = mayJump && site.replacesArguments;
  operands[0] = callee;
  if (replaces) scatter(context, setAllAside(context, site.arguments, passing), passing, operands, 1, "incoming");
  else scatter(context, site.arguments, passing, operands, 1, "outgoing");
  if (count) operands[pins.length] = b.constant(i32, count.value);

  const kind = direct ? TransferKind.direct : TransferKind.call;
  if (replaces || mayJump && passing.stackBytes === 0 && keepsCallersPromises(context, result)) {
    const jump = plan.transfers[kind + TransferKind.tail] ??= transfers.tailCall(direct, pins, lowering);
    return void b.terminate(Op.tailCall, operands, [], jump);
  }
  const results = plan.result.pins;
  const transfer = plan.transfers[unwind ? kind + TransferKind.unwinding : kind] ??= transfers.call(
    direct,
    pins,
    results,
    unwind !== undefined,
    lowering,
  );
  const call = b.node(Op.call, none, operands, 0, transfer);
  if (unwind) {
    const onward = b.newBlock();
    b.terminate(Op.jump, [], [edgeTo(onward), unwind]);
    b.continueIn(onward);
  }
  return results.length === 0 ? NO_VALUES : gather(context, [result], plan.result, resultsOf(b, call, results))[0];
}

function survivesEpilogue(
  pins: readonly Pinned[],
  isDirect: boolean,
  { clobbers, tailCallRegister }: Convention,
): boolean {
  return pins.every(({ register }) => hasRegister(clobbers, register) && (isDirect || register !== tailCallRegister));
}

function setAllAside(context: Context, values: readonly Passed<Node>[], { places }: Assignment): Passed<Node>[] {
  return values.map((value, i) => setAside(context, value, places[i][0]));
}

/** A `byval` may lie among the arguments that are about to be overwritten. */
function setAside(context: Context, value: Passed<Node>, place: Place): Passed<Node> {
  const { byval, align } = value.attributes;
  if (!byval) return value;
  const { b, lowering } = context;
  const copy = b.newSlot(lowering.pointer, { kind: "local", size: place.bytes, align: place.align, offset: 0 });
  copyBytes(b, value.members[0], copy, lowering.layout.sizeOf(byval), align || 1, place.align, lowering);
  return { ...value, members: [copy] };
}

function widenUnnamed(b: DagBuilder, site: CallSite): CallSite {
  const widen = (value: Passed<Node>, index: number): Passed<Node> => {
    if (index < site.namedCount! || value.isArray || value.members.length !== 1) return value;
    const { kind, lanes, bits } = value.members[0].type;
    return kind === "float" && !lanes && bits < 64 ? passed([b.node(Op.fpext, f64, value.members)]) : value;
  };
  return site.namedCount === undefined ? site : { ...site, arguments: site.arguments.map(widen) };
}

/** For results too large for registers: the callee writes them to a slot of ours. */
function callThroughMemory(context: Context, site: CallSite): readonly Node[] {
  const { b, lowering } = context, { members } = site.result;
  const pointer = slotFor(b, members, lowering);
  lowerCall(context, {
    ...site,
    arguments: [resultPointer(pointer), ...site.arguments],
    namedCount: site.namedCount === undefined ? undefined : site.namedCount + 1,
    result: passed([]),
    tail: false,
  });
  return loadMembers(b, members, pointer, lowering);
}

/** Whether the callee's return does all that ours would have. */
function keepsCallersPromises({ convention, lowering }: Context, result: Passed<ValueType>): boolean {
  const { signature } = lowering.function, { extension } = signature.result;
  return (extension === "none" || extension === result.attributes.extension) &&
    !(convention.returnsResultPointer && signature.parameters.some(isResultPointer));
}

function checkSupported(
  context: Context,
  name: string,
  values: readonly Passed<Node | ValueType>[],
  result: Passed<ValueType>,
): void {
  if (name !== "ccc" && !CONVENTIONS.includes(name) && name !== context.convention.alias) {
    refuse(`Cannot compile the calling convention "${name}"`, context.b.position);
  }
  for (let i = 0; i < values.length; i++) checkPassable(context, values[i]);
  checkPassable(context, result);
}

function checkPassable(context: Context, { members, attributes }: Passed<Node | ValueType>): void {
  if (attributes.affectsPlace) checkKeywords(context, attributes);
  for (let i = 0; i < members.length; i++) {
    const type = typeOf(members[i]);
    const obstacle = type.lanes > 0 && context.convention.obstacleToPassing?.(type, context.lowering);
    if (obstacle) refuse(`Cannot pass ${type.name}: ${obstacle}`, context.b.position);
  }
}

function checkKeywords({ b, convention }: Context, { keywords }: ParameterAttributes): void {
  for (const keyword of keywords) {
    if (PLACING_KEYWORDS.includes(keyword) && !convention.arguments.some((rule) => rule.keyword === keyword)) {
      refuse(`Cannot pass an argument marked "${keyword}"`, b.position);
    }
  }
}

function resultPointer<Member>(pointer: Member): Passed<Member> {
  return { members: [pointer], type: undefined, isArray: false, attributes: RESULT_POINTER };
}

function isResultPointer({ affectsPlace, keywords }: ParameterAttributes): boolean {
  return affectsPlace && keywords.has("sret");
}

function resultsOf(b: DagBuilder, transfer: Node, pins: readonly Pinned[]): Node[] {
  const results = listOf<Node>(pins.length);
  for (let i = 0; i < pins.length; i++) results[i] = b.node(Op.result, pins[i].type, [transfer], i);
  return results;
}
