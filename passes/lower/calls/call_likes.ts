/**
 * The instructions of calls, returns and function entry. A program has few distinct shapes of them,
 * so each is declared once.
 *
 * @module
 */

import type { CallLike } from "../../../core/dag/dag.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { def, form, type OperandSpec, symbol, type Traits, use } from "../../../core/machine/form.ts";
import { addAll, NO_REGISTER, type Register, type RegisterSet, registerSet } from "../../../core/machine/register.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { CallTracking } from "../../../core/target/hardening.ts";
import type { Lowering } from "../../../core/target/target.ts";

/** A register that carries a value across a call, and the type that it holds. */
export interface Pinned {
  readonly register: Register;
  readonly type: ValueType;
}

type Pins = readonly Pinned[];

/** `popsBytes` is the trait of that name. */
export interface CallLikes {
  readonly receive: (results: Pins, lowering: Lowering) => CallLike;
  readonly return: (operands: Pins, lowering: Lowering, popsBytes?: number) => CallLike;
  readonly call: (
    direct: boolean,
    operands: Pins,
    results: Pins,
    unwinds: boolean,
    lowering: Lowering,
    popsBytes?: number,
    tracking?: CallTracking,
  ) => CallLike;
  readonly jumpThroughStack: (operands: Pins, lowering: Lowering, popsBytes: number) => CallLike;
  /** `computed` is where the callee's address waits, unless it is a symbol. */
  readonly tailCall: (
    computed: Pinned | undefined,
    operands: Pins,
    lowering: Lowering,
    popsBytes?: number,
    tracking?: CallTracking,
  ) => CallLike;
}

function trackingKey(tracking: CallTracking | undefined): string {
  return tracking ? `${tracking.isExempt}${tracking.isJumpedBackTo}` : "";
}

/** The unwinder gives a landing pad no more registers than the standard convention keeps, and no results. */
function lostInUnwinding(convention: Convention, standard: Convention, results: Pins): RegisterSet {
  const lost = registerSet(results.map(({ register }) => register)).slice();
  addAll(lost, convention.clobbers);
  addAll(lost, standard.clobbers);
  return lost;
}

export function callLikesFor(convention: Convention, standard: Convention): CallLikes {
  const known = new Map<string, CallLike>();
  const shared = (key: string, declare: () => CallLike): CallLike => {
    let callLike = known.get(key);
    if (!callLike) {
      callLike = declare();
      known.set(key, callLike);
    }
    return callLike;
  };
  const keyOf = (pins: Pins): string =>
    pins.reduce((key, pin) => key + String.fromCharCode(pin.register, pin.type.id), "");
  const specs = (role: typeof use, pins: Pins, { target }: Lowering): OperandSpec[] =>
    pins.map(({ register, type }) => role(target.legality.classes.get(type)!, register));
  const { inWindow } = convention;
  /** The same, where a function meets its own caller. */
  const ownSpecs = (role: typeof use, pins: Pins, lowering: Lowering): OperandSpec[] =>
    specs(role, inWindow ? pins.map(({ register, type }) => ({ register: inWindow(register), type })) : pins, lowering);
  const callee = (computed: Pinned | undefined, lowering: Lowering): OperandSpec[] =>
    computed ? specs(use, [computed], lowering) : [symbol];

  return {
    receive: (results, lowering) =>
      shared(`receive${keyOf(results)}`, () => {
        const all = ownSpecs(def, results, lowering);
        const syntax = convention.receive?.(all) ?? "";
        return { form: form(syntax, all, { receives: true, precedesPrologue: syntax !== "" }), unwinds: false };
      }),
    return: (operands, lowering, popsBytes) =>
      shared(`return${popsBytes ?? ""},${keyOf(operands)}`, () => ({
        form: convention.return(ownSpecs(use, operands, lowering), { control: "return", popsBytes }),
        unwinds: false,
      })),
    call: (direct, operands, results, unwinds, lowering, popsBytes, tracking) =>
      shared(
        `call${trackingKey(tracking)}${popsBytes ?? ""}${direct}${unwinds}${results.length},${keyOf(results)}${
          keyOf(operands)
        }`,
        () => {
          const all = [
            ...specs(def, results, lowering),
            ...callee(direct ? undefined : { register: NO_REGISTER, type: lowering.pointer }, lowering),
            ...specs(use, operands, lowering),
          ];
          const traits: Traits = {
            control: "call",
            clobbers: unwinds ? lostInUnwinding(convention, standard, results) : convention.clobbers,
            writesFlags: true,
            popsBytes,
            // After a tail call that moves the arguments, the unwinder misjudges our stack pointer.
            needsFramePointer: popsBytes !== undefined && convention.poppedBytes ? true : undefined,
            mayLosePointers: convention.registers && true,
          };
          return { form: convention.call(all, traits, results.length, direct, false, tracking), unwinds };
        },
      ),
    jumpThroughStack: (operands, lowering, popsBytes) =>
      shared(`stacked${popsBytes},${keyOf(operands)}`, () => ({
        form: convention.jumpThroughStack!(specs(use, operands, lowering), {
          control: "return",
          isTailCall: true,
          popsBytes,
        }),
        unwinds: false,
      })),
    tailCall: (computed, operands, lowering, popsBytes, tracking) =>
      shared(`tail${trackingKey(tracking)}${computed?.register},${popsBytes ?? ""},${keyOf(operands)}`, () => {
        const all = [...callee(computed, lowering), ...ownSpecs(use, operands, lowering)];
        return {
          form: convention.call(all, { control: "return", isTailCall: true, popsBytes }, 0, !computed, true, tracking),
          unwinds: false,
        };
      }),
  };
}
