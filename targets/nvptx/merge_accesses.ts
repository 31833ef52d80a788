/**
 * Merges loads, or stores, of neighbouring values into `v2` and `v4` accesses. That is how a vector, which has
 * become scalars by now, is moved whole again; and it serves a struct's fields just as well.
 *
 * Each access looks a short way ahead for others with the same form and base, as far as the first instruction that
 * might touch memory unseen. Loads meet at the first of them and stores at the last, so none may pass an access
 * that could be to the same bytes. A group must fill an aligned range.
 *
 * @module
 */

import { type Code, type Displacement, type Instruction, NO_SLOT } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import { NO_REGISTER, type Register } from "../../core/machine/register.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";
import { accessForm, alignOf, flagsOf, NON_COHERENT, shapeOf, spaceOf, VOLATILE, WIDEST_BYTES } from "./accesses.ts";
import { Space } from "./instructions.ts";
import type { AccessShape } from "./traits.ts";

const WINDOW = 48;

interface Access {
  /** Its place in the block. */
  readonly at: number;
  readonly instruction: Instruction;
  readonly shape: AccessShape;
  readonly base: Register;
  readonly target: Displacement;
  readonly qualifiers: number;
}

function avoidsMemory({ isPure, isInlineAssembly, template }: Form): boolean {
  return isPure || template.isEmpty && !isInlineAssembly;
}

function accessOf(instruction: Instruction, at: number): Access | undefined {
  const shape = shapeOf(instruction.form);
  if (!shape) return undefined;
  const [base, , target, qualifiers] = instruction.operands.slice(shape.lanes) as [
    Register,
    Register,
    Displacement,
    number,
  ];
  return qualifiers & VOLATILE ? undefined : { at, instruction, shape, base, target, qualifiers };
}

function haveSameBase(one: Access, other: Access): boolean {
  return one.base === other.base && one.target.slot === other.target.slot &&
    one.target.symbol === other.target.symbol &&
    spaceOf(one.qualifiers) === spaceOf(other.qualifiers);
}

/** Whether their order may matter. */
function conflict(one: Access, other: Access): boolean {
  if (one.shape.direction === "ld" && other.shape.direction === "ld") return false;
  if ((one.qualifiers | other.qualifiers) & NON_COHERENT) return false;
  const end = ({ target, shape }: Access): number => target.offset + shape.bytes * shape.lanes;
  if (haveSameBase(one, other)) return one.target.offset < end(other) && other.target.offset < end(one);
  if (one.base === NO_REGISTER && other.base === NO_REGISTER && one.target.slot !== other.target.slot) return false;
  const first = spaceOf(one.qualifiers);
  const second = spaceOf(other.qualifiers);
  return first === second || first === Space.generic || second === Space.generic;
}

/** `lead`, and the accesses after it that could join it. */
function partnersOf(lead: Access, list: readonly (Instruction | undefined)[]): Access[] {
  const partners = [lead];
  const passed = [lead];
  const isLoad = lead.shape.direction === "ld";
  for (let at = lead.at + 1; at < Math.min(list.length, lead.at + WINDOW); at++) {
    const next = list[at];
    if (!next || avoidsMemory(next.form)) continue;
    const access = accessOf(next, at);
    if (!access || !isLoad && partners.some((each) => conflict(each, access))) break;
    const isAlike = access.shape === lead.shape && haveSameBase(lead, access) &&
      flagsOf(access.qualifiers) === flagsOf(lead.qualifiers);
    if (isAlike && !(isLoad && passed.some((each) => conflict(each, access)))) partners.push(access);
    passed.push(access);
  }
  return partners;
}

function isAligned({ target, qualifiers }: Access, bytes: number, { slots }: Code): boolean {
  const align = target.slot !== NO_SLOT ? slots[target.slot].align : target.symbol?.align ?? 1;
  return alignOf(qualifiers) >= bytes || align >= bytes && target.offset % bytes === 0;
}

/** The largest group that has the first partner in it, by address. */
function groupOf(partners: readonly Access[], code: Code): Access[] | undefined {
  const [{ shape: { bytes }, target: { offset } }] = partners;
  for (const lanes of bytes * 4 <= WIDEST_BYTES ? [4, 2] : [2]) {
    for (let start = offset; start > offset - lanes * bytes; start -= bytes) {
      const group = Array.from(
        { length: lanes },
        (_, i) => partners.find(({ target }) => target.offset === start + i * bytes),
      );
      if (group.every((each) => each !== undefined) && isAligned(group[0], lanes * bytes, code)) return group;
    }
  }
  return undefined;
}

function mergeInBlock(instructions: readonly Instruction[], code: Code): Instruction[] {
  const list: (Instruction | undefined)[] = instructions.slice();
  for (let at = 0; at < list.length; at++) {
    const lead = list[at] && accessOf(list[at]!, at);
    if (lead?.shape.lanes !== 1) continue;
    const partners = partnersOf(lead, list);
    const group = partners.length > 1 && groupOf(partners, code);
    if (!group) continue;
    const { direction, element, value } = lead.shape;
    const { operands, position } = group[0].instruction;
    for (const each of group) list[each.at] = undefined;
    list[direction === "ld" ? at : Math.max(...group.map((each) => each.at))] = {
      form: accessForm(direction, element, value, group.length),
      operands: [...group.map(({ instruction }) => instruction.operands[0]), ...operands.slice(1)],
      position,
    };
  }
  return list.filter((each) => each !== undefined);
}

export function mergeAccesses(code: Code, lowering: Lowering): Code {
  if (!optimizes(lowering)) return code;
  return {
    ...code,
    blocks: code.blocks.map((block) => ({ ...block, instructions: mergeInBlock(block.instructions, code) })),
  };
}
