/**
 * Prints a function. Registers are numbered within their classes as they first appear, and a constant is written
 * in place wherever its user allows, which leaves most with no register at all.
 *
 * @module
 */

import type { ValueType } from "../../core/dag/value_type.ts";
import { type Code, type Displacement, type Instruction, NO_SLOT, type Operand } from "../../core/machine/code.ts";
import type { Form, OperandSpec } from "../../core/machine/form.ts";
import type { Hole } from "../../core/machine/line.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../core/machine/register.ts";
import type { IndentedText } from "../../core/machine/template.ts";
import { refuse } from "../../core/support/refusal.ts";
import { type Lowering, mayFlushSingles } from "../../core/target/target.ts";
import { spellQualifiers } from "./accesses.ts";
import type { Source } from "./instructions.ts";
import { functionHead } from "./module.ts";
import { symbolName } from "./names.ts";
import { CONSTANTS } from "./patterns/memory.ts";
import { B16, B32, B64, PREDICATES } from "./registers.ts";
import { demandsOf } from "./versions.ts";

/** These two go by bank. */
const BANKS = [PREDICATES, B16, B32, B64], PREFIXES = ["%p", "%rs", "%r", "%rd"];
/** The array that holds the frame. */
const DEPOT = "__local_depot";
/** `ptxas` takes no larger array. */
const MOST_FRAME_BYTES = 2 ** 31 - 1;

const layouts = new WeakMap<Form, IndentedText>();

function layoutOf(form: Form): IndentedText {
  if (!layouts.has(form)) layouts.set(form, form.template.indented());
  return layouts.get(form)!;
}

function literal(value: bigint, { kind, bits }: ValueType): string {
  if (kind === "integer") return `${BigInt.asIntN(bits, value)}`;
  return `0${bits === 32 ? "f" : "d"}${BigInt.asUintN(bits, value).toString(16).toUpperCase().padStart(bits / 4, "0")}`;
}

class Printer {
  /** By bank. */
  readonly counts = BANKS.map(() => 0);
  readonly #names = new Map<Register, string>();
  /** The registers that some instruction cannot do without. */
  readonly #read = new Set<Operand>();
  readonly #labelled = new Set<number>();

  constructor(readonly code: Code, readonly flush: string) {
    for (const { instructions } of code.blocks) {
      for (const { form, operands } of instructions) {
        if (form.firstBlock >= 0) this.#labelled.add(operands[form.firstBlock] as number);
        for (const i of form.registers) {
          if (i >= form.defCount && !this.#inPlace(form.operands[i], operands[i])) this.#read.add(operands[i]);
        }
      }
    }
    code.tables.forEach((_, table) => this.#targetsOf(table).forEach((target) => this.#labelled.add(target)));
  }

  body(): string {
    return this.code.blocks.map(({ instructions, edges }, index) => {
      const lines = instructions.filter((each) => !this.#isSpare(each)).map((each) => this.#line(each));
      // Left to run on, an unreachable end would seem to `ptxas` to join the next block, and a barrier there to diverge.
      const stops = edges.length > 0 || instructions.at(-1)?.form.control === "return";
      return (this.#labelled.has(index) ? `${label(index)}:\n` : "") + lines.join("") + (stops ? "" : "\texit;\n");
    }).join("");
  }

  #constantIn(register: Operand): bigint | undefined {
    const virtual = this.code.virtuals[register as Register - FIRST_VIRTUAL];
    return virtual.remat?.form === CONSTANTS.get(virtual.class) ? virtual.remat!.operands[1] as bigint : undefined;
  }

  #inPlace(spec: OperandSpec, register: Operand): string | undefined {
    const value = "literal" in spec ? this.#constantIn(register) : undefined;
    return value === undefined ? undefined : literal(value, (spec as Source).literal);
  }

  #isSpare({ form, operands: [first] }: Instruction): boolean {
    return form.defCount === 1 && this.#constantIn(first) !== undefined && !this.#read.has(first);
  }

  #targetsOf(table: number): number[] {
    const { block, edges } = this.code.tables[table];
    return edges.map((edge) => this.code.blocks[block].edges[edge].target);
  }

  #line({ form, operands }: Instruction): string {
    const { texts, holes } = layoutOf(form);
    let text = form.isInlineAssembly ? texts[0] : texts[0].replace(".ftz?", this.flush);
    for (let i = 0; i < holes.length; i++) text += this.#operand(form, operands, holes[i]) + texts[i + 1];
    if (form.control !== "indirect") return text;
    const table = operands[1] as number;
    return `$L_T${table}: .branchtargets ${this.#targetsOf(table).map(label).join(", ")};\n${text}`;
  }

  #operand(form: Form, operands: readonly Operand[], { index, holds }: Hole): string {
    const operand = operands[index];
    switch (holds) {
      case "address":
        return `[${this.#address(operands[index + 2] as Displacement, operand as Register)}]`;
      case "immediate":
        return `${operand}`;
      case "condition":
        return spellQualifiers(operand as number);
      case "symbol":
        return this.#address(operand as Displacement, NO_REGISTER);
      case "block":
        return label(operand as number);
      case "table":
        return `$L_T${operand}`;
      default:
        return this.#inPlace(form.operands[index], operand) ?? this.#register(operand as Register);
    }
  }

  #address({ slot, symbol, offset }: Displacement, base: Register): string {
    const start = slot !== NO_SLOT ? DEPOT : symbol ? symbolName(symbol) : this.#register(base);
    const total = offset + (slot === NO_SLOT ? 0 : this.code.slots[slot].offset);
    return total === 0 ? start : `${start}+${total}`;
  }

  #register(register: Register): string {
    if (!this.#names.has(register)) {
      const { bank } = this.code.virtuals[register - FIRST_VIRTUAL].class;
      this.#names.set(register, PREFIXES[bank] + this.counts[bank]++);
    }
    return this.#names.get(register)!;
  }
}

function label(block: number): string {
  return `$L_B${block}`;
}

function depot({ slots }: Code, { function: owner }: Lowering): string {
  const bytes = slots.reduce((most, { offset, size }) => Math.max(most, offset + size), 0);
  const align = slots.reduce((most, slot) => Math.max(most, slot.align), 1);
  if (bytes > MOST_FRAME_BYTES) refuse("Cannot compile a function whose frame takes 2 GiB or more", owner.position);
  return bytes ? `\t.local .align ${align} .b8 ${DEPOT}[${bytes}];\n` : "";
}

export function printFunction(code: Code, lowering: Lowering): string {
  const printer = new Printer(code, mayFlushSingles(lowering) ? ".ftz" : "");
  const body = printer.body();
  const registers = BANKS.map(({ name }, bank) => {
    const count = printer.counts[bank];
    return count ? `\t.reg .${name} ${PREFIXES[bank]}<${count}>;\n` : "";
  });
  const demands = demandsOf(code.blocks.flatMap(({ instructions }) => instructions), lowering);
  return `\n${demands}${functionHead(lowering)}{\n${depot(code, lowering)}${registers.join("")}${body}}\n`;
}
