/**
 * Says what a target's record lacks, before any program finds out.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { describeNode } from "../../../core/dag/dump.ts";
import { storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import { DataLayout } from "../../../core/ir/layout.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import { bankOf, familyOfClass, type RegisterClass, widthOf } from "../../../core/machine/register.ts";
import type { Pattern } from "../../../core/pattern/pattern.ts";
import { printPattern } from "../../../core/pattern/print.ts";
import { ownType } from "../../../core/pattern/term.ts";
import type { Target } from "../../../core/support/exported.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { subtargetFor } from "../../../core/target/features.ts";
import type { CompileOptions } from "../../../core/target/options.ts";
import { explainMiss, fits } from "../explain.ts";
import { overlapsIn } from "./overlap.ts";
import { typeFaults } from "./pattern_types.ts";
import { legalSamples } from "./samples.ts";
import { strayTypes } from "./stray_types.ts";

/** One thing that is wrong with a target. */
export interface TargetProblem {
  /** A legal operation has no pattern; a pattern is faulty, never chosen, or tied with another; or a class is faulty. */
  readonly kind: "missing" | "ill-typed" | "unreachable" | "ambiguous" | "register-class";
  /** What and where. */
  readonly message: string;
}

const ONE_USE = { usesOf: (): number => 1 };

function problems(kind: TargetProblem["kind"], messages: readonly string[]): TargetProblem[] {
  return [...new Set(messages)].map((message) => ({ kind, message }));
}

function classFaults(type: ValueType, registers: RegisterClass, { movesFor }: RegisterFile): string[] {
  const { name, bank, bytes } = registers;
  const moves = movesFor(registers) as Partial<ReturnType<typeof movesFor>> | undefined;
  const has = (form: Form | undefined, ...kinds: string[]): boolean =>
    form?.operands.map(({ kind }) => kind).join() === kinds.join() &&
    familyOfClass((form.operands[0] as RegisterOperand).class) === familyOfClass(registers);
  const faults = [
    registers.registers.length === 0 && "has no registers",
    registers.registers.some((register) => bankOf(register) !== bank) && "has a register of another bank",
    new Set(registers.registers.map(widthOf)).size > 1 && "has registers of several widths",
    !has(moves?.copy, "def", "use") && "cannot be copied: it needs a form with a def and a use of its bank",
    !has(moves?.store, "use", "use", "use", "displacement") &&
    "cannot be spilled: it needs a store with a use of its bank and an address",
    !has(moves?.load, "def", "use", "use", "displacement") &&
    "cannot be reloaded: it needs a load with a def of its bank and an address",
    bytes < storeBytes(type) && `spills ${bytes} bytes, too few for ${type.name}`,
  ];
  return faults.flatMap((fault) => fault ? [`The class "${name}" ${fault}`] : []);
}

function missingPatterns({ legality, selection }: Target, pointer: ValueType): string[] {
  const vectors = [...legality.classes.keys()].filter(({ lanes }) => lanes > 0);
  const ofVectors = new Map(vectors.map((type) => [type, selection.ofVectors?.(type) ?? []]));
  const isCovered = (sample: Node): boolean => {
    const { type } = sample.op === Op.store ? sample.operands[0] : sample;
    return [...ofVectors.get(type) ?? [], ...selection.patterns].some((entry) =>
      fits(entry, sample, selection, ONE_USE)
    );
  };
  return legalSamples(legality, pointer).filter((sample) => !isCovered(sample))
    .map((sample) =>
      `${describeNode(sample)} is legal, but no pattern takes it (${explainMiss(sample, selection, ONE_USE)[0]})`
    );
}

/**
 * Lists what is wrong with a target, as the given processor and features make it. An empty list is a clean one.
 *
 * @example Checking a stock target
 * ```ts
 * import assert from "node:assert/strict";
 * import { checkTarget, stockTarget } from "../../../mod.ts";
 *
 * assert.deepEqual(checkTarget(stockTarget("riscv64", { features: ["+zbb"] })), []);
 * ```
 */
export function checkTarget(base: Target, options: Pick<CompileOptions, "cpu" | "features"> = {}): TargetProblem[] {
  const target = subtargetFor(base, { options });
  const { legality, selection, machine } = target;
  const pointer = new DataLayout(target.dataLayout, NO_POSITION).pointer();
  const lists = [selection.patterns, ...Object.values(selection.fragments)];
  if (!legality.classes.has(pointer)) {
    return problems("register-class", [`No class holds ${pointer.name}, which pointers are`]);
  }
  const about = (entry: Pattern, fault: string): string => `${printPattern(entry)}: ${fault}`;
  const illTyped = lists.flatMap((list, i) =>
    list.flatMap((entry) => typeFaults(entry, i > 0, selection, legality).map((fault) => about(entry, fault)))
  );
  // An ill-typed pattern cannot be tried.
  const isSound = illTyped.length === 0;
  const strays = isSound ? strayTypes(selection, legality, pointer) : [];
  const overlaps = lists.flatMap(overlapsIn).filter(({ winner }) => !winner.overrides);
  const beaten = (wantsTies: boolean, fault: string): string[] =>
    overlaps.filter(({ isTie }) => isTie === wantsTies).map(({ loser, winner }) =>
      about(loser, `${fault} ${printPattern(winner)}`)
    );
  const homeless = selection.patterns.filter(({ match }) =>
    ownType(match) && ownType(match)!.bits > 0 && !legality.classes.has(ownType(match)!)
  );
  return [
    ...problems(
      "register-class",
      machine
        ? [...legality.classes].flatMap(([type, registers]) => classFaults(type, registers, machine.registers))
        : [],
    ),
    ...problems("ill-typed", [...illTyped, ...strays.map(({ pattern, fault }) => about(pattern, fault))]),
    ...problems("missing", isSound ? missingPatterns(target, pointer) : []),
    ...problems("unreachable", [
      ...homeless.map((entry) => about(entry, "no class holds its type")),
      ...beaten(false, "all that it matches goes to"),
    ]),
    ...problems("ambiguous", beaten(true, "it has the same tree, guard and priority as")),
  ];
}
