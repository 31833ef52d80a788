/**
 * A function's own side of the ABI: its parameters, its result, its variadic arguments and its stack.
 *
 * @module
 */

import { accessAt, plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { i64, integer, none, storeBytes, type ValueType } from "../../core/dag/value_type.ts";
import type { Code, Instruction } from "../../core/machine/code.ts";
import { form } from "../../core/machine/form.ts";
import { alignUp } from "../../core/support/bits.ts";
import { refuse } from "../../core/support/refusal.ts";
import { TO_GENERIC } from "../../core/target/address_space.ts";
import { type ActionEntry, actions } from "../../core/target/legality.ts";
import { type Abi, type FunctionEntry, type Lowering, optimizes, type Passed } from "../../core/target/target.ts";
import { checkConvention, lowerCall } from "./calls.ts";
import { accessesOf, accessLine, accessLines, type Chunk, crossingOf, rawChunks } from "./chunks.ts";
import { input, output, pure, source, Space } from "./instructions.ts";
import { isGridConstant, isKernel } from "./kernels.ts";
import { type Parameter, parameterName, prototypeOf, RETURN_NAME } from "./prototype.ts";
import { ptxTraits, ptxTraitsOf } from "./traits.ts";
import { isAvailable } from "./versions.ts";

/** A larger `byval` parameter would not move into registers, so it is used where it lies. */
const MOST_COPIED_BYTES = 256;

const POINTER_BYTES = 8;

export const ABI: Abi = {
  lowerEntry,
  lowerCall,
  lowerLandingPad: (b) => refuse("Cannot compile a landing pad for nvptx64: PTX has no exceptions", b.position),
  lowerThreadLocal: (b) => refuse("Cannot compile a thread-local variable for nvptx64: PTX has none", b.position),
  lowerVaArg,
  vaListBytes: POINTER_BYTES,
  stackAlign: 8,
};

function lowerEntry(
  b: DagBuilder,
  passed: readonly Passed<ValueType>[],
  returned: Passed<ValueType>,
  lowering: Lowering,
): FunctionEntry {
  const { function: owner, module, pointer } = lowering;
  const { convention, type: { variadic } } = owner.signature;
  const { parameters, result } = prototypeOf(owner, module);
  checkConvention(b, convention);
  if (isKernel(owner, module) && (result || variadic)) {
    refuse(`Cannot compile the kernel "@${owner.name}": it ${result ? "returns a value" : "is variadic"}`, b.position);
  }
  const received = passed.map((each, i) => {
    if (each.attributes.byval) return [receiveCopy(b, i, parameters[i], each, lowering)];
    const { chunks, assemble } = crossingOf(each, parameters[i], lowering);
    return assemble(b, receive(b, i, parameters[i], chunks));
  });
  const whole: Chunk = { type: pointer, bytes: POINTER_BYTES, offset: 0 };
  const rest = variadic ? receive(b, passed.length, parameters.at(-1)!, [whole])[0] : undefined;

  const crossing = result && crossingOf(returned, result, lowering);
  const chunks = crossing?.chunks ?? [];
  const lines = [...result ? accessLines("st", RETURN_NAME, chunks, result, 0) : [], "ret;"];
  const exit = { form: form(lines.join("\n"), chunks.map(({ type }) => source(type)), { control: "return" }) };
  return {
    parameters: received,
    lowerReturn: (members) => void b.terminate(Op.return, crossing?.take(b, members) ?? [], [], exit),
    lowerVaStart: (list) => void b.store(rest!, list, plainAccess(POINTER_BYTES)),
  };
}

function receive(b: DagBuilder, index: number, parameter: Parameter, chunks: readonly Chunk[]): Node[] {
  return accessesOf(chunks, parameter).flatMap((access) => {
    const load = form(
      accessLine("ld", parameterName(index), access, 0),
      access.map(({ type }) => output(type)),
      ptxTraits({ readsParameter: true }),
    );
    const node = b.node(Op.receive, none, [], 0, { form: load });
    return access.map(({ type }, i) => b.node(Op.result, type, [node], i));
  });
}

/** Drops the reads of parameters that nothing uses. */
export function dropUnusedParameters(code: Code): Code {
  const used = new Set<unknown>();
  for (const { instructions, edges } of code.blocks) {
    for (const { form: { registers, defCount }, operands } of instructions) {
      for (let i = defCount; i < registers.length; i++) used.add(operands[registers[i]]);
    }
    for (const edge of edges) for (const register of edge.arguments) used.add(register);
  }
  const isNeeded = ({ form, operands }: Instruction): boolean =>
    !ptxTraitsOf(form).readsParameter || operands.slice(0, form.defCount).some((register) => used.has(register));
  const [entry] = code.blocks;
  return { ...code, blocks: code.blocks.with(0, { ...entry, instructions: entry.instructions.filter(isNeeded) }) };
}

/**
 * Where a `byval` parameter is used with no copy, if it is. A kernel's lies in memory that all threads share and none
 * may write; should its address escape, it needs `cvta.param`.
 */
function spaceInPlace(index: number, size: number, lowering: Lowering): Space | undefined {
  const { function: owner, module } = lowering;
  const { keywords } = owner.signature.parameters[index];
  if (!isKernel(owner, module)) return size > MOST_COPIED_BYTES ? Space.local : undefined;
  const isOnlyRead = keywords.has("readonly") && optimizes(lowering) && isAvailable("cvta.param", lowering);
  return isOnlyRead || isGridConstant(owner, module, index) ? Space.param : undefined;
}

/** The address of a `byval` parameter. */
function receiveCopy(
  b: DagBuilder,
  index: number,
  parameter: Parameter,
  { type, attributes }: Passed<ValueType>,
  lowering: Lowering,
): Node {
  const { pointer } = lowering;
  const { size } = parameter;
  if (type?.kind === "pointer" && type.addressSpace !== 0) {
    refuse(`Cannot compile a byval parameter of address space ${type.addressSpace}: not supported`, b.position);
  }
  const align = Math.max(parameter.align, attributes.align);
  const space = align === parameter.align ? spaceInPlace(index, size, lowering) : undefined;
  if (space !== undefined) {
    const locate = pure(`mov.b64 {0}, ${parameterName(index)};`, [output(pointer)]);
    const address = b.node(Op.result, pointer, [b.node(Op.receive, none, [], 0, { form: locate })]);
    return b.node(TO_GENERIC, pointer, [address], space);
  }
  const slot = b.newSlot(pointer, { kind: "local", size, align, offset: 0 });
  const chunks = rawChunks(size, parameter.align);
  receive(b, index, parameter, chunks).forEach((value, i) => {
    const { bytes, offset } = chunks[i];
    b.store(b.resize(value, integer(bytes * 8)), b.offset(slot, offset), accessAt(plainAccess(align), offset));
  });
  return slot;
}

function lowerVaArg(b: DagBuilder, list: Node, type: ValueType, { layout, pointer }: Lowering): Node {
  const align = layout.alignOfValue(type);
  const cursor = plainAccess(POINTER_BYTES);
  const address = b.binary(Op.and, b.offset(b.load(pointer, list, cursor), align - 1), -align);
  b.store(b.offset(address, alignUp(storeBytes(type), align)), list, cursor);
  return b.load(type, address, plainAccess(align));
}

/** An instruction with an effect, which yields a pointer unless the node yields nothing. */
function onStack(b: DagBuilder, { type, operands }: Node, template: string): Node {
  const specs = [...type === none ? [] : [output(i64)], ...operands.map(() => input(i64))];
  const node = b.node(Op.assembly, none, operands, 0, { form: form(template, specs) });
  return type === none ? node : b.node(Op.result, type, [node]);
}

export function stackActions(): ActionEntry[] {
  const allocate = (node: Node, b: DagBuilder): Node =>
    onStack(b, node, `alloca.u64 {0}, {1}, ${Math.max(node.attribute, ABI.stackAlign)};\ncvta.local.u64 {0}, {0};`);
  return [
    actions(allocate, [Op.dynamicAlloca], [i64]),
    actions((node, b) => onStack(b, node, "stacksave.u64 {0};"), [Op.stackSave], [i64]),
    actions((node, b) => onStack(b, node, "stackrestore.u64 {0};"), [Op.stackRestore], [none]),
    // Null is the answer for an address that cannot be told.
    actions((node, b) => b.constant(node.type, 0), [Op.frameAddress, Op.returnAddress], [i64]),
  ];
}
