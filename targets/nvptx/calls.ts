/**
 * Calls. Each is one instruction to us: a PTX block that declares the arguments' variables, fills them, calls, and
 * reads the result, since nothing may come between those steps.
 *
 * @module
 */

import { accessAt, plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { integer, none } from "../../core/dag/value_type.ts";
import type { Global, GlobalFunction } from "../../core/ir/module.ts";
import { VOID } from "../../core/ir/type.ts";
import { form, symbol } from "../../core/machine/form.ts";
import { alignUp, nextPowerOfTwo } from "../../core/support/bits.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { CallSite, Lowering, Passed } from "../../core/target/target.ts";
import { membersOf } from "../../passes/lower/build/members.ts";
import { accessLines, type Chunk, crossingOf, rawChunks } from "./chunks.ts";
import { input, output, source } from "./instructions.ts";
import { isKernel } from "./kernels.ts";
import {
  declareParameter,
  deviceParameter,
  isAlike,
  listParameter,
  type Parameter,
  type Prototype,
  prototypeOf,
} from "./prototype.ts";

/** PTX can write an argument only at constant offsets, so each chunk of a copy costs a line. */
const MOST_COPIED_BYTES = 1 << 20;

const CONVENTIONS = ["ccc", "fastcc", "coldcc", "ptx_device", "ptx_kernel", "cc71", "cc72"];

export function checkConvention(b: DagBuilder, convention: string): void {
  if (!CONVENTIONS.includes(convention)) {
    refuse(`Cannot compile the calling convention "${convention}" for nvptx64`, b.position);
  }
}

/** Chunks, and the node that each holds. */
interface Sent {
  readonly chunks: readonly Chunk[];
  readonly values: readonly Node[];
}

export function lowerCall(b: DagBuilder, site: CallSite, lowering: Lowering): readonly Node[] {
  if (site.unwind) refuse("Cannot compile invoke for nvptx64: PTX has no exceptions", b.position);
  checkConvention(b, site.convention);
  const { layout, module, pointer } = lowering;
  const named = site.arguments.slice(0, site.namedCount);
  const parameterOf = ({ type, attributes }: Passed<unknown>): Parameter => deviceParameter(type!, attributes, layout);
  const own: Prototype = {
    parameters: named.map(parameterOf).concat(site.namedCount === undefined ? [] : [listParameter(layout)]),
    result: site.result.type === VOID ? undefined : parameterOf(site.result),
  };
  // `ptxas` rejects a direct call that disagrees with its callee, which C allows as long as it does not run.
  const callee = namedCallee(site.callee);
  const declared = callee && prototypeOf(callee, module);
  if (callee && isKernel(callee, module)) refuse(`Cannot call the kernel "@${callee.name}"`, b.position);
  const isDirect = declared !== undefined && isAlike(own, declared);
  const prototype = isDirect ? declared : own;

  const sent = named.map((argument, i) => send(b, argument, prototype.parameters[i], lowering));
  if (site.namedCount !== undefined) {
    const list = packVariadic(b, site.arguments.slice(site.namedCount), lowering);
    sent.push({ chunks: [{ type: pointer, bytes: pointer.bits / 8, offset: 0 }], values: [list] });
  }
  const crossing = prototype.result && crossingOf(site.result, prototype.result, lowering);
  const received = crossing?.chunks ?? [];
  const values = sent.flatMap((each) => each.values);
  const call = b.node(Op.call, none, [site.callee, ...values], 0, {
    form: form(callTemplate(prototype, sent, received, isDirect), [
      received.map(({ type }) => output(type)),
      isDirect ? symbol : input(pointer),
      values.map(({ type }) => source(type)),
    ], { control: "call" }),
  });
  return crossing?.assemble(b, received.map(({ type }, i) => b.node(Op.result, type, [call], i))) ?? [];
}

function namedCallee({ op, attribute, data }: Node): GlobalFunction | undefined {
  const global = data as Global;
  return op === Op.symbol && attribute === 0 && global.kind === "function" ? global : undefined;
}

function callTemplate(
  { parameters, result }: Prototype,
  sent: readonly Sent[],
  received: readonly Chunk[],
  isDirect: boolean,
): string {
  const names = parameters.map((_, i) => `$argument${i}`);
  const callee = received.length;
  const unnamed = (list: readonly Parameter[]): string => list.map((each) => declareParameter(each, "_")).join(", ");
  let next = callee + 1;
  const lines = [
    parameters.map((parameter, i) => `${declareParameter(parameter, names[i])};`),
    result ? `${declareParameter(result, "$result")};` : [],
    isDirect ? [] : `$prototype: .callprototype (${unnamed(result ? [result] : [])}) _ (${unnamed(parameters)});`,
    sent.flatMap(({ chunks }, i) => {
      const first = next;
      next += chunks.length;
      return accessLines("st", names[i], chunks, parameters[i], first);
    }),
    `${isDirect ? "call.uni" : "call"} ${result ? "($result), " : ""}{${callee}}, (${names.join(", ")})${
      isDirect ? "" : ", $prototype"
    };`,
    result ? accessLines("ld", "$result", received, result, 0) : [],
  ];
  return `{{\n${lines.flat().join("\n")}\n}`;
}

function send(b: DagBuilder, argument: Passed<Node>, parameter: Parameter, lowering: Lowering): Sent {
  if (argument.attributes.byval) return readCopy(b, argument, parameter.align, lowering);
  const { chunks, take } = crossingOf(argument, parameter, lowering);
  return { chunks, values: take(b, argument.members) };
}

/** The bytes behind a `byval` pointer, in chunks that suit a destination of this alignment. */
function readCopy(b: DagBuilder, argument: Passed<Node>, targetAlign: number, { layout }: Lowering): Sent {
  const { members: [address], attributes: { byval, align }, type } = argument;
  const size = layout.sizeOf(byval!);
  if (size > MOST_COPIED_BYTES) refuse(`Cannot pass ${size} bytes by value: the limit is 1 MiB`, b.position);
  if (type?.kind === "pointer" && type.addressSpace !== 0) {
    refuse(`Cannot pass a byval pointer of address space ${type.addressSpace}: not supported`, b.position);
  }
  const access = plainAccess(align || layout.alignOf(byval!));
  const chunks = rawChunks(size, Math.min(access.align, targetAlign));
  const read = ({ type, bytes, offset }: Chunk): Node =>
    b.resize(b.load(integer(bytes * 8), b.offset(address, offset), accessAt(access, offset)), type);
  return { chunks, values: chunks.map(read) };
}

/** A function's calls share their buffers, since each fills its own just before it is made. */
const buffers = new WeakMap<DagBuilder, Map<string, Node>>();

function bufferFor(b: DagBuilder, bytes: number, align: number, { pointer }: Lowering): Node {
  const known = buffers.get(b) ?? buffers.set(b, new Map()).get(b)!;
  const size = nextPowerOfTwo(Math.max(bytes, align));
  const key = `${size} ${align}`;
  if (!known.has(key)) known.set(key, b.newSlot(pointer, { kind: "local", size, align, offset: 0 }));
  return known.get(key)!;
}

/** The arguments past the named ones lie in local memory like the fields of a struct. Gives their address. */
function packVariadic(b: DagBuilder, rest: readonly Passed<Node>[], lowering: Lowering): Node {
  const { layout, pointer } = lowering;
  if (rest.length === 0) return b.constant(pointer, 0);
  let end = 0;
  let most = 8;
  const stored = rest.flatMap((argument) => {
    const { byval, align: stated } = argument.attributes;
    const type = byval ?? argument.type!;
    // A C callee looks for a struct at its alignment in C, which its IR type need not have.
    const align = byval && stated || layout.alignOf(type);
    const start = alignUp(end, align);
    end = start + layout.sizeOf(type);
    most = Math.max(most, align);
    if (!byval) {
      return membersOf(type, layout).offsets.map((offset, i) => ({ value: argument.members[i], at: start + offset }));
    }
    const { chunks, values } = readCopy(b, argument, align, lowering);
    return chunks.map(({ bytes, offset }, i) => ({
      value: b.resize(values[i], integer(bytes * 8)),
      at: start + offset,
    }));
  });
  const buffer = bufferFor(b, end, most, lowering);
  for (const { value, at } of stored) b.store(value, b.offset(buffer, at), accessAt(plainAccess(most), at));
  return buffer;
}
