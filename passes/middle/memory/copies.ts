/**
 * Copy forwarding. A `memcpy` or a `byval` argument that reads a stack slot, just filled by another copy, reads that
 * copy's source instead. The slot is then mostly dead.
 *
 * @module
 */

import { redraft, scalarConstant } from "../../../core/ir/drafts.ts";
import type { Call, Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { Touch } from "../effects.ts";
import { BYTE } from "../simplify/constants.ts";
import { indexTypeOf } from "../simplify/pointers.ts";
import { hasAny } from "./accesses.ts";
import { distance } from "./address.ts";
import { Alias, Aliases, type Location } from "./alias.ts";
import { isCall, isCopy, transferOf } from "./calls.ts";
import { mergeTags } from "./type_based.ts";

/** How many instructions may lie between the two copies. */
const BUDGET = 80;

/** Where the bytes of a location were copied from, and still are. */
interface Original {
  readonly pointer: Value;
  readonly offset: number;
  readonly align: number;
  readonly location: Location;
}

export function forwardCopies(parsed: Parsed, context: Context): Parsed {
  if (!hasAny(parsed, isCopy)) return parsed;
  const editor = new Editor(parsed, context);
  const aliases = new Aliases(editor);
  let isChanged = false;
  for (const block of parsed.flow.order) {
    const edited = editor.blocks[block];
    const { instructions } = edited;
    edited.instructions = [];
    for (const instruction of instructions) {
      const forwarded = isCall(instruction) ? forward(instruction, block, aliases) : instruction;
      edited.instructions.push(forwarded);
      isChanged ||= forwarded !== instruction;
    }
  }
  return isChanged ? editor.finish() : parsed;
}

/** Requires: the block's list ends just before the call. */
function forward(call: Call, block: number, aliases: Aliases): Call {
  if (isCopy(call)) {
    const original = originalOf(aliases.sourceOf(call), block, aliases);
    if (original === undefined || original.pointer.type !== call.operands[2].type) return call;
    const mayOverlap = aliases.alias(original.location, aliases.destinationOf(call)) === Alias.may;
    return mayOverlap && transferOf(call) === "memcpy" ? call : reading(call, 1, original, block, aliases);
  }
  let forwarded = call;
  const { parameters } = call.signature;
  for (let i = 0; i < parameters.length; i++) {
    const { byval, align } = parameters[i];
    if (byval === undefined || align === 0 || call.tail === "musttail") continue;
    const argument = call.operands[i + 1];
    const original = originalOf(aliases.locationAt(argument, aliases.layout.sizeOf(byval)), block, aliases);
    if (original === undefined || original.align < align || original.pointer.type !== argument.type) continue;
    forwarded = reading(forwarded, i, { ...original, align }, block, aliases);
  }
  return forwarded;
}

/** Looks back from the end of the block's list, as far as a join. */
function originalOf(location: Location, start: number, aliases: Aliases): Original | undefined {
  const { blocks, parsed: { flow } } = aliases.editor;
  if (location.size === Infinity || aliases.definitionOf(location.address.base)?.opcode !== "alloca") return undefined;
  const passed: Instruction[] = [];
  for (let sources: readonly number[] = [start]; sources.length === 1; sources = flow.predecessors[sources[0]]) {
    const { instructions } = blocks[sources[0]];
    for (let index = instructions.length - 1; index >= 0; index--) {
      const instruction = instructions[index];
      if (passed.push(instruction) > BUDGET) return undefined;
      if ((aliases.touch(instruction, location) & Touch.write) === 0) continue;
      const original = isCopy(instruction) ? copiedBy(instruction as Call, location, aliases) : undefined;
      if (original === undefined) return undefined;
      // A `memcpy` leaves its own source as it was, and a `memmove` need not.
      if (transferOf(instruction) === "memcpy") passed.pop();
      return passed.some((each) => aliases.touch(each, original.location) & Touch.write) ? undefined : original;
    }
  }
  return undefined;
}

function copiedBy(copy: Call, { address, size }: Location, aliases: Aliases): Original | undefined {
  const destination = aliases.destinationOf(copy);
  const offset = distance(destination.address, address);
  if (offset === undefined || offset < 0 || destination.size === Infinity || offset + size > destination.size) {
    return undefined;
  }
  const source = aliases.sourceOf(copy);
  const location = { ...source, address: { ...source.address, offset: source.address.offset + offset }, size };
  const aligned = Math.max(copy.signature.parameters[1].align, 1) | offset;
  return { pointer: copy.operands[2], offset, align: aligned & -aligned, location };
}

/** The call with the original in place of an argument. */
function reading(
  call: Call,
  index: number,
  { pointer, offset, align, location }: Original,
  block: number,
  { editor, layout }: Aliases,
): Call {
  const step = [pointer, scalarConstant(indexTypeOf(pointer.type, layout), BigInt(offset))];
  const list = editor.blocks[block].instructions;
  const argument = offset === 0
    ? pointer
    : editor.compute(list, "getelementptr", pointer.type, step, call.position, { sourceType: BYTE });
  const draft = redraft(call, call.operands.with(index + 1, argument));
  const { parameters } = call.signature;
  if (parameters[index].align !== align) {
    draft.signature = { ...call.signature, parameters: parameters.with(index, { ...parameters[index], align }) };
  }
  draft.tag = mergeTags(call.tag, location.tag);
  if (call.tail === "tail") draft.tail = "none";
  return draft;
}
