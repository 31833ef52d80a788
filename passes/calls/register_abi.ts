/**
 * Function entry, return and calls for any machine that passes values in registers and on a stack.
 *
 * Stack arguments become ordinary loads and stores. Register arguments become the operands and results
 * of one node, whose instruction fixes each to its register; the allocator does the moving.
 *
 * @module
 */

import { plainAccess } from "../../core/access.ts";
import { alignUp } from "../../core/bits.ts";
import type { Convention } from "../../core/convention.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { edgeTo } from "../../core/dag/structured.ts";
import { NO_REGISTER } from "../../core/machine/register.ts";
import { refuse } from "../../core/refusal.ts";
import { callRuntime, passed } from "../../core/runtime_call.ts";
import type { Abi, CallSite, FunctionEntry, Lowering, Passed } from "../../core/target.ts";
import { f64, i32, integer, none, storeBytes, type ValueType } from "../../core/value_type.ts";
import { assign, type Assignment, holdsMember, type Place } from "./assign.ts";
import { cutOf, join, split } from "./parts.ts";
import { type Pinned, type Transfers, transfersFor } from "./transfers.ts";
import { lowerVaArg } from "./va_arg.ts";

/** The C convention serves for those that only allow the compiler to do better. */
const CONVENTIONS = ["ccc", "fastcc", "coldcc"];
/** These move an argument, so the convention needs a rule for them. */
const PLACING_KEYWORDS = ["nest", "swiftself", "swifterror", "swiftasync", "inreg"];
const EXTENSIONS = { none: Op.anyext, signext: Op.sext, zeroext: Op.zext } as const;
const INLINE_COPY_WORDS = 12;

interface Context {
  readonly b: DagBuilder;
  readonly convention: Convention;
  readonly transfers: Transfers;
  readonly lowering: Lowering;
}

/** Values on their way to registers. */
interface Outgoing {
  readonly nodes: Node[];
  readonly pins: Pinned[];
}

export function registerAbi(
  convention: Convention,
): Pick<Abi, "lowerEntry" | "lowerCall" | "lowerLandingPad" | "lowerVaArg" | "stackAlign"> {
  const transfers = transfersFor(convention);
  return {
    stackAlign: convention.stackAlign,
    lowerEntry: (b, parameters, result, lowering) =>
      lowerEntry({ b, convention, transfers, lowering }, parameters, result),
    lowerCall: (b, site, lowering) =>
      lowerCall({ b, convention, transfers, lowering }, convention.stacksUnnamed ? widenUnnamed(b, site) : site),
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
  const { b, convention, transfers, lowering } = context, { signature } = lowering.function;
  checkSupported(context, signature.convention, declared, result);
  const returned = assignResult(context, result);
  const parameters = returned ? declared : [resultPointer(lowering.pointer), ...declared];
  const assignment = assign(parameters, convention.arguments, convention, lowering);
  const named = inRegisters(assignment);
  const unnamed = signature.type.variadic ? convention.unnamedRegisters(assignment) : [];
  const pins = [...named, ...unnamed.map(([register, type]) => ({ register, type }))];
  const received = resultsOf(b, b.node(Op.receive, none, [], 0, transfers.receive(pins, lowering)), pins);
  const values = gather(context, parameters, assignment, received);
  const vaStart = signature.type.variadic
    ? convention.saveUnnamed(b, received.slice(named.length), assignment, lowering)
    : (): never => refuse("Cannot compile va_start: the function is not variadic", b.position);
  const pointer = values[parameters.findIndex(({ attributes }) => attributes.keywords.has("sret"))]?.[0];

  function lowerReturn(members: readonly Node[]): void {
    let value: Passed<Node> = { members, isArray: result.isArray, attributes: result.attributes }, places = returned;
    if (!returned) {
      const { offsets } = inMemory(result.members, lowering);
      members.forEach((member, i) => b.store(member, b.offset(pointer, offsets[i]), plainAccess(1)));
    }
    if (pointer && !returned?.registers.length) {
      value = passed(convention.returnsResultPointer ? [pointer] : []);
      places = assignResult(context, typesOf(value));
    }
    const { nodes, pins } = scatter(context, [value], places!);
    b.terminate(Op.return, nodes, [], transfers.return(pins, lowering));
  }
  return { parameters: returned ? values : values.slice(1), lowerReturn, lowerVaStart: vaStart };
}

function lowerCall(context: Context, site: CallSite): readonly Node[] | undefined {
  const { b, convention, transfers, lowering } = context, { callee, result } = site;
  const types = site.arguments.map(typesOf);
  checkSupported(context, site.convention, types, result);
  const returned = assignResult(context, result);
  if (!returned) return callThroughMemory(context, site);
  const assignment = assign(types, convention.arguments, convention, lowering, site.namedCount);
  const replaces = site.tail && site.replacesArguments;
  const { nodes, pins } = replaces
    ? scatter(
      context,
      site.arguments.map((value, i) => setAside(context, value, assignment.places[i][0])),
      assignment,
      "incoming",
    )
    : scatter(context, site.arguments, assignment);
  const count = site.namedCount === undefined ? undefined : convention.variadicCount?.(assignment.registers);
  if (count) {
    nodes.push(b.constant(i32, count.value));
    pins.push({ register: count.register, type: i32 });
  }
  const direct = callee.op === Op.symbol && callee.attribute === 0;
  if (replaces || site.tail && assignment.stackBytes === 0 && keepsCallersPromises(context, result)) {
    b.terminate(Op.tailCall, [callee, ...nodes], [], transfers.tailCall(direct, pins, lowering));
    return undefined;
  }
  const results = inRegisters(returned);
  const call = b.node(
    Op.call,
    none,
    [callee, ...nodes],
    0,
    transfers.call(direct, pins, results, site.unwind !== undefined, lowering),
  );
  if (site.unwind) {
    const onward = b.newBlock();
    b.terminate(Op.jump, [], [edgeTo(onward), site.unwind]);
    b.continueIn(onward);
  }
  return gather(context, [result], returned, resultsOf(b, call, results))[0];
}

/** A `byval` may lie among the arguments that are about to be overwritten. */
function setAside(context: Context, value: Passed<Node>, place: Place): Passed<Node> {
  if (!value.attributes.byval) return value;
  const { b, lowering } = context;
  const copy = b.newSlot(lowering.pointer, { kind: "local", size: place.bytes, align: place.align, offset: 0 });
  copyToStack(context, value.members[0], copy, place);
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
  const { offsets, size, align } = inMemory(members, lowering);
  const pointer = b.newSlot(lowering.pointer, { kind: "local", size, align, offset: 0 });
  lowerCall(context, {
    ...site,
    arguments: [resultPointer(pointer), ...site.arguments],
    namedCount: site.namedCount === undefined ? undefined : site.namedCount + 1,
    result: passed([]),
    tail: false,
  });
  return members.map((type, i) => b.load(type, b.offset(pointer, offsets[i]), plainAccess(1)));
}

/** Whether the callee's return does all that ours would have. */
function keepsCallersPromises({ convention, lowering }: Context, result: Passed<ValueType>): boolean {
  const { signature } = lowering.function, { extension } = signature.result;
  return (extension === "none" || extension === result.attributes.extension) &&
    !(convention.returnsResultPointer && signature.parameters.some(({ keywords }) => keywords.has("sret")));
}

function checkSupported(
  context: Context,
  name: string,
  values: readonly Passed<ValueType>[],
  result: Passed<ValueType>,
): void {
  if (!CONVENTIONS.includes(name)) refuse(`Cannot compile the calling convention "${name}"`, context.b.position);
  for (const value of values) checkPassable(context, value);
  checkPassable(context, result);
}

function checkPassable({ b, convention, lowering }: Context, { members, attributes }: Passed<ValueType>): void {
  for (const keyword of attributes.keywords) {
    if (PLACING_KEYWORDS.includes(keyword) && !convention.arguments.some((rule) => rule.keyword === keyword)) {
      refuse(`Cannot pass an argument marked "${keyword}"`, b.position);
    }
  }
  for (const member of members) {
    const obstacle = member.lanes > 0 && convention.obstacleToPassing?.(member, lowering);
    if (obstacle) refuse(`Cannot pass ${member.name}: ${obstacle}`, b.position);
  }
}

/** `undefined` if the result does not fit in registers. */
function assignResult({ convention, lowering }: Context, result: Passed<ValueType>): Assignment | undefined {
  const assignment = assign([result], convention.results, convention, lowering);
  return assignment.stackBytes ? undefined : assignment;
}

function resultPointer<Member>(pointer: Member): Passed<Member> {
  const plain = passed([pointer]);
  return { ...plain, attributes: { ...plain.attributes, keywords: new Set(["sret"]) } };
}

function inMemory(
  members: readonly ValueType[],
  { layout }: Lowering,
): { offsets: number[]; size: number; align: number } {
  let size = 0, align = 1;
  const offsets = members.map((member) => {
    const own = layout.alignOfValue(member), offset = alignUp(size, own);
    size = offset + alignUp(storeBytes(member), own);
    align = Math.max(align, own);
    return offset;
  });
  return { offsets, size, align };
}

function typesOf({ members, isArray, attributes }: Passed<Node>): Passed<ValueType> {
  return { members: members.map((member) => member.type), isArray, attributes };
}

function inRegisters({ places }: Assignment): Place[] {
  const found: Place[] = [];
  for (const own of places) for (const place of own) if (place.register !== NO_REGISTER) found.push(place);
  return found;
}

function resultsOf(b: DagBuilder, transfer: Node, pins: readonly Pinned[]): Node[] {
  return pins.map(({ type }, index) => b.node(Op.result, type, [transfer], index));
}

function stackAddress({ b, lowering }: Context, kind: "incoming" | "outgoing", { bytes, align, offset }: Place): Node {
  return b.newSlot(lowering.pointer, { kind, size: bytes, align, offset });
}

/** Puts together values that arrived as `received` and on the stack. */
function gather(
  context: Context,
  values: readonly Passed<ValueType>[],
  { places }: Assignment,
  received: readonly Node[],
): Node[][] {
  const { b, lowering } = context;
  let nextRegister = 0;
  return values.map(({ members, attributes }, index) => {
    if (attributes.byval) return [stackAddress(context, "incoming", places[index][0])];
    let next = 0;
    return members.map((member) => {
      const { count } = cutOf(member, lowering);
      const parts = places[index].slice(next, next += count).map((place) => {
        if (place.register !== NO_REGISTER) return received[nextRegister++];
        const type = holdsMember(place, member, count) ? member : place.type;
        return b.load(type, stackAddress(context, "incoming", place), plainAccess(place.align));
      });
      return join(b, parts, member, lowering);
    });
  });
}

/** Stores what goes on the stack, and lists what goes in registers. */
function scatter(
  context: Context,
  values: readonly Passed<Node>[],
  { places }: Assignment,
  area: "incoming" | "outgoing" = "outgoing",
): Outgoing {
  const { b, lowering } = context, outgoing: Outgoing = { nodes: [], pins: [] };
  values.forEach(({ members, attributes }, index) => {
    if (attributes.byval) {
      return copyToStack(context, members[0], stackAddress(context, area, places[index][0]), places[index][0]);
    }
    let next = 0;
    for (const member of members) {
      const parts = split(b, member, EXTENSIONS[attributes.extension], lowering);
      for (const part of parts) {
        const place = places[index][next++];
        if (place.register === NO_REGISTER) {
          const stored = holdsMember(place, member.type, parts.length) ? member : part;
          b.store(stored, stackAddress(context, area, place), plainAccess(place.align));
        } else {
          outgoing.nodes.push(part);
          outgoing.pins.push(place);
        }
      }
    }
  });
  return outgoing;
}

/** Requires: `memcpy` takes no stack arguments, which would overwrite those stored so far. */
function copyToStack(context: Context, source: Node, copy: Node, place: Place): void {
  const { b, lowering } = context, word = storeBytes(lowering.pointer);
  if (place.bytes > word * INLINE_COPY_WORDS) {
    return void callRuntime(b, lowering, "memcpy", [copy, source, b.constant(lowering.pointer, place.bytes)], []);
  }
  for (let done = 0, step = word; done < place.bytes; done += step) {
    while (done + step > place.bytes) step /= 2;
    const piece = b.load(integer(step * 8), b.offset(source, done), plainAccess(1));
    b.store(piece, b.offset(copy, done), plainAccess(Math.min(step, place.align)));
  }
}
