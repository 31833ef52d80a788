/**
 * Inline assembly with an empty template, which programs use to hide a value or to stop memory accesses
 * from moving. It changes nothing, so an output is the input that is tied to it, and clobbers do not
 * matter. A value that fits a register passes through an `assembly` node; any other goes round it.
 *
 * @module
 */

import { plainAccess } from "../../core/access.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import type { Call } from "../../core/ir/instruction.ts";
import type { InlineAssembly } from "../../core/ir/value.ts";
import { def, form, type OperandSpec, tied, use } from "../../core/machine/form.ts";
import { refuse } from "../../core/refusal.ts";
import { none, totalBits, type ValueType } from "../../core/value_type.ts";
import { membersOf } from "./members.ts";
import type { Values } from "./values.ts";

interface Output {
  readonly type: ValueType;
  /** Where an indirect output goes. */
  readonly address: Node | undefined;
  input: Node | undefined;
}

/** The node needs all its operands in registers at once, so any beyond these go round it too. */
const MOST_IN_REGISTERS = 6;

const CONSTRAINT = /^(=?)&?(\*?)[&%]?(?:(\d+)|[a-zA-Z|]+)$/;

export function buildAssembly(values: Values, call: Call, assembly: InlineAssembly): readonly Node[] {
  const { b, lowering: { pointer, target: { legality: { classes } } } } = values;
  if (assembly.template.trim()) {
    refuse("Cannot compile inline assembly that is not empty: not supported", call.position);
  }
  const { inputs, outputs } = readConstraints(values, call, assembly.constraints);
  const carrier = (type: ValueType): ValueType | undefined =>
    classes.has(type) ? type : type.kind === "integer" && !type.lanes && type.bits < pointer.bits ? pointer : undefined;

  const defs: OperandSpec[] = [], uses: OperandSpec[] = [], operands: Node[] = [];
  const read = (value: Node, tiedTo?: number): void => {
    const type = carrier(value.type);
    if (!type) return;
    uses.push(tiedTo === undefined ? use(classes.get(type)!) : tied(classes.get(type)!, tiedTo));
    operands.push(b.resize(value, type, Op.anyext));
  };
  const numbers = outputs.map(({ type, input }) => {
    if (!input || !carrier(type) || defs.length === MOST_IN_REGISTERS) return undefined;
    read(input, defs.length);
    return defs.push(def(classes.get(carrier(type)!)!)) - 1;
  });
  for (const input of inputs) if (input.op !== Op.constant && uses.length < MOST_IN_REGISTERS) read(input);
  const node = b.node(Op.assembly, none, operands, 0, { form: form("", [defs, uses]) });

  const results = outputs.map(({ type, input }, i) => {
    const number = numbers[i];
    return number === undefined
      ? input ?? b.constant(type, 0)
      : b.resize(b.node(Op.result, carrier(type)!, [node], number), type);
  });
  outputs.forEach(({ address, input }, i) => address && input && b.store(results[i], address, plainAccess(1)));
  return results.filter((_, i) => !outputs[i].address);
}

function readConstraints(values: Values, call: Call, constraints: string): { inputs: Node[]; outputs: Output[] } {
  const { b, lowering: { layout } } = values, resultTypes = membersOf(call.type, layout).types;
  const inputs: Node[] = [], outputs: Output[] = [];
  const mismatch = (): never => refuse(`The constraints "${constraints}" do not match the operands`, call.position);
  let argumentCount = 0, resultCount = 0;
  for (const constraint of constraints.split(",").filter((each) => each && each[0] !== "~")) {
    const [, isOutput, isIndirect, tie] = CONSTRAINT.exec(constraint) ??
      refuse(`Cannot compile the inline assembly constraint "${constraint}": not supported`, call.position);
    if (isOutput && !isIndirect) {
      outputs.push({ type: resultTypes[resultCount++] ?? mismatch(), address: undefined, input: undefined });
      continue;
    }
    const members = values.members(call.operands[++argumentCount] ?? mismatch());
    const [value] = members;
    if (members.length !== 1 || isOutput && value.type !== values.lowering.pointer) mismatch();
    if (tie === undefined) inputs.push(value);
    if (isOutput) {
      const pointee = call.signature.parameters[argumentCount - 1].elementType;
      outputs.push({ type: pointee ? layout.valueType(pointee) : value.type, address: value, input: undefined });
    } else if (tie !== undefined) {
      const output = outputs[Number(tie)] ?? mismatch(), { type } = output;
      if (isIndirect || output.input) mismatch();
      if (type === value.type || [type, value.type].every((each) => each.kind === "integer" && !each.lanes)) {
        output.input = b.resize(value, type);
      } else output.input = totalBits(type) === totalBits(value.type) ? b.node(Op.bitcast, type, [value]) : mismatch();
    }
  }
  if (argumentCount !== call.operands.length - 1 || resultCount !== resultTypes.length) mismatch();
  return { inputs, outputs };
}
