/**
 * Literal pools, also known as constant islands: values that lie among the code, and that a load reaches from pc.
 *
 * A pool goes only where control cannot fall into it, so it needs no jump. One walk collects literals, and passes such
 * places by for as long as the next one is still within every load's reach. An instruction with no place in reach keeps
 * the form that it was selected in, which stands alone. So nothing is ever undone.
 *
 * Static code takes addresses as they are, with no regard to pc or to the GOT.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  displacement,
  type Instruction,
  type MachineBlock,
  make,
  makeAt,
  type Operand,
  plainBlock,
  withExits,
  withInstructions,
} from "../../../core/machine/code.ts";
import { def, type Form, form, immediate, symbol } from "../../../core/machine/form.ts";
import { privateSymbol } from "../../../core/object/symbol.ts";
import { favorsSize, type Lowering } from "../../../core/target/target.ts";
import { asm, sym } from "../../kit/asm.ts";
import { s } from "../../kit/vocabulary.ts";
import type { Literal } from "../instruction_set.ts";
import { absoluteAddress } from "../patterns/leaves.ts";
import { GENERAL } from "../registers.ts";
import { remembered } from "../remembered.ts";
import { isLow, traitsOf } from "./forms.ts";
import { mostBytesOf, startsOf } from "./sizes.ts";

/** From a load to its literal, less what may align the pool. */
const REACH = 1020 - 2;

const ALIGN = form(".p2align 2", [], { size: 2 });
const ABSOLUTE = asm`${absoluteAddress(sym(s))}`.form;

/** How a kind of literal is loaded, and what it is. In both, `{1}` is its label, and `{2}` that of the reader of pc. */
interface Way {
  readonly load: string;
  /** Its value is `{0}`. */
  readonly entry: string;
}

const RELATIVE = "ldr {0}, {1}\n{2}:\nadd {0}, pc";
const inGot = (kind: Literal): string => `.word {0}(${kind})+({1}-{2}-4)`;

const WAYS: Readonly<Record<Literal, Way>> = {
  word: { load: "ldr {0}, {1}", entry: ".word {0}" },
  single: { load: "vldr {0}, {1}", entry: ".word {0}" },
  double: { load: "vldr {0}, {1}", entry: ".word {0}\n.word {2}" },
  absolute: { load: "ldr {0}, {1}", entry: ".word {0}" },
  TPOFF: { load: "ldr {0}, {1}", entry: ".word {0}(TPOFF)" },
  relative: { load: RELATIVE, entry: ".word {0}-({2}+4)" },
  TLSGD: { load: RELATIVE, entry: inGot("TLSGD") },
  GOT_PREL: { load: `${RELATIVE}\nldr {0}, [{0}]`, entry: inGot("GOT_PREL") },
  GOTTPOFF: { load: `${RELATIVE}\nldr {0}, [{0}]`, entry: inGot("GOTTPOFF") },
};

function isAnchored(literal: Literal): boolean {
  return WAYS[literal].load.startsWith(RELATIVE);
}

function loadFor(literal: Literal, { operands: [result] }: Form): Form {
  const { load } = WAYS[literal];
  const registers = "class" in result ? result.class : GENERAL;
  const size = load === RELATIVE ? 6 : isAnchored(literal) ? 10 : 4;
  const specs = [def(registers), symbol, ...isAnchored(literal) ? [symbol] : []];
  return remembered(`${load} ${registers.name}`, () => form(load, specs, { size }));
}

function entryFor(literal: Literal): Form {
  const isNumber = literal === "word" || literal === "single" || literal === "double";
  const third = literal === "double" ? [immediate] : isAnchored(literal) ? [symbol] : [];
  const specs = [isNumber ? immediate : symbol, symbol, ...third];
  const size = literal === "double" ? 8 : 4;
  return remembered(`pooled ${literal}`, () => form(`{1}:\n${WAYS[literal].entry}`, specs, { size }));
}

/** A word comes as the halves that `movw` and `movt` take, and a double as two words. */
function valuesOf(literal: Literal, [, first, second]: readonly Operand[]): Operand[] {
  if (literal === "word" || literal === "single") return [(first as bigint) + ((second as bigint) << 16n)];
  return literal === "double" ? [first, second] : [first];
}

function keyOf(literal: Literal, values: readonly Operand[]): string {
  const { symbol, offset } = values[0] as Displacement;
  return `${literal} ${symbol ? `${offset} ${symbol.linkage} ${symbol.name}` : values}`;
}

/** The literals that wait for a place. */
class Pool {
  /** The furthest that it can start. */
  limit = Infinity;
  readonly entries: Instruction[] = [];
  readonly #shared = new Map<string, { readonly label: Operand; readonly at: number }>();
  #bytes = 0;

  constructor(private readonly newLabel: () => Operand) {}

  /** Gives the load that stands for an instruction at `offset`, unless the pool cannot start as late as `place`. */
  take(instruction: Instruction, literal: Literal, offset: number, place: number): Instruction | undefined {
    const { operands, position } = instruction;
    const values = valuesOf(literal, operands);
    const key = keyOf(literal, values);
    const known = this.#shared.get(key);
    const at = known?.at ?? this.#bytes;
    if (place + at - offset > REACH) return undefined;
    // A wide load and its word are as long as `movw` and `movt`.
    if (!known && isSlower(literal) && !isLow(operands[0])) return undefined;
    this.limit = Math.min(this.limit, offset + REACH - at);

    const label = known?.label ?? this.newLabel();
    const anchor = isAnchored(literal) ? [this.newLabel()] : [];
    if (!known) {
      const entry = entryFor(literal);
      this.entries.push(make(entry, values[0], label, ...values.slice(1), ...anchor));
      this.#bytes += entry.size!;
      if (!isAnchored(literal)) this.#shared.set(key, { label, at });
    }
    return makeAt(position, loadFor(literal, instruction.form), operands[0], label, ...anchor);
  }
}

/** Whether its own form needs no memory, and is then the quicker. */
function isSlower(literal: Literal): boolean {
  return literal === "word" || literal === "absolute";
}

function madeAbsolute(instruction: Instruction): Instruction {
  const { literal } = traitsOf(instruction.form);
  return literal === "relative" || literal === "GOT_PREL" ? { ...instruction, form: ABSOLUTE } : instruction;
}

function fallsThrough({ instructions, edges }: MachineBlock, jump: Form): boolean {
  const last = instructions.at(-1)?.form;
  const isIndirect = last?.control === "indirect" && !last.isInlineAssembly && !last.template.isEmpty;
  return edges.length > 0 && last !== jump && !isIndirect;
}

/** `places` gives each old block's number among the new ones. */
function renumbered(code: Code, blocks: readonly MachineBlock[], places: readonly number[]): Code {
  function aimed(instruction: Instruction): Instruction {
    const { form: { firstBlock }, operands } = instruction;
    if (firstBlock < 0) return instruction;
    return { ...instruction, operands: operands.with(firstBlock, places[operands[firstBlock] as number]) };
  }

  return {
    ...code,
    blocks: blocks.map((block) => {
      const edges = block.edges.map((edge) => ({ ...edge, target: places[edge.target] }));
      return withExits(block, block.instructions.map(aimed), edges);
    }),
    tables: code.tables.map((table) => ({ ...table, block: places[table.block] })),
  };
}

export function poolLiterals(code: Code, lowering: Lowering): Code {
  if (!code.blocks.some(({ instructions }) => instructions.some(({ form }) => traitsOf(form).literal))) return code;
  const { relocationModel } = lowering.options;
  const isStatic = relocationModel === "static" || relocationModel === "dynamic-no-pic";
  const { jump } = lowering.target.machine!.branching;
  const starts = startsOf(code);
  /** By block: the first offset from its end on where a pool can go. */
  const places = starts.slice(1);
  for (let index = places.length - 2; index >= 0; index--) {
    if (fallsThrough(code.blocks[index], jump)) places[index] = places[index + 1];
  }

  let labelCount = 0;
  // No name in the IR has a zero byte.
  const newLabel = (): Operand =>
    displacement({ symbol: privateSymbol(`L\0${lowering.function.index}.${labelCount++}`) });
  let pool = new Pool(newLabel);
  const blocks: MachineBlock[] = [];
  const numbers = code.blocks.map((block, index) => {
    const isHot = block.loopDepth > 0 && !favorsSize(lowering);
    let end = starts[index];
    const instructions = block.instructions.map((selected) => {
      const offset = end;
      end += mostBytesOf(selected, code);
      const instruction = isStatic ? madeAbsolute(selected) : selected;
      const { literal } = traitsOf(instruction.form);
      if (!literal || isHot && isSlower(literal)) return instruction;
      return pool.take(instruction, literal, offset, places[index]) ?? instruction;
    });
    const number = blocks.push(withInstructions(block, instructions)) - 1;
    const isLastChance = index === places.length - 1 || !fallsThrough(block, jump) && places[index + 1] > pool.limit;
    if (pool.entries.length > 0 && isLastChance) {
      blocks.push(plainBlock([make(ALIGN), ...pool.entries], [], 0, 0));
      pool = new Pool(newLabel);
    }
    return number;
  });
  return renumbered(code, blocks, numbers);
}
