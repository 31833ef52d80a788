/**
 * The rules for the shared packetizer. A packet has up to four words, in four slots. Within it, a branch can read a new
 * predicate and a store a new value, and a call or a return passes on all that the packet computes.
 *
 * @module
 */

import {
  type Displacement,
  type Features,
  type Form,
  type Instruction,
  type Issue,
  type Machine,
  overlaps,
  packetizer,
  type Register,
  type RegisterOperand,
  registerSet,
} from "../kit/mod.ts";
import { type Operation, operationOf } from "./isa/operation.ts";
import { fuse, MOST_WORDS, suitMemory, wordsIn } from "./isa/packet.ts";
import { readerOf, type StatementReader } from "./isa/statement.ts";
import { ownTraitsOf, PAIR } from "./registers.ts";

interface OwnIssue extends Issue {
  readonly operation: Operation;
}

interface FormFacts {
  /** Only a form of one line has one. */
  readonly read: StatementReader | undefined;
  readonly implicit: Issue["implicit"];
}

const known = new WeakMap<Form, FormFacts>();

function factsOf(form: Form): FormFacts {
  if (!known.has(form)) {
    const { lines } = form.template;
    const { reads = [], writes = [] } = ownTraitsOf(form);
    const implicit = { reads: registerSet(reads), writes: registerSet(writes) };
    known.set(form, { read: lines.length === 1 && form.control !== "trap" ? readerOf(lines[0]) : undefined, implicit });
  }
  return known.get(form)!;
}

function issueOf({ form, operands }: Instruction): OwnIssue | undefined {
  const { read, implicit } = factsOf(form);
  const operation = read && operationOf(read(operands));
  if (!operation?.unit.slots) return undefined;
  return {
    slots: operation.unit.slots,
    mayFuse: operation.half !== undefined || operation.mayCompound,
    implicit,
    operation,
  };
}

/** Whether the instruction writes the register, as its result or by stepping its base. */
function writes({ form, operands }: Instruction, register: Register): boolean {
  const last = form.firstDisplacement;
  if (last >= 0 && (operands[last] as Displacement).mode === "post" && operands[last - 2] === register) return true;
  const written = [...operands.slice(0, form.defCount) as Register[], ...ownTraitsOf(form).writes ?? []];
  return written.some((each) => overlaps(each, register));
}

/** The registers that a call or a return reads itself, and does not only hand on. */
function ownInputs({ form, operands }: Instruction): readonly Register[] {
  const { statement } = issueOf({ form, operands, position: 0 })!.operation;
  return [...ownTraitsOf(form).reads ?? [], ...statement.reference ? [] : statement.values];
}

function forwarded(consumer: Instruction, producer: Instruction, hasNewValueStores: boolean): Instruction | undefined {
  const { form, operands, position } = consumer;
  if (form.control === "call" || form.control === "return") {
    return ownInputs(consumer).some((register) => writes(producer, register)) ? undefined : consumer;
  }
  const { dotNew } = ownTraitsOf(form);
  const [result] = producer.form.operands as RegisterOperand[];
  if (!dotNew || producer.form.defCount !== 1 || result.class === PAIR || producer.operands[0] !== operands[0]) {
    return undefined;
  }
  if (form.control === "branch") return { form: dotNew, operands, position };
  const isInAddress = [operands[1], operands[2]].some((register) => writes(producer, register as Register));
  return hasNewValueStores && !isInAddress ? { form: dotNew, operands, position } : undefined;
}

function savedBy(members: readonly OwnIssue[]): number | undefined {
  const operations = members.map(({ operation }) => operation);
  const words = wordsIn(operations);
  if (words > MOST_WORDS || !suitMemory(operations)) return undefined;
  const last = operations[operations.length - 1];
  // `allocframe` saves the link register that a call writes.
  if (
    last.statement.shape.startsWith("call") &&
    members.some(({ operation }) => operation.statement.shape === "allocframe(#)")
  ) {
    return undefined;
  }
  const { singles, duplex } = fuse(operations);
  const compounds = operations.length - singles.length - (duplex ? 2 : 0);
  // A jump that falls short is given an extender. That needs room, and would move the other members' relocations.
  const isFixed = words - compounds === MOST_WORDS ||
    operations.some((each) => each !== last && each.statement.reference);
  if (last.statement.reference?.isLocal && isFixed) return undefined;
  return 4 * (compounds + (duplex ? 1 : 0));
}

export function packetizerFor(features: Features): Machine["packetize"] {
  const hasNewValueStores = !features.has("-nvs");
  if (features.has("-packets")) return undefined;
  return packetizer<OwnIssue>({
    brackets: ["{{", "}"],
    issueOf,
    forwarded: (consumer, producer) => forwarded(consumer, producer, hasNewValueStores),
    savedBy,
  });
}
