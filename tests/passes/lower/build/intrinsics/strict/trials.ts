/** Constrained operations as functions, a C program that runs them in each rounding mode, and the check of its output. */

import { Dice } from "../../../../../../api/testing/dice.ts";
import * as ieee from "./ieee.ts";
import { machineFor } from "../../../../../support/toolchain.ts";

const { FORMATS, OPERATIONS } = ieee;
const PREDICATES = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split(" ");
const UNROUNDED = /^(floor|ceil|trunc|round|m..imum|fpext|fpto.i|fcmps?|lround)$/;
const BYTES = { half: 2, bfloat: 2, float: 4, double: 8, x86_fp80: 10, fp128: 16 };
const SUFFIXES = { half: "f16", bfloat: "bf16", float: "f32", double: "f64", x86_fp80: "f80", fp128: "f128" };
const CELL = 128;

const widthOf = (type) => Number(type.slice(1));
const bytesOf = (type) => BYTES[type] ?? Math.ceil(widthOf(type) / 8);

/** Every scalar operation on these float types. `expected` takes how to round, and then the operands. */
export function scalarTrials(floats) {
  return floats.flatMap((type) => {
    const to = FORMATS[type];
    const arithmetic = Object.entries(OPERATIONS).map(([name, meaning]) => (
      { name, result: type, operands: Array(meaning.length - 2).fill(type), expected: (...all) => meaning(to, ...all) }
    ));
    const comparisons = PREDICATES.flatMap((predicate) =>
      ["fcmp", "fcmps"].map((name) => {
        const expected = (_, x, y) => ieee.compare(predicate, name === "fcmps", x, y);
        return { name, predicate, result: "i1", operands: [type, type], expected };
      })
    );
    const converted = (how, x) => ieee.round(to, x, how);
    const resized = floats.filter((from) => BYTES[from] !== BYTES[type]).map((from) => (
      { name: BYTES[from] < BYTES[type] ? "fpext" : "fptrunc", result: type, operands: [from], expected: converted }
    ));
    const integers = [8, 32, 64, 128, 256].flatMap((bits) =>
      ["s", "u"].flatMap((sign) => [
        { name: `${sign}itofp`, result: type, operands: [`i${bits}`], expected: converted },
        {
          name: `fpto${sign}i`,
          result: `i${bits}`,
          operands: [type],
          expected: (_, x) => ieee.toInteger(x, bits, sign === "s"),
        },
      ])
    );
    const rounded = {
      name: "llrint",
      result: "i64",
      operands: [type],
      expected: ({ mode }, x) => ieee.toInteger(x, 64, true, mode),
    };
    return [...arithmetic, ...comparisons, ...resized, ...integers, rounded];
  });
}

/** Those of the trials that fit a cell with so many lanes, and whose lanes lie in memory as scalars do. */
export function withLanes(trials, lanes) {
  const suits = (type) => type !== "x86_fp80" && bytesOf(type) * lanes <= CELL;
  return trials.filter(({ result, operands }) => [result, ...operands].every(suits)).map((trial) => ({
    ...trial,
    lanes,
  }));
}

function definition({ name, predicate, result, operands, lanes }, index, exceptions) {
  const spelled = (type) => lanes ? `<${lanes} x ${type}>` : type;
  const suffixes = (predicate ? [operands[0]] : result === operands[0] ? [result] : [result, operands[0]])
    .map((type) => `.${lanes ? `v${lanes}` : ""}${SUFFIXES[type] ?? type}`).join("");
  const metadata = [predicate, UNROUNDED.test(name) ? undefined : "round.dynamic", `fpexcept.${exceptions}`]
    .flatMap((text) => text ? [`metadata !"${text}"`] : []);
  const given = operands.map((type, i) => `${spelled(type)} %x${i}`);
  return `define void @f${index}(ptr %out, ptr %p0, ptr %p1, ptr %p2) strictfp {
    ${operands.map((type, i) => `%x${i} = load ${spelled(type)}, ptr %p${i}, align 16`).join("\n")}
    %r = call ${spelled(result)} @llvm.experimental.constrained.${name}${suffixes}(${[...given, ...metadata]}) strictfp
    ${predicate ? `%byte = zext ${spelled("i1")} %r to ${spelled("i8")}` : ""}
    store ${predicate ? `${spelled("i8")} %byte` : `${spelled(result)} %r`}, ptr %out, align 16
    ret void
  }`;
}

/** Runs of ones and zeros, which make ties and carries. */
function pattern(dice, bits) {
  const ones = () => (1n << BigInt(dice.below(bits + 1))) - 1n;
  return dice.pick([() => 0n, ones, () => ones() ^ ones(), () => ones() ^ ones() ^ ones() ^ ones()])();
}

/** Near the edges of its own format, of the narrower ones, and of the integers. */
function randomFloat(dice, { precision, bias, at, sign, stored }) {
  const edges = [-bias, -1022, -149, -133, -126, -24, -14, 0, 0, 0, 6, 15, 31, 63, 127, 255, 1023, bias, bias + 2];
  const field = Math.max(0, Math.min(2 * bias + 1, bias + dice.pick(edges) + dice.below(3) - 1));
  const fraction = dice.oneIn(4) ? (1n << BigInt(precision - 1)) - 1n : pattern(dice, precision - 1);
  return (dice.oneIn(2) ? sign : 0n) | BigInt(field) << at | (field ? stored : 0n) | fraction;
}

/** The first few rounds have what every operation must meet. */
function operand(dice, type, round) {
  const format = FORMATS[type];
  if (!format) {
    return round === 0 ? 0n : BigInt.asUintN(widthOf(type), pattern(dice, widthOf(type)) ^ BigInt(-dice.below(2)));
  }
  return [0n, format.infinity | format.one >> 1n, format.infinity | 1n][round] ?? randomFloat(dice, format);
}

function inMemory(bits, type, littleEndian) {
  const bytes = bits.toString(16).padStart(2 * bytesOf(type), "0").match(/../g);
  return (littleEndian ? bytes.reverse() : bytes).join("");
}

const DRIVER = String.raw`
  #include <fenv.h>
  #include <stdio.h>
  static const int modes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  static const int flags[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
  static _Alignas(16) unsigned char cells[4][${CELL}];
  static int digit(char c) { return c <= '9' ? c - '0' : c - 'a' + 10; }
  static void run(void (*f)(), int size, const char *hex) {
    for (int cell = 1; *hex; cell++, hex++)
      for (int i = 0; *hex != ' '; hex += 2) cells[cell][i++] = digit(hex[0]) << 4 | digit(hex[1]);
    for (int mode = 0; mode < 4; mode++) {
      fesetround(modes[mode]), feclearexcept(FE_ALL_EXCEPT);
      f(cells[0], cells[1], cells[2], cells[3]);
      int raised = 0;
      for (int i = 0; i < 5; i++) raised |= !!fetestexcept(flags[i]) << i;
      printf("%d ", raised);
      for (int i = 0; i < size; i++) putchar("0123456789abcdef"[cells[0][i] >> 4]), putchar("0123456789abcdef"[cells[0][i] & 15]);
      putchar('\n');
    }
  }
  int main(void) {
    for (int i = 0; i < sizeof runs / sizeof *runs; i++) run(runs[i].f, runs[i].size, runs[i].hex);
  }`;

/** The IR and the C that run each trial `rounds` times, and a function from their output to a list of mistakes. */
export function experiment(trials, machine, { rounds, seed = 1, exceptions = "strict" }) {
  const dice = new Dice(seed), { littleEndian } = machine;
  const roundsBeforeUnderflow = ["x86_64", "riscv64"].includes(machine.name);
  const runs = trials.flatMap((trial, index) =>
    Array.from({ length: rounds }, (_, round) => {
      const lanes = Array.from({ length: trial.lanes ?? 1 }, (_, lane) =>
        trial.operands.map((type, i) => operand(dice, type, i + lane === 0 ? round : Infinity)));
      return { trial, index, lanes };
    })
  );
  const rows = runs.map(({ trial: { result, operands }, index, lanes }) => {
    const cells = operands.map((type, i) => lanes.map((lane) => inMemory(lane[i], type, littleEndian)).join("") + " ");
    return `{f${index}, ${bytesOf(result) * lanes.length}, "${cells.join("")}"}`;
  });

  function mistakeIn(line, { trial, lanes }, mode) {
    const { name, predicate = "", result, operands, expected } = trial, [raised, hex] = line.split(" ");
    const valueOf = (bits, type) =>
      FORMATS[type]
        ? ieee.unpack(FORMATS[type], bits)
        : ieee.whole(name[0] === "s" ? BigInt.asIntN(widthOf(type), bits) : bits);
    const wanted = lanes.map((lane) =>
      expected({ mode, roundsBeforeUnderflow }, ...lane.map((bits, i) => valueOf(bits, operands[i])))
    );
    const found = hex.match(new RegExp(`.{${2 * bytesOf(result)}}`, "g"))
      .map((lane) => BigInt(`0x${inMemory(BigInt(`0x${lane}`), result, littleEndian)}`));
    const union = (key) => wanted.reduce((all, each) => all | each[key], 0);
    const isQuietNaN = (bits) => ieee.unpack(FORMATS[result], bits).signals === false;
    const hasValues = wanted.every(({ bits, isNaN }, i) =>
      isNaN ? isQuietNaN(found[i]) : (bits ?? found[i]) === found[i]
    );
    const hasFlags = exceptions === "ignore" || ((raised ^ union("flags")) & ~union("mayRaise")) === 0;
    const show = (list) => list.map((bits) => bits?.toString(16) ?? "any");
    return hasValues && hasFlags ? [] : [
      `${name} ${predicate} ${operands[0]} to ${result} x${lanes.length}: in mode ${mode}, ${
        show(lanes.flat())
      } gave ` +
      `${show(found)} and flags ${raised}, not ${show(wanted.map(({ bits }) => bits))} and ${union("flags")}`,
    ];
  }

  return {
    ir: trials.map((trial, index) => definition(trial, index, exceptions)).join("\n"),
    c: `void ${trials.map((_, index) => `f${index}()`)};
      static const struct { void (*f)(); int size; const char *hex; } runs[] = {${rows.join(",\n")}};
      ${DRIVER}`,
    mistakes(output) {
      const lines = output.split("\n");
      return runs.flatMap((run, i) => [0, 1, 2, 3].flatMap((mode) => mistakeIn(lines[4 * i + mode], run, mode)));
    },
  };
}

/** ARM's runtime library has no `fp128`. */
export function floatsOf({ name }) {
  return Object.keys(FORMATS).filter((type) =>
    type === "x86_fp80" ? name === "x86_64" : type !== "fp128" || !["arm", "thumb", "mipsel"].includes(name)
  );
}

/** i386 reaches the floating-point environment only with SSE2. */
export function withEnvironment(machine) {
  return machine.name === "i386" ? machineFor("i386", { cpu: "pentium4" }).machine : machine;
}
