/**
 * Gathers a loop's loads and stores into groups, each of which becomes one vector access.
 *
 * A group's loads all happen where the first did, and its stores where the last did. No access is added that some trip
 * did not make, save for loads that cannot fault.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import type { Computation, Instruction, MemoryInstruction } from "../../../core/ir/instruction.ts";
import type { Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import type { Affine, Evolution } from "../loops/evolution.ts";
import { constantOf, keyOfTerms } from "../loops/sum.ts";
import type { Assumptions } from "./assumptions.ts";
import { type CostRow, LANE_WIDTHS, laneBitsOf } from "./costs.ts";
import type { FlatBody } from "./flatten.ts";

/** Addresses that move together, a constant distance apart. */
export interface Stream {
  readonly key: string;
  /** The first trip's address, less the constant. */
  readonly origin: Affine;
  /** In bytes. It is `NaN` for an access that is indexed by data, which has a stream to itself. */
  readonly stride: number;
}

export interface Access {
  readonly instruction: MemoryInstruction;
  readonly block: number;
  /** Its place among the flat body's accesses. */
  readonly order: number;
  readonly stream: Stream;
  /** From its stream's origin. */
  readonly offset: number;
  readonly type: Type;
  readonly size: number;
}

export interface Group {
  readonly isStore: boolean;
  /** In order. They have one stream and one type. */
  readonly members: readonly Access[];
  /** The least of their offsets. */
  readonly offset: number;
  /** `uniform` is one address for all trips, and the last two take a scalar access for each lane. */
  readonly shape: "consecutive" | "reversed" | "interleaved" | "uniform" | "scattered" | "indexed";
}

/** Offsets and strides below this stay exact as numbers, and do not wrap in 32 bits. */
const FARTHEST = 1n << 24n;

export function interleaveRow(factor: number): CostRow {
  return `interleave${factor}` as CostRow;
}

/** For an access to an element that the data choose: the `getelementptr`, of which only one index varies. */
export function lookupOf({ operands }: Instruction, body: FlatBody): Computation | undefined {
  const step = body.definitionOf(operands.at(-1)!);
  if (step?.opcode !== "getelementptr" || !body.isInvariant(step.operands[0])) return undefined;
  return step.operands.filter((operand) => !body.isInvariant(operand)).length === 1 ? step : undefined;
}

function accessesOf(body: FlatBody, evolution: Evolution, assumptions: Assumptions): Access[] | undefined {
  const accesses: Access[] = [];
  const streams = new Map<string, Stream>();

  function placeOf(instruction: MemoryInstruction): Pick<Access, "stream" | "offset"> | undefined {
    const address = assumptions.addressOf(instruction.operands.at(-1)!);
    if (address === undefined) {
      const table = lookupOf(instruction, body)?.operands[0];
      const origin = table && evolution.of(table);
      return origin && { stream: { key: "", origin, stride: NaN }, offset: 0 };
    }
    const { start } = address;
    const stride = constantOf(address.step) ?? FARTHEST;
    if ([stride, start.constant].some((bytes) => bytes >= FARTHEST || bytes <= -FARTHEST)) return undefined;
    const key = `${stride} ${keyOfTerms(start)} ${keyOfTerms(evolution.numberAtStart(address))}`;
    const origin = { ...address, start: { ...start, constant: 0n } };
    if (!streams.has(key)) streams.set(key, { key, origin, stride: Number(stride) });
    return { stream: streams.get(key)!, offset: Number(start.constant) };
  }

  for (const block of body.order) {
    for (const instruction of body.nest.instructionsOf(block)) {
      if (instruction.opcode !== "load" && instruction.opcode !== "store") continue;
      const { access, operands } = instruction;
      const { type } = instruction.opcode === "load" ? instruction : operands[0];
      const size = type.kind === "vector" ? 0 : laneBitsOf(type, body.editor.context.lowering) / 8;
      const place = size >= 1 && isPlain(access) && access.addressSpace === 0 && placeOf(instruction);
      if (!place) return undefined;
      accesses.push({ instruction, block, order: accesses.length, type, size, ...place });
    }
  }
  return accesses;
}

export function isIndexed({ stream }: Access): boolean {
  return Number.isNaN(stream.stride);
}

export function isStore({ instruction }: Access): boolean {
  return instruction.opcode === "store";
}

function isSamePlace(a: Access, b: Access): boolean {
  return a.stream === b.stream && a.offset === b.offset && a.type === b.type;
}

/** How many bytes are surely there at a pointer. */
function bytesAt(base: Value | undefined, body: FlatBody): number {
  const variable = base?.kind === "global" && base.global.kind === "variable" ? base.global : undefined;
  if (!variable || variable.isDeclaration || !["external", "internal", "private"].includes(variable.linkage)) return 0;
  return body.editor.context.lowering.layout.sizeOf(variable.valueType);
}

/** Whether a conditional access may be made on every trip. */
function isSafe(access: Access, all: readonly Access[], body: FlatBody, trips: number | undefined): boolean {
  const alike = all.filter((other) => isSamePlace(access, other) && (isStore(other) || !isStore(access)));
  if (body.isCoveredBy(alike.map(({ block }) => block))) return true;
  const { stream: { origin, stride }, offset, size } = access;
  if (isStore(access) || isIndexed(access) || origin.start.terms.length > 0) return false;
  const last = stride === 0 ? offset : offset + stride * ((trips ?? Infinity) - 1);
  return Math.min(offset, last) >= 0 && Math.max(offset, last) + size <= bytesAt(origin.base, body);
}

/** Whether shuffles beat scalar accesses, for so many of each structure's fields. */
function paysToInterleave(
  { stream, size }: Access,
  fields: number,
  { operations, registerBits }: VectorCosts,
): boolean {
  const priceOf = (row: CostRow): number => operations[row]?.[LANE_WIDTHS.indexOf(size * 8)] ?? Infinity;
  const factor = stream.stride / size;
  return factor + fields * priceOf(interleaveRow(factor)) < fields * registerBits / 8 / size * (1 + priceOf("lane"));
}

/** The group of the access with the least offset. */
function groupOf(lead: Access, left: readonly Access[], costs: VectorCosts): Group {
  const { stream: { stride }, offset, size } = lead;
  const kin = left.filter((other) =>
    other.stream === lead.stream && other.type === lead.type && isStore(other) === isStore(lead)
  ).sort((a, b) => a.order - b.order);
  const group = (shape: Group["shape"], members: Access[]): Group => ({
    isStore: isStore(lead),
    members,
    offset,
    shape,
  });
  const alone = isStore(lead) ? kin.filter((other) => other.offset === offset) : [lead];
  if (isIndexed(lead)) return group("indexed", alone);
  if (stride === 0) return group("uniform", alone);
  if (Math.abs(stride) === size) return group(stride > 0 ? "consecutive" : "reversed", alone);

  const members = kin.filter((other) => other.offset < offset + stride && (other.offset - offset) % size === 0);
  const fields = new Set(members.map((member) => member.offset)).size;
  const isWhole = !isStore(lead) || fields * size === stride;
  return isWhole && paysToInterleave(lead, fields, costs) ? group("interleaved", members) : group("scattered", alone);
}

/** Where among the accesses the group's own happens. */
export function orderOf({ isStore, members }: Group): number {
  return members.at(isStore ? -1 : 0)!.order;
}

/** Whether the group reads past its last field, which is safe only if another trip follows. */
export function hasTrailingGap({ shape, members, offset }: Group): boolean {
  return shape === "interleaved" && !members.some((each) => each.offset + each.size === offset + each.stream.stride);
}

/** In the order in which they happen. There are none if some access cannot be vectorized. */
export function groupsOf(
  body: FlatBody,
  evolution: Evolution,
  assumptions: Assumptions,
  trips: number | undefined,
  costs: VectorCosts,
): Group[] | undefined {
  const all = accessesOf(body, evolution, assumptions);
  if (!all?.every((access) => body.alwaysRuns(access.block) || isSafe(access, all, body, trips))) return undefined;
  if (all.some((access) => isStore(access) && access.stream.stride === 0)) return undefined;
  const groups: Group[] = [];
  for (let left = all.toSorted((a, b) => a.offset - b.offset); left.length > 0;) {
    const group = groupOf(left[0], left, costs);
    groups.push(group);
    left = left.filter((access) => !group.members.includes(access));
  }
  return groups.sort((a, b) => orderOf(a) - orderOf(b));
}
