/**
 * Runs single IR operations on the machine and compares each result with the evaluator's.
 * Operands end where readable memory does, and results lie between guard bytes, so an access that
 * overruns is caught too.
 */

import { Condition } from "../../../../core/dag/condition.ts";
import { evaluateScalar } from "../../../../core/dag/evaluate.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i1, storeBytes, type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import { floatFromNumber, formatOf, isNaNBits } from "../../../../core/support/float.ts";
import { assert } from "../../../deps.ts";
import type { NativeMachine } from "../../../support/toolchain.ts";

export interface Case {
  from: ValueType;
  to: ValueType;
  /** Computes `%r` from `%a` and `%b`. */
  code: string;
  /** The result's lanes from the operands'; `undefined` where it is poison. */
  meaning: (a: bigint[], b: bigint[]) => (bigint | undefined)[];
}

const FLOAT_NAMES: Record<string, string> = {
  f16: "half",
  bf16: "bfloat",
  f32: "float",
  f64: "double",
  f80: "x86_fp80",
  f128: "fp128",
};

export function spell(type: ValueType): string {
  return type.lanes ? `<${type.lanes} x ${spell(type.element)}>` : FLOAT_NAMES[type.name] ?? type.name;
}

function lanewise(op: Op, from: ValueType, to: ValueType, code: string, arity: number, attribute = 0): Case {
  const lane = (x: bigint, y: bigint) =>
    evaluateScalar(op, to.element, from.element, attribute, [x, y, y].slice(0, arity));
  return { from, to, code, meaning: (a, b) => a.map((x, i) => lane(x, b[i])) };
}

export function binary(name: keyof typeof Op, type: ValueType) {
  return lanewise(Op[name], type, type, `%r = ${name} ${spell(type)} %a, %b`, 2);
}

export function cast(name: keyof typeof Op, from: ValueType, to: ValueType) {
  return lanewise(Op[name], from, to, `%r = ${name} ${spell(from)} %a to ${spell(to)}`, 1);
}

export function compare(name: keyof typeof Condition, type: ValueType) {
  const code = `%r = ${type.kind === "float" ? `fcmp ${name.slice(1)}` : `icmp ${name}`} ${spell(type)} %a, %b`;
  return lanewise(Op.setcc, type, withElement(type, i1), code, 2, Condition[name]);
}

export function intrinsic(name: keyof typeof Op, type: ValueType, arity: number) {
  const t = spell(type), base = name.replace("Sat", ".sat").replace("Overflow", ".with.overflow");
  const operands = ["%a", "%b", "%b"].slice(0, arity).map((value) => `${t} ${value}`);
  if (["abs", "ctlz", "cttz"].includes(name)) operands.push("i1 false");
  const callee = `@llvm.${base}.${type.name}(${operands.join(", ")})`;
  if (!name.endsWith("Overflow")) return lanewise(Op[name], type, type, `%r = call ${t} ${callee}`, arity);
  const flag = withElement(type, i1), pair = `{${t}, ${spell(flag)}}`;
  return lanewise(Op[name], type, flag, `%p = call ${pair} ${callee}\n%r = extractvalue ${pair} %p, 1`, arity);
}

const samples = new Map<ValueType, bigint[]>();

function samplesOf(type: ValueType) {
  if (!samples.has(type)) {
    const top = 1n << BigInt(type.bits - 1);
    const edges = type.kind === "float"
      ? [0, -0, 1, -2.5, 0.3, 1e-7, 65520, 2 ** 100, Infinity, NaN].map((value) => floatFromNumber(type, value))
      : [
        0n,
        1n,
        -1n,
        top,
        top - 1n,
        63n,
        64n,
        BigInt(type.bits - 1),
        (1n << 64n) - 1n,
        (top >> 1n) + (top >> 25n) + 1n,
      ];
    const irregular = [3n, 7n, 11n].map((base) => base ** 201n >> 2n);
    // An x87 number must spell out its leading one.
    const leading = type.bits === 80 && type.kind === "float" ? 1n << BigInt(formatOf(type).fractionBits) : 0n;
    samples.set(
      type,
      [...edges, ...irregular.map((bits) => bits | leading)].map((bits) => BigInt.asIntN(type.bits, bits)),
    );
  }
  return samples.get(type)!;
}

export function pack(type: ValueType, lanes: bigint[]) {
  return lanes.reduceRight((bits, lane) => bits << BigInt(type.bits) | BigInt.asUintN(type.bits, lane), 0n);
}

/** The bytes in memory, the last one first. */
function hex(type: ValueType, lanes: bigint[], littleEndian: boolean) {
  const digits = pack(type, littleEndian ? lanes : lanes.toReversed()).toString(16).padStart(2 * storeBytes(type), "0");
  return littleEndian ? digits : Uint8Array.fromHex(digits).reverse().toHex();
}

export function trialsOf({ from, to, code, meaning }: Case) {
  const values = samplesOf(from.element), count = values.length, trials = [];
  const lanesFrom = (start: number, step: number) =>
    Array.from({ length: from.lanes || 1 }, (_, i) => values[(start + i * step) % count]);
  for (let i = 0; i < count * count; i++) {
    const a = lanesFrom(i, 1), b = lanesFrom(Math.floor(i / count), i % 3), result = meaning(a, b);
    const isDefined = (lane?: bigint) => lane !== undefined && !(to.kind === "float" && isNaNBits(to, lane));
    if (result.every(isDefined)) trials.push({ a, b, result: result as bigint[] });
  }
  assert(trials.length > 0, `No input is defined for ${code}`);
  return trials;
}

const DRIVER = String.raw`
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
static unsigned char *fenced(void) {
  unsigned char *pages = mmap(0, 1 << 17, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + (1 << 16), 1 << 16, PROT_NONE);
  return pages + (1 << 16);
}
static unsigned char *parse(const char **text, unsigned char *end) {
  for (; **text != ' '; *text += 2) *--end = ((*text)[0] % 87 % 48) * 16 + (*text)[1] % 87 % 48;
  ++*text;
  return end;
}
static void check(const char *name, void (*apply)(void *, void *, void *), const char *text) {
  unsigned char *left = fenced(), *right = fenced(), wanted[512], got[512];
  while (*text) {
    const char *start = text;
    memset(wanted, 0xa5, 512), memset(got, 0xa5, 512);
    void *a = parse(&text, left), *b = parse(&text, right);
    apply(a, b, got + (parse(&text, wanted + 400) - wanted));
    if (memcmp(wanted, got, 512)) return (void)printf("%s: %.*s\n", name, (int)(text - start), start);
  }
}`;

/** Defines `@case0`, `@case1`..., each over the addresses of two operands and a result. */
export function moduleOf(cases: Case[]) {
  const declarations = new Set<string>();
  const functions = cases.map(({ from, to, code }, i) => {
    for (const [, callee] of code.matchAll(/call (.*)/g)) {
      declarations.add(`declare ${callee.replace(/ (%\w+|false)/g, "")}`);
    }
    return `define void @case${i}(ptr %pa, ptr %pb, ptr %out) {
      %a = load ${spell(from)}, ptr %pa, align 1
      %b = load ${spell(from)}, ptr %pb, align 1
      ${code}
      store ${spell(to)} %r, ptr %out, align 1
      ret void
    }`;
  });
  return [...functions, ...declarations].join("\n");
}

export async function checkCases(machine: NativeMachine, cases: Case[]) {
  const checks = cases.map((each, i) => {
    const { from, to } = each;
    const trials = trialsOf(each).map(({ a, b, result }) =>
      [[from, a], [from, b], [to, result]].map(([type, lanes]) => hex(type, lanes, machine.littleEndian)).join(" ")
    );
    return `extern void case${i}(); check(${JSON.stringify(each.code)}, case${i}, "${trials.join(" ")} ");`;
  });
  const c = `${DRIVER}\nint main(void) {\n${checks.join("\n")}\nputs("done");\n}`;
  assert.equal(await machine.run(moduleOf(cases), { c }), "done\n");
}

/** `%r` is `%a` after `step`, which makes `%next` from `%x`, has gone round a loop three times. */
export function looped(type: ValueType, step: string, meaning: (x: bigint, b: bigint) => bigint): Case {
  const t = spell(type), again = (x: bigint, b: bigint) => BigInt.asIntN(type.bits, meaning(x, b));
  const code = `br label %before
    before: br label %loop
    loop:
      %x = phi ${t} [%a, %before], [%next, %loop]
      %i = phi i8 [0, %before], [%j, %loop]
      ${step}
      %j = add i8 %i, 1
      %more = icmp ult i8 %j, 3
      br i1 %more, label %loop, label %done
    done: %r = freeze ${t} %next`;
  return { from: type, to: type, code, meaning: (a, b) => a.map((x, i) => again(again(again(x, b[i]), b[i]), b[i])) };
}
