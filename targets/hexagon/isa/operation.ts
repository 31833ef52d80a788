/**
 * Finds a statement's opcode, and what that asks of a packet.
 *
 * @module
 */

import { compounds, type Group, SUB_INSTRUCTIONS } from "./fused_opcodes.ts";
import { fit, NOT_EXTENDED, type Opcode, opcodesOf, type Statement } from "./opcode.ts";
import * as tables from "./opcodes.ts";

/** A kind of instruction, as far as packets care. */
export interface Unit {
  /** A bit for each slot that can run it; none if it must be alone. */
  readonly slots: number;
  /** A packet with an `exclusive` access has no other store. */
  readonly access?: "load" | "store" | "exclusive";
  readonly isJump?: boolean;
}

/** A statement, with the ways to encode it. */
export interface Operation<Label = unknown> {
  readonly statement: Statement<Label>;
  readonly opcode: Opcode;
  readonly unit: Unit;
  /** The place of the value that needs a constant extender, or `NOT_EXTENDED`. */
  readonly extended: number;
  /** Its spelling as half of a duplex. */
  readonly half: Half | undefined;
  /** Some compound has a part of its shape. */
  readonly mayCompound: boolean;
}

export interface Half {
  readonly opcode: Opcode;
  readonly group: Group;
}

export const SLOT_0 = 0b0001;
export const UPPER_SLOTS = 0b1100;
const MEMORY_SLOTS = 0b0011;

function units(): [string, Unit][] {
  return [
    [tables.SIMPLE, { slots: 0b1111 }],
    [tables.COMPLEX + tables.FLOATS, { slots: UPPER_SLOTS }],
    [tables.JUMPS, { slots: UPPER_SLOTS, isJump: true }],
    [tables.INDIRECT_JUMPS, { slots: 0b0100, isJump: true }],
    [tables.CONTROL_REGISTERS, { slots: 0b1000 }],
    [`${tables.loads()}\n${tables.RELEASE_FRAME}`, { slots: MEMORY_SLOTS, access: "load" }],
    [tables.stores(), { slots: MEMORY_SLOTS, access: "store" }],
    [tables.ALLOCATE_FRAME, { slots: SLOT_0, access: "store" }],
    [tables.newValueStores() + tables.updates(), { slots: SLOT_0, access: "exclusive" }],
    [tables.RELEASE_AND_RETURN, { slots: SLOT_0, access: "exclusive", isJump: true }],
    [tables.SOLITARY, { slots: 0 }],
  ];
}

/** All that has one shape. */
interface Candidates {
  readonly words: { readonly opcode: Opcode; readonly unit: Unit }[];
  readonly halves: Half[];
  /** The compounds that end in it, by the shape of their first part. */
  readonly compounds: Map<string, Opcode[]>;
  mayCompound: boolean;
}

let byShape: Map<string, Candidates> | undefined;

function readTables(): Map<string, Candidates> {
  const all = new Map<string, Candidates>();
  for (const [rows, unit] of units()) {
    for (const opcode of opcodesOf(rows)) {
      const { shape } = opcode;
      if (!all.has(shape)) all.set(shape, { words: [], halves: [], compounds: new Map(), mayCompound: false });
      all.get(shape)!.words.push({ opcode, unit });
    }
  }
  for (const [group, rows] of Object.entries(SUB_INSTRUCTIONS)) {
    for (const opcode of opcodesOf(rows)) all.get(opcode.shape)!.halves.push({ opcode, group: group as Group });
  }
  for (const opcode of opcodesOf(compounds())) {
    const [first, second] = opcode.shape.split(";");
    const jump = all.get(second)!;
    jump.compounds.set(first, [...jump.compounds.get(first) ?? [], opcode]);
    jump.mayCompound = true;
    all.get(first)!.mayCompound = true;
  }
  return all;
}

function candidatesFor(shape: string): Candidates | undefined {
  byShape ??= readTables();
  return byShape.get(shape);
}

export function isKnownShape(shape: string): boolean {
  return candidatesFor(shape) !== undefined;
}

/** `undefined` if the machine has no such instruction, or an operand does not fit. */
export function operationOf<Label>(statement: Statement<Label>): Operation<Label> | undefined {
  const candidates = candidatesFor(statement.shape);
  for (const { opcode, unit } of candidates?.words ?? []) {
    const extended = fit(opcode, statement);
    if (extended === undefined) continue;
    const half = candidates!.halves.find((each) => fit(each.opcode, statement) === extended);
    return { statement, opcode, unit, extended, half, mayCompound: candidates!.mayCompound };
  }
  return undefined;
}

/** The compound that does both, if there is one. Only a jump within the function is likely to be in its reach. */
export function compoundOf<Label>(first: Operation<Label>, jump: Operation<Label>): Operation<Label> | undefined {
  const { shape, values, reference } = jump.statement;
  if (!first.mayCompound || !reference?.isLocal || first.extended !== NOT_EXTENDED || jump.extended !== NOT_EXTENDED) {
    return undefined;
  }
  const opcodes = candidatesFor(shape)!.compounds.get(first.statement.shape);
  if (opcodes === undefined) return undefined;
  const statement: Statement<Label> = {
    shape: opcodes[0].shape,
    values: first.statement.values.concat(values),
    forced: NOT_EXTENDED,
    reference: { ...reference, at: first.statement.values.length + reference.at },
  };
  const opcode = opcodes.find((each) => fit(each, statement) === NOT_EXTENDED);
  return opcode && { statement, opcode, unit: jump.unit, extended: NOT_EXTENDED, half: undefined, mayCompound: false };
}
