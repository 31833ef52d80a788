/**
 * Rewrites one body for a target: C's types become plain ones, and calls, returns and varargs follow their plans.
 *
 * Blocks keep their indices. They are not in the order of dominance, so operands are left as they were until all the
 * instructions have been made, and then replaced. An invoke whose result needs work gets a new block to do that in.
 *
 * @module
 */

import { type Draft, redraft } from "../../drafts.ts";
import type { Body, Call, Computation, Instruction } from "../../instruction.ts";
import type { GlobalFunction, Signature } from "../../module.ts";
import { VOID } from "../../type.ts";
import type { Constant, Local, Value } from "../../value.ts";
import { poison } from "../constants.ts";
import type { Notes } from "../debug/graph.ts";
import type { Spot } from "../debug/notes.ts";
import { UniqueNames } from "../names.ts";
import { lowerCall, lowerReturn } from "./calls.ts";
import { lowerCast } from "./casts.ts";
import { holdsC } from "./forms.ts";
import { lowerElementPointer, lowerMember } from "./members.ts";
import { readVararg, receive } from "./moves.ts";
import { type Rules, rulesOfCall, rulesOfVararg } from "./needs.ts";
import { crossings, type Plan } from "./plan.ts";
import type { Shapes } from "./shapes.ts";
import { CWriter } from "./writer.ts";

/** What the bodies of a module share. */
export interface Context {
  readonly shapes: Shapes;
  constant(value: Constant): Constant;
  /** The signature with plain types, for a call that C's rules leave alone. */
  signature(written: Signature): Signature;
  /** The rules that apply on this target. */
  applied(rules: Rules): Rules;
}

interface NewBlock {
  readonly name: string;
  readonly instructions: Instruction[];
  readonly spots: (Spot | undefined)[];
}

export class BodyLowering {
  readonly #out: CWriter;
  readonly #shapes: Shapes;
  readonly #parameters: Local[];
  /** Each old local with its new type, and the value that it has come to be. */
  readonly #standIns: Local[] = [];
  readonly #replacements = new Map<Value, Value>();
  readonly #blocks: NewBlock[];
  readonly #names = new UniqueNames();
  /** An invoke's block and its normal successor, and the block that now lies between them. */
  readonly #detours: (readonly [from: number, to: number, via: number])[] = [];
  /** The result of a `musttail` call, which is returned as it came. */
  #forwarded: Value[] | undefined;

  /** `signature` is the new one, and `plan` says how, if the function follows C's rules. */
  constructor(
    private readonly owner: GlobalFunction,
    private readonly old: Body,
    signature: Signature,
    private readonly plan: Plan | undefined,
    private readonly context: Context,
  ) {
    this.#shapes = context.shapes;
    this.#parameters = signature.type.parameters.map((type, index) => ({ kind: "local", type, index }));
    this.#out = new CWriter(this.#shapes.layout, this.#parameters.length);
    this.#blocks = old.blocks.map(({ name }) => ({ name: this.#names.take(name), instructions: [], spots: [] }));
  }

  /** Gives the new body, and the notes for debuggers that go with it. */
  lower(notes: Notes | undefined): { body: Body; notes: Notes | undefined } {
    const out = this.#out;
    const hoisted = this.old.blocks[0].instructions.length - (notes?.spots?.[0].length ?? 0);
    /** By block, how many new instructions come before each old one. */
    const starts = this.old.blocks.map(({ instructions }, index) => {
      const block = this.#blocks[index];
      out.instructions = block.instructions;
      if (index === 0) this.#enter();
      return instructions.map((instruction, i) => {
        const start = block.spots.length = block.instructions.length;
        const spot = notes?.spots?.[index][index === 0 ? i - hoisted : i];
        const value = this.#instruction(instruction, index, spot);
        if (instruction.result) this.#define(instruction.result, value!);
        while (block.spots.length < block.instructions.length) block.spots.push(spot);
        return start;
      });
    });
    const showings = notes?.showings?.map((showing) => ({
      ...showing,
      value: this.#final(this.#value(showing.value)),
      after: starts[showing.block][showing.after + (showing.block === 0 ? hoisted : 0)],
    }));
    return {
      body: this.#finish(),
      notes: notes && { ...notes, spots: this.#blocks.map(({ spots }) => spots), showings },
    };
  }

  #value(value: Value): Value {
    if (value.kind !== "local") return this.context.constant(value as Constant);
    return this.#standIns[value.index] ??= { ...value, type: this.#shapes.resolve(value.type) };
  }

  #define(old: Local, value: Value): void {
    this.#replacements.set(this.#value(old), value);
  }

  #final(value: Value): Value {
    // Code that is never reached could go round in a circle of casts that do nothing.
    for (let steps = 0; this.#replacements.has(value); steps++) {
      value = steps > this.#replacements.size ? poison(value.type) : this.#replacements.get(value)!;
    }
    return value;
  }

  #finish(): Body {
    const blocks = this.#blocks.map(({ name, instructions }, index) => ({
      name,
      instructions: [...index === 0 ? this.#out.temporaries : [], ...instructions].map((instruction) => {
        const copy: Draft<Instruction> = redraft(instruction, instruction.operands.map((each) => this.#final(each)));
        if (copy.opcode !== "phi") return copy;
        const via = (from: number): number => this.#detours.find(([a, b]) => a === from && b === index)?.[2] ?? from;
        return { ...copy, blocks: copy.blocks.map(via) };
      }),
    }));
    const names: string[] = [];
    this.#standIns.forEach((standIn) => {
      const value = this.#final(standIn);
      if (value.kind === "local") names[value.index] ??= this.#names.take(this.old.localName(standIn));
    });
    const localName = ({ index }: Local): string => names[index] ??= this.#names.take(`c${index}`);
    return { parameters: this.#parameters, blocks, localCount: this.#out.localCount, localName };
  }

  #enter(): void {
    const { plan } = this;
    const values: Value[] = this.#parameters.slice(plan?.result?.way.kind === "address" ? 1 : 0);
    this.old.parameters.forEach((old, i) => {
      this.#define(old, plan ? receive(this.#out, values, plan.arguments[i]) : values[i]);
    });
  }

  #instruction(old: Instruction, block: number, spot: Spot | undefined): Value | undefined {
    const out = this.#out;
    const shapes = this.#shapes;
    const operands = old.operands.map((each) => this.#value(each));
    const copy: Draft<Instruction> = redraft(old, operands);
    copy.type = shapes.resolve(old.type);
    switch (copy.opcode) {
      case "alloca":
        if (holdsC(copy.allocated)) copy.align ||= shapes.of(copy.allocated).align;
        copy.allocated = shapes.resolve(copy.allocated);
        break;
      case "getelementptr":
        if (holdsC(copy.sourceType!)) return lowerElementPointer(out, copy, operands, shapes);
        break;
      case "extractvalue":
      case "insertvalue":
        if (holdsC(old.operands[0].type)) return lowerMember(out, old as Computation, operands, shapes);
        break;
      case "trunc":
      case "zext":
      case "sext":
      case "fptrunc":
      case "fpext":
      case "sitofp":
      case "fptosi":
        return lowerCast(out, old as Computation, operands[0], shapes);
      case "call":
      case "invoke": {
        const rules = this.context.applied(rulesOfCall(old as Call));
        if (rules !== "llvm") return this.#call(old as Call, copy, rules, block, spot);
        copy.signature = this.context.signature(copy.signature);
        break;
      }
      case "va_arg": {
        const rules = this.context.applied(rulesOfVararg(this.owner, old.type));
        if (rules === "llvm") break;
        return readVararg(out, operands[0], crossings(shapes, rules, true)(old.type, "vararg"), shapes);
      }
      case "ret":
        if (this.plan?.result) {
          copy.operands = this.#forwarded ?? lowerReturn(out, operands[0], this.plan, this.#parameters[0]);
        }
        this.#forwarded = undefined;
    }
    return out.append(copy);
  }

  #call(old: Call, copy: Draft<Call>, rules: Rules, block: number, spot: Spot | undefined): Value | undefined {
    const out = this.#out;
    const { raw, readResult } = lowerCall(out, old, copy, rules, this.#shapes, this.#parameters[0]);
    if (readResult === undefined) return raw;
    if (old.tail === "musttail") {
      this.#forwarded = raw ? [raw] : [];
      return poison(this.#shapes.resolve(old.type));
    }
    if (old.opcode === "call") return readResult();

    const [normal, unwind] = old.targets;
    const via: NewBlock = { name: this.#names.take("returned"), instructions: [], spots: [] };
    copy.targets = [this.#blocks.push(via) - 1, unwind];
    this.#detours.push([block, normal, copy.targets[0]]);
    out.instructions = via.instructions;
    const value = readResult();
    out.instruction("br", VOID, [], { targets: [normal] });
    via.spots.push(...via.instructions.map(() => spot));
    return value;
  }
}
