/**
 * The Scalable Vector Extension, and SVE2: the record for a function that has scalable vectors.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Family, Op, OPS } from "../../../core/dag/op.ts";
import { i1 } from "../../../core/dag/value_type.ts";
import { form } from "../../../core/machine/form.ts";
import type { Output, Pattern } from "../../../core/pattern/pattern.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { ScalableBuilder, ScalableOperation } from "../../../core/target/scalable.ts";
import type { NativeLowering, NativeTarget } from "../../../core/target/target.ts";
import { scalableAbi, withScalableState } from "./abi.ts";
import { lowerConversion } from "./conversions.ts";
import { lowerFloat } from "./floats.ts";
import { scalableMovesFor, SCALED_FRAME } from "./frame.ts";
import { withScalableOperands } from "./inline_assembly.ts";
import { lowerAverage, lowerInteger, step } from "./integers.ts";
import * as lanes from "./lanes.ts";
import { lowerComparison, lowerMaskLogic, lowerSelect } from "./masks.ts";
import { ACCESSES } from "./memory.ts";
import { DATA_TYPES, MASK_TYPES, PREDICATE, predicateNumber, SCALABLE } from "./registers.ts";
import { withSingleLanes } from "./single_lanes.ts";
import { withoutRepeatedTests, withTests } from "./any_true.ts";

function lowerLanewise(s: ScalableBuilder, operation: ScalableOperation, op: Op): Node | undefined {
  if (op === Op.select) return lowerSelect(s, operation);
  if (op === Op.setcc) return lowerComparison(s, operation);
  switch (OPS[op].family) {
    case Family.conversion:
      return lowerConversion(s, operation);
    case Family.float:
      return lowerFloat(s, operation);
    case Family.integer:
      return (operation.type.element === i1 ? lowerMaskLogic : lowerInteger)(s, operation);
    default:
      return undefined;
  }
}

function lower(s: ScalableBuilder, operation: ScalableOperation): Node | undefined {
  const { verb, type, operands, attribute } = operation;
  const [first, second] = operands;
  switch (verb) {
    case "vscale":
      return lanes.lowerVscale(s, attribute);
    case "step":
      return type.element === i1 ? undefined : step(s, type);
    case "laneMask":
      return lanes.lowerLaneMask(s, type, first, second);
    case "half":
    case "concat":
    case "reverse":
    case "zip":
    case "unzip":
      return lanes.lowerPermutation(s, operation);
    case "splice":
      return lanes.lowerSplice(s, type, operands, attribute);
    case "average":
      return lowerAverage(s, operation);
    case "orderedSum":
      return lanes.lowerOrderedSum(s, type, operands);
    case "leadingFalse":
      return lanes.leadingFalse(s, first);
    case "countTrue":
      return lanes.countTrue(s, first);
    case "compress":
      return lanes.lowerCompress(s, type, operands);
    case "fromFixed":
      return lanes.fromFixed(s, type, first);
    case "toFixed":
      return lanes.toFixed(s, type, first);
    case "dotProduct":
      return lanes.lowerDotProduct(s, operation);
    case Op.splat:
      return lanes.lowerSplat(s, type, first);
    case Op.extractElement:
      return lanes.lowerExtract(s, type, first, second);
    case Op.insertElement:
      return lanes.lowerInsert(s, type, operands);
    case Op.reduce:
      return lanes.lowerReduction(s, type, first, attribute);
    default:
      return typeof verb === "string" ? undefined : lowerLanewise(s, operation, verb);
  }
}

/** The function of a thread-local's descriptor keeps only the low 128 bits of each vector, and no predicate. */
function losingScalables(pattern: Pattern): Pattern {
  const isCall = (output: Output): boolean =>
    typeof output === "object" && output.kind === "emit" && output.form.control === "call";
  const widened = (output: Output): Output => {
    if (typeof output !== "object" || output.kind !== "emit" || !isCall(output)) return output;
    const { template, operands, clobbers = [] } = output.form;
    return { ...output, form: form(template, operands, { ...output.form, clobbers: withScalableState(clobbers) }) };
  };
  return pattern.outputs.some(isCall) ? { ...pattern, outputs: pattern.outputs.map(widened) } : pattern;
}

function derive(usual: NativeTarget): NativeTarget {
  const { legality, machine, selection } = usual;
  const classes = new Map(legality.classes);
  for (const type of DATA_TYPES) classes.set(type, SCALABLE);
  for (const type of MASK_TYPES) classes.set(type, PREDICATE);
  return {
    ...usual,
    scalable: withSingleLanes({ lower, ...ACCESSES, padsArguments: true }),
    legality: { ...legality, classes },
    abi: scalableAbi(usual.abi),
    selection: withTests({
      ...selection,
      patterns: [...selection.patterns.map(losingScalables), ...lanes.vscalePatterns()],
    }),
    inlineAssembly: withScalableOperands(usual.inlineAssembly!),
    machine: {
      ...machine,
      registers: { ...machine.registers, movesFor: scalableMovesFor },
      peephole: (instructions) => withoutRepeatedTests(machine.peephole!(instructions)),
      scaledFrame: SCALED_FRAME,
      dwarfNumber: (register) => predicateNumber(register) ?? machine.dwarfNumber!(register),
    },
  };
}

const derived = new WeakMap<NativeTarget, NativeTarget>();

export function withSve({ target: usual, function: { signature, position } }: NativeLowering): NativeTarget {
  const cleared = signature.attributes.get("zero-call-used-regs") ?? "skip";
  if (cleared !== "skip" && !cleared.includes("gpr")) {
    refuse(
      `Cannot compile "zero-call-used-regs"="${cleared}" in a function with scalable vectors: not supported`,
      position,
    );
  }
  if (usual.scalable) return usual;
  if (!derived.has(usual)) derived.set(usual, derive(usual));
  return derived.get(usual)!;
}
