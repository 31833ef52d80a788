/**
 * Entering, calling and leaving functions, with the values that `signature.ts` describes. The caller copies a `byval`
 * argument, and lays unnamed arguments out in its own frame.
 *
 * Without the feature for exceptions nothing unwinds, and an `invoke` is a call.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import { constantOf, type Edge, type Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { edgeTo, ifElse } from "../../core/dag/structured.ts";
import { i1, i32, none, storeBytes, type ValueType } from "../../core/dag/value_type.ts";
import type { Global } from "../../core/ir/module.ts";
import { def, type Form, form, symbol, use } from "../../core/machine/form.ts";
import { type LinkSymbol, runtimeSymbol } from "../../core/object/symbol.ts";
import { alignUp } from "../../core/support/bits.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Features } from "../../core/target/features.ts";
import type { Abi, CallSite, FunctionEntry, Lowering, Passed } from "../../core/target/target.ts";
import { copyBytes, loadMembers, slotFor, storeMembers } from "../../passes/lower/calls/in_memory.ts";
import { cutOf, join, split } from "../../passes/lower/calls/parts.ts";
import { effect } from "./instructions.ts";
import { carriersOf, isReturnedInMemory, MOST_PARAMETERS, paddingFor, partTypes } from "./signature.ts";
import { isFunction, REFERENCE_SPACES } from "./symbols.ts";
import { followedBy, wasmTraits } from "./traits.ts";
import { classFor, I32 } from "./types.ts";

export const STACK_ALIGN = 16;

/** A module flag, which the JIT sets: each unnamed argument takes at least 8 bytes, as on a 64-bit machine. */
export const WIDE_VARARGS = "seldag.wide-varargs";

const CONVENTIONS = ["ccc", "fastcc", "coldcc", "preserve_mostcc", "preserve_allcc", "cxx_fast_tlscc", "swiftcc"];
const EXTENSIONS = { none: Op.anyext, signext: Op.sext, zeroext: Op.zext } as const;
const WORD = plainAccess(4);

const COPY = effect("memory.copy", none, [i32, i32, i32], followedBy("twoMemories"));
const FILL = effect("memory.fill", none, [i32, i32, i32], followedBy("memory"));

/** These return their first argument, though legalization asks for no result. With bulk memory, each is an instruction. */
const BLOCK_HELPERS: ReadonlyMap<unknown, Form> = new Map([
  [runtimeSymbol("memcpy"), COPY],
  [runtimeSymbol("memmove"), COPY],
  [runtimeSymbol("memset"), FILL],
]);

export function abi(features: Features): Abi {
  return {
    lowerEntry,
    lowerCall: (b, site, lowering) => lowerCall(b, site, features, lowering),
    lowerLandingPad: (b) => [b.constant(i32, 0), b.constant(i32, 0)],
    // `threads/` replaces this, for when there is more than one.
    lowerThreadLocal: (b, variable) => b.leaf(Op.symbol, i32, 0, variable),
    lowerVaArg,
    vaListBytes: 4,
    stackAlign: STACK_ALIGN,
  };
}

function checkPassable(b: DagBuilder, convention: string, values: readonly Passed<unknown>[]): void {
  if (!CONVENTIONS.includes(convention)) refuse(`Cannot compile the calling convention "${convention}"`, b.position);
  for (const { type, attributes: { keywords } } of values) {
    if (type?.kind === "pointer" && REFERENCE_SPACES.includes(type.addressSpace)) {
      refuse("Cannot pass an externref or a funcref: not supported", b.position);
    }
    const keyword = ["inalloca", "preallocated"].find((each) => keywords.has(each));
    if (keyword) refuse(`Cannot pass an argument marked "${keyword}"`, b.position);
  }
}

function intoCarriers(b: DagBuilder, member: Node, lowering: Lowering): Node[] {
  const { lanes, element } = member.type;
  return carriersOf(member.type, lowering).map((carrier, i) => {
    if (carrier.lanes > 0) return b.resize(member, carrier, Op.anyext);
    return b.reinterpret(
      lanes > 0 ? b.node(Op.extractElement, element, [member, b.constant(i32, i)]) : member,
      carrier,
    );
  });
}

function takeApart(b: DagBuilder, { members, attributes }: Passed<Node>, lowering: Lowering): Node[] {
  const extension = EXTENSIONS[attributes.extension];
  return members.flatMap((member) => intoCarriers(b, member, lowering))
    .flatMap((carrier) => split(b, carrier, extension, lowering));
}

/** Takes its parts off the front of `parts`. */
function putTogether(b: DagBuilder, members: readonly ValueType[], parts: Node[], lowering: Lowering): Node[] {
  return members.map((member) => {
    const carried = carriersOf(member, lowering)
      .map((carrier) => join(b, parts.splice(0, cutOf(carrier, lowering).count), carrier, lowering));
    if (carried[0].type.lanes > 0) return b.resize(carried[0], member);
    const scalars = carried.map((carrier) => b.reinterpret(carrier, member.element));
    return member.lanes > 0 ? b.node(Op.buildVector, member, scalars) : scalars[0];
  });
}

function lowerEntry(
  b: DagBuilder,
  declared: readonly Passed<ValueType>[],
  result: Passed<ValueType>,
  lowering: Lowering,
): FunctionEntry {
  const { convention, type: { variadic } } = lowering.function.signature;
  const isInMemory = isReturnedInMemory(result, lowering);
  checkPassable(b, convention, [...declared, result]);
  const named = declared.flatMap(({ members }) => partTypes(members, lowering));
  const types = [...isInMemory ? [i32] : [], ...named, ...paddingFor(convention, declared), ...variadic ? [i32] : []];
  const receive = b.node(Op.receive, none, [], 0, {
    form: form("receive", types.map((type) => def(classFor(type))), { receives: true }),
  });
  const received = types.map((type, i) => b.node(Op.result, type, [receive], i));
  const resultPointer = isInMemory ? received.shift() : undefined;
  return {
    parameters: declared.map(({ members }) => putTogether(b, members, received, lowering)),
    lowerReturn(members): void {
      if (resultPointer) storeMembers(b, members, resultPointer, lowering);
      const parts = resultPointer ? [] : takeApart(b, { ...result, members }, lowering);
      const exit = effect("return", none, parts.map(({ type }) => type), { control: "return" });
      b.terminate(Op.return, parts, [], { form: exit });
    },
    lowerVaStart: (list) => void b.store(received.at(-1)!, list, WORD),
  };
}

function copyOf(b: DagBuilder, { members, attributes }: Passed<Node>, lowering: Lowering): Node {
  const size = lowering.layout.sizeOf(attributes.byval!);
  const align = attributes.align || lowering.layout.alignOf(attributes.byval!);
  const copy = b.newSlot(i32, { kind: "local", size, align, offset: 0 });
  copyBytes(b, members[0], copy, size, 1, align, lowering);
  return copy;
}

/** Of the first part of an unnamed argument. */
function unnamedAlign(member: ValueType, first: ValueType, { layout, module }: Lowering): number {
  const least = module.flags.has(WIDE_VARARGS) ? 8 : 1;
  return Math.max(least, storeBytes(first), Math.min(layout.alignOfValue(member), STACK_ALIGN));
}

/** Its parts. With wide arguments, an `i32` is followed by its sign, so that it may also be read as an `i64`. */
function unnamedParts(b: DagBuilder, value: Passed<Node>, lowering: Lowering): Node[] {
  if (!lowering.module.flags.has(WIDE_VARARGS)) return takeApart(b, value, lowering);
  const { attributes } = value;
  const extension = attributes.extension === "none" ? "zeroext" : attributes.extension;
  const parts = takeApart(b, { ...value, attributes: { ...attributes, extension } }, lowering);
  if (parts.length > 1 || parts[0].type !== i32) return parts;
  return [parts[0], value.type?.kind === "pointer" ? b.constant(i32, 0) : b.binary(Op.ashr, parts[0], 31)];
}

function bufferOf(b: DagBuilder, values: readonly Passed<Node>[], lowering: Lowering): Node {
  let size = 0;
  let align = 1;
  const placed = values.flatMap(({ members, ...rest }) =>
    members.flatMap((member) => {
      const parts = unnamedParts(b, { ...rest, members: [member] }, lowering);
      const own = unnamedAlign(member.type, parts[0].type, lowering);
      size = alignUp(size, own);
      align = Math.max(align, own);
      return parts.map((part) => {
        const offset = size;
        size += storeBytes(part.type);
        return { part, offset };
      });
    })
  );
  if (size === 0) return b.constant(i32, 0);
  const buffer = b.newSlot(i32, { kind: "local", size, align, offset: 0 });
  for (const { part, offset } of placed) b.store(part, b.offset(buffer, offset), WORD);
  return buffer;
}

function lowerVaArg(b: DagBuilder, list: Node, type: ValueType, lowering: Lowering): Node {
  const types = partTypes([type], lowering);
  const align = unnamedAlign(type, types[0], lowering);
  const step = storeBytes(types[0]);
  const next = b.load(i32, list, WORD);
  const start = align > 4 ? b.binary(Op.and, b.offset(next, align - 1), -align) : next;
  b.store(b.offset(start, step * types.length), list, WORD);
  return putTogether(b, [type], types.map((part, i) => b.load(part, b.offset(start, i * step), WORD)), lowering)[0];
}

/** The instructions trap on a wild address even when there is nothing to do. */
function inBulk(b: DagBuilder, instruction: Form, operands: readonly Node[]): readonly Node[] {
  const run = (): readonly Node[] => (b.node(Op.assembly, none, operands, 0, { form: instruction }), []);
  const size = operands[2];
  return constantOf(size)
    ? run()
    : ifElse(b, b.node(Op.setcc, i1, [size, b.constant(i32, 0)], Condition.ne), run, () => []);
}

/** Native conventions forgive a call that puts `...` elsewhere than its callee does. Here the callee must decide. */
function namedCountOf({ callee, namedCount, arguments: values }: CallSite): number | undefined {
  let global = callee.op === Op.symbol && callee.attribute === 0 ? callee.data as Global : undefined;
  while (global?.kind === "alias" && global.aliasee.kind === "global") global = global.aliasee.global;
  if (global?.kind !== "function" || global.isDeclaration && global.signature.attributes.has("no-prototype")) {
    return namedCount;
  }
  const { variadic, parameters } = global.signature.type;
  if (!variadic) return undefined;
  return values.length < parameters.length ? undefined : parameters.length;
}

function lowerCall(b: DagBuilder, site: CallSite, features: Features, lowering: Lowering): readonly Node[] | undefined {
  const { callee, result } = site;
  const bulk = BLOCK_HELPERS.get(callee.data);
  checkPassable(b, site.convention, [...site.arguments, result]);
  const namedCount = namedCountOf(site);
  const values = site.arguments.map((each) =>
    each.attributes.byval ? { ...each, members: [copyOf(b, each, lowering)] } : each
  );
  const slot = isReturnedInMemory(result, lowering) ? slotFor(b, result.members, lowering) : undefined;
  const parts = [
    ...slot ? [slot] : [],
    ...values.slice(0, namedCount).flatMap((each) => takeApart(b, each, lowering)),
    ...paddingFor(site.convention, values).map((type) => b.constant(type, 0)),
    ...namedCount === undefined ? [] : [bufferOf(b, values.slice(namedCount), lowering)],
  ];
  if (parts.length > MOST_PARAMETERS) {
    refuse(`Cannot compile this call: engines allow ${MOST_PARAMETERS} parameters`, b.position);
  }
  if (bulk && features.has("bulk-memory-opt")) return inBulk(b, bulk, parts);

  const results = bulk ? [i32] : slot ? [] : partTypes(result.members, lowering);
  const isDirect = callee.op === Op.symbol && callee.attribute === 0 && isFunction(callee.data as LinkSymbol);
  const mnemonic = isDirect ? "call" : "call_indirect";
  const traits = wasmTraits({
    immediates: isDirect ? "callee" : "calleeType",
    isRetyped: namedCount !== site.namedCount,
  });
  const operands = [callee, ...parts];
  const inputs = [isDirect ? symbol : use(I32), ...parts.map(({ type }) => use(classFor(type)))];
  const usesFrame = slot || namedCount !== undefined || site.arguments.some(({ attributes }) => attributes.byval);
  if (site.tail && features.has("tail-call") && !usesFrame && returnsAlike(result, lowering)) {
    const jump = form(isDirect ? "return_call" : "return_call_indirect", inputs, {
      ...traits,
      control: "return",
      isTailCall: true,
    });
    return void b.terminate(Op.tailCall, operands, [], { form: jump });
  }
  const transfer = form(mnemonic, [results.map((type) => def(classFor(type))), inputs], { ...traits, control: "call" });
  const call = transferTo(b, transfer, operands, features.has("exception-handling") ? site.unwind : undefined);
  if (slot) return loadMembers(b, result.members, slot, lowering);
  return putTogether(b, result.members, results.map((type) => b.node(Op.result, type, [call])), lowering);
}

/** Makes a call. If it may `unwind`, what follows it goes into a new block. */
export function transferTo(b: DagBuilder, transfer: Form, operands: readonly Node[], unwind: Edge | undefined): Node {
  const call = b.node(Op.call, none, operands, 0, { form: transfer, unwinds: unwind !== undefined });
  if (unwind) {
    const onward = b.newBlock();
    b.terminate(Op.jump, [], [edgeTo(onward), unwind]);
    b.continueIn(onward);
  }
  return call;
}

function returnsAlike({ type, attributes }: Passed<ValueType>, { function: { signature } }: Lowering): boolean {
  return type === signature.type.result && attributes.extension === signature.result.extension;
}
