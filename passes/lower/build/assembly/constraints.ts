/**
 * Reads the constraint string of inline assembly, and pairs each constraint with its argument or result.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { integer, none, type ValueType } from "../../../../core/dag/value_type.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../../core/ir/layout.ts";
import { holdsScalable, isAggregate, type Type } from "../../../../core/ir/type.ts";
import type { BlockAddress } from "../../../../core/ir/value.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import { membersOf } from "../members.ts";
import { genericAddress, separateSpaceOf, spaceOf } from "../pointers.ts";
import type { Values } from "../values.ts";

export interface AssemblyOperand {
  readonly constraint: string;
  /** What `|` separates. Each lists codes: letters, names in braces, and numbers of outputs. */
  readonly alternatives: readonly (readonly string[])[];
  readonly isOutput: boolean;
  readonly isEarly: boolean;
  /** `none` for memory that no register could hold. */
  readonly type: ValueType;
  /** The value of a direct input. */
  readonly value: Node | undefined;
  /** The address of an indirect operand. */
  readonly address: Node | undefined;
  /** The number of the separate space, such as an x86 segment, that `address` is in. */
  readonly space?: number;
  /** Its value is the address of a block. */
  readonly isLabel: boolean;
}

/** Where an `asm goto` may jump. */
export interface Labels {
  /** One for each `!` constraint, in order. */
  readonly listed: readonly Node[];
  /** The label that stands for the `blockaddress` of one of the blocks, which is how LLVM 14 lists them. */
  readonly ofBlock: (address: BlockAddress) => Node | undefined;
}

export interface Constraints {
  /** As the template numbers them. */
  readonly operands: readonly AssemblyOperand[];
  readonly clobbers: readonly string[];
}

const CLOBBER = /^~\{(.*)\}$/;
const OPERAND = /^(=?)([&*%]*)(.+)$/;
const CODE = /\{[^}]*\}|\d+|\^..|@3...|./g;
/** GCC stops at 30, each of which may be both read and written. */
const MOST_OPERANDS = 256;
const WIDEST_AGGREGATE_BYTES = 16;
const LABEL = { alternatives: [["i"]], isOutput: false, isEarly: false, address: undefined, isLabel: true } as const;

export function readConstraints(values: Values, call: Call, text: string, labels?: Labels): Constraints {
  const { layout, pointer } = values.lowering;
  const results = holdsScalable(call.type)
    ? (call.type.kind === "struct" ? call.type.fields : [call.type]).map((each) => layout.valueType(each))
    : membersOf(call.type, layout).types;
  const operands: AssemblyOperand[] = [];
  const clobbers = new Set<string>();
  const mismatch = (): never => refuse(`The constraints "${text}" do not match the operands`, call.position);
  let argumentCount = 0;
  let resultCount = 0;
  let outputCount = 0;
  let labelCount = 0;
  for (const constraint of text ? text.split(",") : []) {
    if (constraint[0] === "~") {
      clobbers.add((CLOBBER.exec(constraint) ?? mismatch())[1].toLowerCase());
      continue;
    }
    if (constraint[0] === "!") {
      const value = labels?.listed[labelCount++] ?? mismatch();
      operands.push({ ...LABEL, constraint, type: pointer, value });
      continue;
    }
    const [, equals, marks, codes] = OPERAND.exec(constraint) ?? mismatch();
    const isOutput = equals !== "";
    const alternatives = codes.split("|").map((each) => each.match(CODE) ?? mismatch());
    const isBadTie = (code: string): boolean => isTie(code) && (isOutput || Number(code) >= outputCount);
    if (alternatives.flat().some(isBadTie) || isOutput && outputCount++ !== operands.length) mismatch();
    let type: ValueType;
    let value: Node | undefined;
    let address: Node | undefined;
    let space: number | undefined;
    let isLabel = false;
    if (isOutput && !marks.includes("*")) type = results[resultCount++] ?? mismatch();
    else {
      const argument = call.operands[++argumentCount] ?? mismatch();
      const members = values.members(argument);
      if (members.length !== 1) mismatch();
      if (marks.includes("*")) {
        if (argument.type.kind !== "pointer" || members[0].type !== pointer) mismatch();
        if (separateSpaceOf(values, spaceOf(argument.type))) space = spaceOf(argument.type);
        address = space === undefined ? genericAddress(values, argument) : members[0];
        type = pointeeType(call.signature.parameters[argumentCount - 1].elementType, layout);
      } else {
        isLabel = argument.kind === "blockaddress";
        value = (argument.kind === "blockaddress" ? labels?.ofBlock(argument) : undefined) ?? members[0];
        type = value.type;
      }
    }
    operands.push({
      constraint,
      alternatives,
      isOutput,
      isEarly: marks.includes("&"),
      type,
      value,
      address,
      space,
      isLabel,
    });
  }
  if (argumentCount !== call.operands.length - 1 || resultCount !== results.length) mismatch();
  if (operands.length > MOST_OPERANDS) {
    refuse(`Cannot compile inline assembly with more than ${MOST_OPERANDS} operands`, call.position);
  }
  return { operands, clobbers: [...clobbers] };
}

export function isTie(code: string): boolean {
  return /^\d/.test(code);
}

function pointeeType(pointee: Type | undefined, layout: DataLayout): ValueType {
  if (!pointee) return none;
  if (!isAggregate(pointee)) return layout.valueType(pointee);
  const bytes = layout.sizeOf(pointee);
  return bytes > 0 && bytes <= WIDEST_AGGREGATE_BYTES ? integer(bytes * 8) : none;
}
