/**
 * The x87 in 32-bit mode, where it also carries a function's `float` and `double` results.
 *
 * The convention gives each such result registers that do not exist. They say where on the x87's stack it lies, and what
 * its type is. Before allocation, each becomes an instruction of its own beside its call or return, which moves the value
 * through scratch memory. So the x87's stack is empty elsewhere, and the allocator never hears of it.
 *
 * @module
 */

import { f32, f64, f80, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { type Instruction, makeAt, type Operand } from "../../../core/machine/code.ts";
import {
  def,
  type Form,
  form,
  type OperandSpec,
  type RegisterOperand,
  type Traits,
  use,
} from "../../../core/machine/form.ts";
import { indexOf, physical, type Register } from "../../../core/machine/register.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { ConventionRule } from "../../../core/target/convention.ts";
import type { Helper } from "../../../core/target/target.ts";
import { type Has, lacksSse } from "../features.ts";
import { x86Traits, x86TraitsOf } from "../instructions/traits.ts";
import { asVex } from "../instructions/vex.ts";
import { X87 } from "../instructions/x87.ts";
import { onX87, X87_FLOATS } from "../x87_helpers.ts";
import { narrowed } from "./narrow.ts";
import { exists, GENERAL, XMM } from "./registers.ts";

const SCRATCH = "{scratch";

function withScratch(
  lines: readonly string[],
  specs: readonly OperandSpec[],
  traits: Traits,
  scratchBytes: number,
): Form {
  const template = lines.join("\n").replaceAll(SCRATCH, `{${specs.length}`);
  return form(template, specs, { ...traits, ...x86Traits({ scratchBytes, usesX87: true }) });
}

function scratchAt(offset: number): string {
  return `${SCRATCH}:${offset}}`;
}

/** With no red zone, the scratch memory is a slot. */
export class X87WithSlot extends X87 {
  override scratchAt(offset: number): string {
    return scratchAt(offset);
  }

  override form(lines: readonly string[], operands: readonly OperandSpec[], traits: Traits = {}): Form {
    return withScratch(lines, operands, traits, 24);
  }
}

/** How a float crosses between the x87 and other registers. */
interface Crossing {
  readonly type: ValueType;
  readonly suffix: string;
  /** Moves it between memory and an SSE register. */
  readonly move: string;
  /** The first of its stand-ins for one place on the stack, and how many it has without SSE. */
  readonly first: number;
  readonly words: number;
}

const CROSSINGS: readonly Crossing[] = [
  { type: f32, suffix: "s", move: "movss", first: 0, words: 1 },
  { type: f64, suffix: "l", move: "movsd", first: 1, words: 2 },
  { type: f80, suffix: "t", move: "movups", first: 3, words: 3 },
];

/** The stand-ins for st0 are the second run of so many units in their bank, and those for st1 the third. */
const RUN = 8;

/** The rules for results. A value's last part puts the rest of its run out of use. */
export function x87Results(has: Has): ConventionRule[] {
  const isInWords = lacksSse(has);
  const { bank } = isInWords ? GENERAL : XMM;
  return CROSSINGS.map(({ type, first, words }) => {
    const parts = Array.from({ length: isInWords ? words : 1 }, (_, part) => first + part);
    const runs = [1, 2];
    const standIn = (run: number, part: number): Register => physical(bank, RUN * run + part);
    return {
      types: [isInWords ? i32 : type],
      when: ({ member }) => member.element === type,
      registers: runs.flatMap((run) => parts.map((part) => standIn(run, part))),
      shadows: runs.flatMap((run) =>
        parts.map((part) => part === parts.at(-1) ? physical(bank, run, RUN) : standIn(run, part))
      ),
    };
  });
}

function isStandIn(spec: OperandSpec): boolean {
  return "fixed" in spec && spec.fixed >= 0 && !exists(spec.fixed);
}

/** A call's or a return's form. `declare` is given the operands that are real. */
export function withX87Results(
  operands: readonly OperandSpec[],
  declare: (real: readonly OperandSpec[]) => Form,
): Form {
  const withoutX87 = declare(operands.filter((spec) => !isStandIn(spec)));
  if (!operands.some(isStandIn)) return withoutX87;
  return form("", operands, { ...withoutX87, ...x86Traits({ withoutX87 }) });
}

const DROP = form("fstp %st(0)", []);
const transfers = new Map<string, Form>();
const popOfPush = new Map<Form, Form>();

function transfer(crossing: Crossing, isPush: boolean, has: Has): Form {
  const { type, suffix, move, words } = crossing;
  const key = `${type.name} ${isPush} ${lacksSse(has)} ${has("avx")}`;
  if (!transfers.has(key)) {
    const [mnemonic, registers, count] = lacksSse(has) ? ["movl", GENERAL, words] : [move, XMM, 1];
    const moves = Array.from({ length: count }, (_, i) => {
      const ends = [`{${i}}`, scratchAt(4 * i)];
      return `${mnemonic} ${(isPush ? ends : ends.reverse()).join(", ")}`;
    });
    const lines = isPush ? [...moves, `fld${suffix} ${scratchAt(0)}`] : [`fstp${suffix} ${scratchAt(0)}`, ...moves];
    const legacy = withScratch(lines, moves.map(() => (isPush ? use : def)(registers)), {}, type === f80 ? 16 : 8);
    transfers.set(key, narrowed(has("avx") ? asVex(legacy) : legacy));
    if (isPush) popOfPush.set(transfers.get(key)!, transfer(crossing, false, has));
  }
  return transfers.get(key)!;
}

/** The instructions that a call or a return with results on the x87's stack stands for. */
export function withoutStandIns(
  { form, operands, position }: Instruction,
  has: Has,
  isRead: (register: Operand) => boolean,
): Instruction[] {
  const specs = form.operands as readonly RegisterOperand[];
  const unitOf = (index: number): number => indexOf(specs[index].fixed);
  const isReturn = form.control === "return";
  const places = groupBy(
    form.registers.filter((index) => isStandIn(specs[index])),
    (index) => Math.floor(unitOf(index) / RUN),
  );
  const moves = Array.from(places.values(), (indices) => {
    const values = indices.map((index) => operands[index]);
    if (!isReturn && !values.some(isRead)) return makeAt(position, DROP);
    const crossing = CROSSINGS.find(({ first }) => first === unitOf(indices[0]) % RUN)!;
    return makeAt(position, transfer(crossing, isReturn, has), ...values);
  });
  const real = makeAt(
    position,
    x86TraitsOf(form).withoutX87!,
    ...operands.filter((_, index) => !isStandIn(specs[index])),
  );
  return isReturn ? [...moves.reverse(), real] : [real, ...moves];
}

/** Whether a return's push only puts back what the instruction before it has popped, and nothing else wants that. */
export function isHandedOn(
  { form, operands }: Instruction,
  exit: Instruction,
  earlier: Instruction | undefined,
): boolean {
  return earlier !== undefined && earlier.form === popOfPush.get(form) &&
    operands.every((value, i) => earlier.operands[i] === value && !exit.operands.includes(value));
}

/** Rounds toward zero for one instruction. The control words lie past the end of any float. */
function truncating(suffix: string, size: string): Helper {
  return onX87(
    `fld${suffix} ({1})`,
    "fnstcw 12({1})\nfnstcw 14({1})\norw $0xc00, 14({1})\nfldcw 14({1})",
    `fistp${size} ({1})`,
    "fldcw 12({1})",
  );
}

/** In place of the helpers that convert between floats and integers. libgcc has none for 32 bits. */
export function conversionHelpers(): Record<string, Helper> {
  const helpers: Record<string, Helper> = {};
  for (const [mode, suffix] of X87_FLOATS) {
    for (const [integer, size] of [["si", "l"], ["di", "ll"]]) {
      helpers[`__float${integer}${mode}`] = onX87(`fild${size} ({1})`, `fstp${suffix} ({1})`);
      helpers[`__fix${mode}${integer}`] = truncating(suffix, size);
    }
    helpers[`__floatunsi${mode}`] = (b, [value], ...rest) =>
      helpers[`__floatdi${mode}`](b, [b.resize(value, i64)], ...rest);
    // The low half of the longer integer lies first.
    helpers[`__fixuns${mode}si`] = helpers[`__fix${mode}di`];
  }
  return helpers;
}
