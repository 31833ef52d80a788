/**
 * The short branches that go only forward: `cbz` and `cbnz` for a comparison with zero, and `tbb` and `tbh`, whose
 * tables of bytes or halfwords follow them.
 *
 * One walk goes backward through the function, so all that such a branch passes over already has its final form.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  type JumpTable,
  type MachineBlock,
  makeAt,
  withInstructions,
} from "../../../core/machine/code.ts";
import { block, form, use } from "../../../core/machine/form.ts";
import { Code as Condition } from "../../kit/arm_family.ts";
import { GENERAL } from "../registers.ts";
import { comparesWithZero, liveOutOf } from "./flags.ts";
import { conditionAt, isLow } from "./forms.ts";
import { bytesOf, startsOf, tableOf } from "./sizes.ts";

/** So many bytes of tables may lie in a function. The reach that other branches claim allows for them. */
export const MOST_TABLE_BYTES: number = 2 ** 18;

/** The most bytes that each narrow branch can pass over, either way. */
const REACH = { zero: 128, conditional: 248, jump: 2040 };

const [IF_ZERO, UNLESS_ZERO] = ["cbz", "cbnz"].map((mnemonic) =>
  form(`${mnemonic} {0}, {1}`, [use(GENERAL), block], { control: "branch", size: 2 })
);

/** The bytes from the end of an instruction to a later block, or `Infinity` for a block that is not later. */
type Gap = (target: number) => number;

/** An entry is half the distance from the table's start. One that would be out of reach leads to a jump after the table. */
function tableJump(jump: Instruction, targets: readonly number[], gap: Gap): Instruction | undefined {
  const distinct = [...new Set(targets)];
  const holeFor = new Map(distinct.map((target, i) => [target, i + 1]));
  for (const width of [1, 2]) {
    const reach = 2 * (256 ** width - 1);
    const entriesBytes = 2 * Math.ceil(width * targets.length / 2);
    const isFar = (target: number): boolean =>
      width === 1 ? gap(target) === Infinity : entriesBytes + 4 * distinct.length + gap(target) > reach;
    const far = distinct.filter(isFar);
    const bytes = entriesBytes + 4 * far.length;
    if (distinct.some((target) => bytes + (isFar(target) ? 0 : gap(target)) > reach)) continue;

    const directive = width === 1 ? ".byte" : ".2byte";
    const labelOf = (target: number): string =>
      isFar(target) ? `${holeFor.get(target)! + 1}f` : `{${holeFor.get(target)}}`;
    const lines = [
      width === 1 ? "tbb [pc, {0}]" : "tbh [pc, {0}, lsl #1]",
      "1:",
      ...targets.map((target) => `${directive} (${labelOf(target)}-1b)/2`),
      ...entriesBytes > width * targets.length ? [".byte 0"] : [],
      ...far.map((target) => `${holeFor.get(target)! + 1}:\nb {${holeFor.get(target)}}`),
    ];
    const specs = [use(GENERAL), distinct.map(() => block)];
    const index = jump.operands[jump.form.registers[jump.form.defCount]];
    const compact = form(lines.join("\n"), specs, { control: "indirect", size: 4 + bytes });
    return { form: compact, operands: [index, ...distinct], position: jump.position };
  }
  return undefined;
}

function takesBytes({ form }: Instruction): boolean {
  return !form.template.isEmpty && form.unwind === undefined && !form.isInlineAssembly;
}

class Shortener {
  readonly blocks: MachineBlock[];
  readonly tables: JumpTable[];
  readonly #starts: readonly number[];
  readonly #liveOut: readonly boolean[];
  /** By block, once the walk has passed it: the most bytes from its start to the function's end. */
  readonly #remaining: number[];
  /** The same for the place that the walk has come to. */
  #passed = 0;
  /** What `#passed` was before the last instruction that surely takes some bytes. */
  #beyondNext = -1;
  #tableBytes = 0;

  constructor(code: Code) {
    this.blocks = code.blocks.slice();
    this.tables = code.tables.slice();
    this.#starts = startsOf(code);
    this.#liveOut = liveOutOf(code.blocks);
    this.#remaining = code.blocks.map(() => -Infinity);
  }

  readonly #gap: Gap = (target) => this.#passed - this.#remaining[target];

  shorten(index: number): void {
    const instructions = this.blocks[index].instructions.slice();
    for (let at = instructions.length - 1; at >= 0; at--) {
      const zeroTest = at > 0 && !this.#liveOut[index] && this.#asZeroTest(instructions[at - 1], instructions[at]);
      if (zeroTest) instructions.splice(--at, 2, zeroTest);
      else instructions[at] = this.#withTable(instructions[at]);
      if (takesBytes(instructions[at])) this.#beyondNext = this.#passed;
      this.#passed += this.#bytesOf(instructions[at], index);
    }
    this.#remaining[index] = this.#passed;
    this.blocks[index] = withInstructions(this.blocks[index], instructions);
  }

  #bytesOf(instruction: Instruction, index: number): number {
    const { form: { firstBlock, control, size }, operands } = instruction;
    if (firstBlock < 0 || size !== undefined) return bytesOf(instruction);
    const target = operands[firstBlock] as number;
    const distance = target > index ? this.#gap(target) : this.#starts[index + 1] - this.#starts[target];
    return distance <= (control === "branch" ? REACH.conditional : REACH.jump) ? 2 : 4;
  }

  #asZeroTest(comparison: Instruction, branch: Instruction): Instruction | undefined {
    if (branch.form.control !== "branch" || !comparesWithZero(comparison)) return undefined;
    const [register] = comparison.operands;
    const condition = branch.operands[conditionAt(branch)];
    const target = branch.operands[branch.form.firstBlock] as number;
    // It cannot go to the very next instruction.
    const isInReach = this.#gap(target) <= REACH.zero && this.#remaining[target] <= this.#beyondNext;
    if (!isLow(register) || !isInReach || condition !== Condition.eq && condition !== Condition.ne) return undefined;
    return makeAt(branch.position, condition === Condition.eq ? IF_ZERO : UNLESS_ZERO, register, target);
  }

  #withTable(instruction: Instruction): Instruction {
    const number = tableOf(instruction);
    if (number < 0) return instruction;
    const table = this.tables[number];
    const targets = table.edges.map((edge) => this.blocks[table.block].edges[edge].target);
    const compact = tableJump(instruction, targets, this.#gap);
    if (!compact || this.#tableBytes + compact.form.size! > MOST_TABLE_BYTES) return instruction;
    this.#tableBytes += compact.form.size!;
    this.tables[number] = { ...table, isInCode: true };
    return compact;
  }
}

export function shortenBranches(code: Code): Code {
  if (code.blocks.length === 1) return code;
  const shortener = new Shortener(code);
  for (let index = code.blocks.length - 1; index >= 0; index--) shortener.shorten(index);
  return { ...code, blocks: shortener.blocks, tables: shortener.tables };
}
