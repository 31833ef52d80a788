/**
 * C on x86-64, by the System V psABI.
 *
 * An aggregate of up to 16 bytes is cut into eightbytes, and each gets a class by merging those of the scalars in it. It
 * goes in registers if there are enough for all of it, and else on the stack.
 *
 *   struct { float x, y; int n; }   is   SSE, INTEGER   and goes in   xmm0, rdi
 *
 * @module
 */

import type { CWriter } from "../../core/ir/builder/c/writer.ts";
import { pointerType, type Type } from "../../core/ir/type.ts";
import type { Value } from "../../core/ir/value.ts";
import { alignUp } from "../../core/support/bits.ts";
import {
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  direct,
  double,
  float,
  fp128,
  inPieces,
  integerType,
  isAggregate,
  membersOf,
  onStack,
  type Piece,
  roundedUp,
  type Shape,
  type Way,
  x86_fp80,
} from "../kit/c_abi.ts";

type Class = "none" | "integer" | "sse" | "sseUp" | "x87" | "x87Up" | "memory";

/** Compilers read the rules differently for packed structs and for `long double` in a union. A system follows its own. */
type Reading = "gcc" | "clang" | "apple";

const INTEGER_REGISTERS = 6;
const SSE_REGISTERS = 8;

function merged(a: Class, b: Class): Class {
  if (a === b || b === "none") return a;
  if (a === "none") return b;
  if (a === "memory" || b === "memory") return "memory";
  if (a === "integer" || b === "integer") return "integer";
  return a.startsWith("x87") || b.startsWith("x87") ? "memory" : "sse";
}

function classesOfScalar({ kind, type, size }: Shape): Class[] {
  if (kind === "integer" || kind === "pointer") return size > 8 ? ["integer", "integer"] : ["integer"];
  return type === x86_fp80 ? ["x87", "x87Up"] : size > 8 ? ["sse", "sseUp"] : ["sse"];
}

/** The class of each eightbyte that the value touches, when it lies at `offset`. */
function classify(shape: Shape, offset: number, reading: Reading): Class[] {
  if (!isAggregate(shape)) return offset % shape.align === 0 ? classesOfScalar(shape) : ["memory"];
  if (shape.size > 16 || reading !== "gcc" && offset % shape.align !== 0) return ["memory"];
  // For gcc, an array's first element speaks for the rest, even if packing leaves those misaligned.
  const repeats = shape.kind === "array" && reading === "gcc";
  let classes = Array<Class>(Math.ceil((offset % 8 + shape.size) / 8)).fill("none");
  for (const member of repeats ? shape.members : membersOf(shape)) {
    const own = classify(member.shape, offset + member.offset, reading);
    if (own.includes("memory")) return ["memory"];
    const first = Math.floor((offset % 8 + member.offset) / 8);
    classes = classes.map((old, i) => repeats ? own[i % own.length] : merged(old, own[i - first] ?? "none"));
  }
  const isTorn = classes[1] === "x87Up" && classes[0] !== "x87";
  if (classes.includes("memory") || isTorn && reading !== "apple") return ["memory"];
  return classes.map((each, i) => each === "sseUp" && classes[i - 1] !== "sse" ? "sse" : each);
}

function piecesOf({ size }: Shape, classes: readonly Class[]): Piece[] {
  if (classes[0] === "x87") return [{ type: x86_fp80, offset: 0 }];
  if (classes[1] === "sseUp") return [{ type: fp128, offset: 0 }];
  return classes.flatMap((each, i): Piece[] => {
    const offset = 8 * i;
    const isShort = size - offset <= 4;
    if (each === "none") return [];
    return [{ type: each === "integer" ? integerType(isShort ? 32 : 64) : isShort ? float : double, offset }];
  });
}

function countOf(classes: readonly Class[], wanted: Class): number {
  return classes.filter((each) => each === wanted).length;
}

/** The upper half of a `long double` that has lost its lower one counts too. */
function countSses(classes: readonly Class[]): number {
  return countOf(classes, "sse") + countOf(classes, "x87Up");
}

function isStacked([first]: readonly Class[]): boolean {
  return first === "memory" || first === "x87";
}

function classifier(reading: Reading): Classifier {
  let integers = INTEGER_REGISTERS;
  let sses = SSE_REGISTERS;
  return {
    result(shape): Way {
      if (!isAggregate(shape)) return direct(shape, 32);
      const classes = classify(shape, 0, reading);
      if (classes[0] !== "memory") return inPieces(piecesOf(shape, classes));
      integers--;
      return BY_ADDRESS;
    },
    argument(shape): Way {
      const classes = classify(shape, 0, reading);
      const fits = !isStacked(classes) && countOf(classes, "integer") <= integers && countSses(classes) <= sses;
      if (fits) {
        integers -= countOf(classes, "integer");
        sses -= countSses(classes);
      }
      if (!isAggregate(shape)) return direct(shape, 32);
      return fits ? inPieces(piecesOf(shape, classes)) : onStack(Math.max(8, shape.align));
    },
  };
}

/** Where a `va_list` has its fields. */
const GP_OFFSET = 0, FP_OFFSET = 4, OVERFLOW_AREA = 8, SAVE_AREA = 16;

/** The register save area has the integer registers, and then the SSE ones. */
const BANKS = [
  { field: GP_OFFSET, step: 8, end: 8 * INTEGER_REGISTERS, holds: (type: Type): boolean => type.kind === "integer" },
  {
    field: FP_OFFSET,
    step: 16,
    end: 8 * INTEGER_REGISTERS + 16 * SSE_REGISTERS,
    holds: (type: Type): boolean => type.kind === "float",
  },
];

/** The psABI's `va_arg`, with selects for its branches. Each piece is copied from the save area or from the stack. */
function findVararg(out: CWriter, list: Value, shape: Shape, reading: Reading): Value {
  const ptr = pointerType();
  const classes = classify(shape, 0, reading);
  const cursor = out.offset(list, OVERFLOW_AREA);
  const before = out.load(ptr, cursor);
  const stacked = roundedUp(out, before, shape.align > 8 ? shape.align : 1);
  const after = out.offset(stacked, alignUp(shape.size, 8));
  if (isStacked(classes)) {
    out.store(after, cursor);
    return stacked;
  }
  const all = piecesOf(shape, classes);
  const banks = BANKS.flatMap(({ field, step, end, holds }) => {
    const pieces = all.filter(({ type }) => holds(type));
    if (pieces.length === 0) return [];
    const address = out.offset(list, field);
    const used = out.load(integerType(32), address);
    const next = out.add(used, step * pieces.length);
    return [{ pieces, step, address, used, next, hasRoom: out.icmp("ule", next, end) }];
  });
  const fits = banks.map(({ hasRoom }) => hasRoom).reduce((a, b) => out.and(a, b));
  const saveArea = out.load(ptr, out.offset(list, SAVE_AREA));
  const copy = out.temporary(16, 16);
  for (const { pieces, step, address, used, next } of banks) {
    pieces.forEach(({ type, offset }, i) => {
      const from = out.select(fits, out.offset(out.offset(saveArea, used), i * step), out.offset(stacked, offset!));
      out.store(out.load(type, from, 8), out.offset(copy, offset!));
    });
    out.store(out.select(fits, next, used), address);
  }
  out.store(out.select(fits, before, after), cursor);
  return copy;
}

function systemV(reading: Reading): CAbi {
  return {
    intBits: 32,
    longBits: 64,
    isCharSigned: true,
    longDouble: x86_fp80,
    classifier: () => classifier(reading),
    findVararg: (out, list, shape) => findVararg(out, list, shape, reading),
  };
}

export const SYSTEM_V: CAbi = systemV("gcc");
export const APPLE: CAbi = systemV("apple");
export const ANDROID: CAbi = { ...systemV("clang"), longDouble: fp128 };
