/**
 * Strength reduction of the addresses in innermost loops.
 *
 * Addresses that differ by a constant form a family. If the machine can scale the loop's counter to a family's step, the
 * rest of the address is worked out before the loop. If not, the family gets a pointer that is stepped on each trip.
 *
 *     a[i * n + k]    row = a + i * n;  row[k]
 *     b[k * n + j]    p = b + j;        *p, p += n
 *
 * Either way a family takes one register, so a loop with many, or with a call, is left as it is.
 *
 * @module
 */

import { redraft, scalarConstant } from "../../../core/ir/drafts.ts";
import type { Instruction, MemoryInstruction, Phi } from "../../../core/ir/instruction.ts";
import { arrayType, integerType } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import { asksForSize } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, withIncoming } from "../editor.ts";
import { BYTE, isSameValue } from "../simplify/constants.ts";
import { callsOut } from "./copies.ts";
import { type Affine, Evolution } from "./evolution.ts";
import { nestOf } from "./form.ts";
import type { Loop, Nest } from "./loop.ts";
import { constantOf, emitOffset, emitSum, isZero, minus, offset, plus, type Site } from "./sum.ts";

const MOST_FAMILIES = 8;
/** How far apart a family's members may be, which most machines' offsets reach. */
const MOST_OFFSET = 2047n;
const MOST_OFFSET_IF_INDEXED = 1n << 24n;

interface Member {
  readonly access: MemoryInstruction;
  readonly block: number;
  readonly offset: bigint;
}

interface Family {
  readonly first: Affine;
  readonly members: Member[];
}

/** A counter of the loop, and what to multiply it by. */
interface Index {
  readonly counter: Local;
  readonly affine: Affine;
  readonly scale: number;
}

function familiesOf(evolution: Evolution): Family[] {
  const { nest, loop } = evolution;
  const reach = nest.context.lowering.target.legality.indexScales ? MOST_OFFSET_IF_INDEXED : MOST_OFFSET;
  const families: Family[] = [];
  for (const block of loop.blocks) {
    for (const access of nest.instructionsOf(block)) {
      if (callsOut(access)) return [];
      if (access.opcode !== "load" && access.opcode !== "store" || access.access.addressSpace !== 0) continue;
      const address = evolution.of(access.operands.at(-1)!);
      if (address === undefined || isZero(address.step)) continue;
      const offsetFrom = ({ first: { base, start, step } }: Family): bigint | undefined => {
        const isAlike = isSameValue(base!, address.base!) && isZero(minus(step, address.step));
        const offset = isAlike ? constantOf(minus(address.start, start)) : undefined;
        return offset !== undefined && -reach <= offset && offset <= reach ? offset : undefined;
      };
      const family = families.find((each) => offsetFrom(each) !== undefined);
      if (family !== undefined) family.members.push({ access, block, offset: offsetFrom(family)! });
      else if (families.push({ first: address, members: [{ access, block, offset: 0n }] }) > MOST_FAMILIES) return [];
    }
  }
  return families;
}

/** What the machine can multiply an index by, in all of the family's accesses. */
function scalesFor({ nest, loop }: Evolution, { members }: Family): readonly number[] {
  const { layout, target: { legality: { indexScales, indexesBySize } } } = nest.context.lowering;
  // A loop of one block may be unrolled, and its accesses then need constants.
  if (!indexesBySize || loop.blocks.length === 1 || members.some(({ offset }) => offset !== 0n)) {
    return indexScales ?? [];
  }
  const sizes = new Set(members.map(({ access }) => layout.sizeOf((access.result ?? access.operands[0]).type)));
  return sizes.size === 1 ? [1, ...sizes] : [1];
}

function indexFor(evolution: Evolution, family: Family): Index | undefined {
  const { step } = family.first;
  const scales = scalesFor(evolution, family);
  for (const { result, type } of evolution.nest.phisOf(evolution.loop.header)) {
    const affine = type === integerType(step.bits) ? evolution.of(result!) : undefined;
    const scale = affine && scales.find((each) => isZero(plus(step, affine.step, BigInt(-each))));
    if (scale !== undefined) return { counter: result!, affine: affine!, scale };
  }
  return undefined;
}

/** Whether the address is a constant away from a pointer that the loop steps, or from an element that a counter picks. */
function isReduced(nest: Nest, loop: Loop, address: Value, isIndexed: boolean): boolean {
  let definition = nest.definitionOf(address);
  const isConstantStep = (): boolean => definition!.operands.slice(1).every(({ kind }) => kind === "scalar");
  while (definition?.opcode === "getelementptr" && isConstantStep()) {
    definition = nest.definitionOf(definition.operands[0]);
  }
  if (definition?.opcode !== "getelementptr") return definition?.opcode === "phi";
  const [base, index, other] = definition.operands;
  return isIndexed && other === undefined && nest.isInvariant(loop, base) && nest.definitionOf(index)?.opcode === "phi";
}

class Reducer {
  editor: Editor | undefined;
  /** By access: the instructions that take its place. */
  readonly #rewritten = new Map<Instruction, Instruction[]>();

  constructor(readonly nest: Nest) {}

  reduce(loop: Loop): void {
    const { nest, nest: { parsed, context } } = this;
    const evolution = new Evolution(nest, loop);
    for (const family of familiesOf(evolution)) {
      const index = indexFor(evolution, family);
      const { members } = family;
      if (members.every(({ access }) => isReduced(nest, loop, access.operands.at(-1)!, index !== undefined))) continue;
      if (index === undefined && !members.some(({ block }) => dominates(parsed.flow, block, loop.latch))) continue;
      const editor = this.editor ??= new Editor(parsed, context);
      const before: Site = { editor, list: [], at: editor.terminatorOf(loop.preheader).position };
      if (index === undefined) this.#step(before, loop, family);
      else this.#index(before, family, index);
      editor.append(loop.preheader, before.list);
    }
    if (this.#rewritten.size === 0) return;
    for (const block of loop.blocks) {
      const edited = this.editor!.blocks[block];
      edited.instructions = edited.instructions.flatMap((each) => this.#rewritten.get(each) ?? each);
    }
    this.#rewritten.clear();
  }

  #index(before: Site, family: Family, { counter, affine, scale }: Index): void {
    const { editor } = before;
    const start = plus(family.first.start, affine.start, BigInt(-scale));
    const constant = editor.context.lowering.target.legality.indexScales ? start.constant : 0n;
    const origin = emitOffset(before, family.first.base, emitSum(before, offset(start, -constant)));
    const sourceType = arrayType(scale, BYTE);
    this.#rewrite(
      family,
      constant,
      ({ list, at }) => editor.compute(list, "getelementptr", origin.type, [origin, counter], at, { sourceType }),
    );
  }

  #step(before: Site, { preheader, header, latch }: Loop, family: Family): void {
    const { editor, at } = before;
    const { base, start, step } = family.first;
    const first = emitOffset(before, base, emitSum(before, start));
    const pointer = editor.make<Phi>("phi", first.type, [], at);
    const after: Site = { editor, list: [], at: editor.terminatorOf(latch).position };
    const next = emitOffset(after, pointer.result, emitSum(before, step));
    editor.blocks[header].instructions.unshift(withIncoming(pointer, [first, next], [preheader, latch]));
    editor.append(latch, after.list);
    this.#rewrite(family, 0n, () => pointer.result!);
  }

  #rewrite({ first, members }: Family, bias: bigint, emitAnchor: (site: Site) => Value): void {
    for (const { access, offset } of members) {
      const site: Site = { editor: this.editor!, list: [], at: access.position };
      const address = emitOffset(site, emitAnchor(site), scalarConstant(integerType(first.start.bits), bias + offset));
      this.#rewritten.set(access, [...site.list, redraft(access, access.operands.with(-1, address))]);
    }
  }
}

export function reduceAddresses(parsed: Parsed, context: Context): Parsed {
  const { function: owner, target: { legality, addressSpaces } } = context.lowering;
  // Where offsets may not wrap, or addresses lie in spaces, the back end needs to see them as they were written.
  if (asksForSize(owner) || legality.hasUnsignedOffsets || addressSpaces !== undefined) return parsed;
  const reducer = new Reducer(nestOf(parsed, context));
  for (const loop of reducer.nest.loops) if (loop.height === 0) reducer.reduce(loop);
  return reducer.editor?.finish() ?? parsed;
}
