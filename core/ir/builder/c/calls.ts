/**
 * Makes calls and returns as their plans say.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../../support/refusal.ts";
import type { Draft } from "../../drafts.ts";
import type { Call } from "../../instruction.ts";
import { printType } from "../../print/type.ts";
import type { Type } from "../../type.ts";
import type { Value } from "../../value.ts";
import { poison } from "../constants.ts";
import { exoticIn } from "./forms.ts";
import { cut, join, promisedAlign, roomFor, send } from "./moves.ts";
import { isPassedStruct, type Rules } from "./needs.ts";
import { type Plan, planFor } from "./plan.ts";
import type { Shapes } from "./shapes.ts";
import type { CWriter } from "./writer.ts";

export interface LoweredCall {
  /** What the call of plain IR gives. */
  readonly raw: Value | undefined;
  /** Makes C's result of that, if it is not the same. */
  readonly readResult?: () => Value;
}

/** A function that is only declared may be C's. Within the module, both sides agree however such a struct goes. */
function checkKnown(callee: Value, types: readonly Type[]): void {
  if (callee.kind !== "global" || !callee.global.isDeclaration) return;
  const exotic = types.filter(isPassedStruct).map(exoticIn).find(Boolean);
  if (exotic === undefined) return;
  refuse(
    `Cannot pass a struct with ${printType(exotic)} in it to "@${callee.global.name}" as C does: use ir.c.longDouble ` +
      'or a pointer, or say `structs: "llvm"` on both sides',
    NO_POSITION,
  );
}

/** Adds `copy`, which is `old` with plain types. A `musttail` call hands on `resultPointer`, the function's own. */
export function lowerCall(
  out: CWriter,
  old: Call,
  copy: Draft<Call>,
  rules: Rules,
  shapes: Shapes,
  resultPointer: Value,
): LoweredCall {
  const types = old.operands.slice(1).map(({ type }) => type);
  checkKnown(old.operands[0], [old.type, ...types]);
  const { result, signature, arguments: crossings } = planFor(old.signature, types, rules, shapes);
  const [callee, ...values] = copy.operands;
  const hasCopies = crossings.some(({ way }) => way.kind === "address" || way.kind === "stack");
  const mustJump = old.tail === "musttail";
  if (mustJump && hasCopies) {
    const cure = 'use another convention, or `structs: "llvm"`';
    refuse(`Cannot make a musttail call for which C copies an argument to memory: ${cure}`, NO_POSITION);
  }
  const isByAddress = result?.way.kind === "address";
  const hidden = isByAddress ? [mustJump ? resultPointer : roomFor(out, result.shape)] : [];
  copy.operands = [callee, ...hidden, ...values.flatMap((value, i) => send(out, value, crossings[i]))];
  copy.signature = signature;
  copy.type = signature.type.result;
  // `tail` promises that the callee touches nothing in this frame.
  if (old.tail === "tail" && (hasCopies || isByAddress)) copy.tail = "none";
  const raw = out.append(copy);
  if (result === undefined || result.way.kind === "direct") return { raw };
  const { shape, way } = result;
  return {
    raw,
    readResult(): Value {
      if (way.kind !== "pieces") return out.load(shape.type, hidden[0], shape.align);
      const { pieces } = way;
      return join(out, pieces.length === 1 ? [raw] : pieces.map((_, i) => out.extractValue(raw, i)), shape, pieces);
    },
  };
}

/** Gives the operands of the `ret`. Requires: the function has a result. */
export function lowerReturn(out: CWriter, value: Value, { result, signature }: Plan, resultPointer: Value): Value[] {
  const { shape, way } = result!;
  if (way.kind === "direct") return [value];
  if (way.kind !== "pieces") {
    out.store(value, resultPointer, promisedAlign(out, shape));
    return [];
  }
  const values = cut(out, value, shape, way.pieces);
  const blank: Value = poison(signature.type.result);
  return values.length === 1 ? values : [values.reduce((whole, each, i) => out.insertValue(whole, each, i), blank)];
}
