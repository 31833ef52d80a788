/** Random IR signatures, with a caller and a callee that each write down the bits that they sent or saw. */

import { Dice } from "../../api/testing/dice.ts";

/** A type, as a tree whose leaves are scalars and vectors. */
interface Shape {
  text: string;
  fields?: Shape[];
  /** An upper bound on its size in memory. */
  bytes: number;
}

interface Parameter {
  shape: Shape;
  extension?: "signext" | "zeroext";
  /** Passed as a `byval` with this alignment, or with none that is stated. */
  copyAlign?: number;
  stackAlign?: number;
  /** An attribute that may move it, such as `nest`. */
  keyword?: string;
}

export interface Signature {
  convention: string;
  parameters: Parameter[];
  /** How many of them a variadic call names. */
  named?: number;
  /** The callee reads the others with `va_arg`. Otherwise it names them all. */
  usesVaArg: boolean;
  result: Parameter;
  /** The result is written through an explicit `sret` pointer. */
  hasResultPointer: boolean;
  /** The call is made in tail position, by a function that takes the arguments in reverse. */
  isForwarded: boolean;
  isIndirect: boolean;
  /** The callee's prologue needs a scratch register. */
  hasLargeFrame: boolean;
  /** The callee uses every register, and calls a C function that does too. */
  isBusy?: boolean;
  /** The caller's frame is realigned and of varying size. */
  hasBasePointer?: boolean;
}

/** What a machine's signatures are made of. */
export interface Palette {
  pointerBits: number;
  floats: string[];
  conventions: string[];
  /** An unnamed argument goes where a named one of a variadic function would. */
  namesChangeNothing: boolean;
  /** Whether both compilers can pass this scalar or vector. */
  allows?: (type: string) => boolean;
}

const INTEGERS = "i1 i8 i16 i32 i32 i64 i64 i128 ptr i3 i24 i40 i65 i96 i129 i256".split(" ");
const LANES = "i1 i1 i8 i8 i16 i16 i32 i32 i64 i64 ptr i4 i24 i128".split(" ");
const FLOAT_BITS: Record<string, number> = { half: 16, bfloat: 16, float: 32, double: 64, x86_fp80: 80, fp128: 128 };
const FOR_VA_ARG = ["i8", "i32", "i64", "ptr", "half", "float", "double"];

function bitsOf(type: string, pointerBits: number): number {
  const [, lanes, element] = /^<(\d+) x (\w+)>$/.exec(type) ?? [type, "1", type];
  return Number(lanes) * (element === "ptr" ? pointerBits : FLOAT_BITS[element] ?? Number(element.slice(1)));
}

function leaf(text: string): Shape {
  return { text, bytes: 2 ** Math.ceil(Math.log2(Math.max(64, bitsOf(text, 64)) / 8)) };
}

function struct(fields: Shape[], isPacked = false): Shape {
  const text = `{ ${fields.map((field) => field.text).join(", ")} }`;
  return { text: isPacked ? `<${text}>` : text, fields, bytes: fields.reduce((sum, { bytes }) => sum + 2 * bytes, 0) };
}

function array(length: number, element: Shape): Shape {
  return { text: `[${length} x ${element.text}]`, fields: Array(length).fill(element), bytes: length * element.bytes };
}

function fixed(convention: string, result: Shape, parameters: (Shape | Parameter)[]): Signature {
  return {
    convention,
    parameters: parameters.map((each) => "shape" in each ? each : { shape: each }),
    usesVaArg: false,
    result: { shape: result },
    hasResultPointer: false,
    isForwarded: false,
    isIndirect: false,
    hasLargeFrame: convention !== "ccc",
  };
}

const [i8, i32, i64, i128, half, float, double] = ["i8", "i32", "i64", "i128", "half", "float", "double"].map(leaf);
const TAGGED = struct([i128, i8]);

/** On each of these, some machine's convention does what one would not guess. */
export function trickySignatures({ conventions }: Palette): Signature[] {
  return [
    fixed("ccc", leaf("<4 x i8>"), Array(10).fill(leaf("<1 x i64>"))),
    fixed("ccc", i32, [i32, leaf("<4 x i32>")]),
    fixed("ccc", i8, [array(12, i8)]),
    fixed("ccc", i64, [{ shape: struct([i64, i64, i64]), copyAlign: 8 }, i64]),
    fixed("ccc", array(5, float), [array(5, float), double, array(5, float)]),
    fixed("ccc", i8, [TAGGED, TAGGED, i32, TAGGED]),
    fixed("ccc", struct([double, double, double]), []),
    fixed("ccc", array(4, float), []),
    fixed("ccc", i32, [struct(["<2 x i32>", "<2 x float>"].map(leaf)), struct(["<2 x float>", "<1 x i64>"].map(leaf))]),
    fixed("ccc", i32, [array(4, double), array(4, double), float, { shape: array(2, float), stackAlign: 16 }, float]),
    fixed("ccc", half, Array(10).fill(half)),
    { ...fixed("ccc", i32, [leaf("<8 x i32>")]), named: 1 },
    ...conventions.map((convention) => fixed(convention, i32, [...Array(14).fill(i32), float, double])),
  ];
}

/** Copies that state no alignment, after a word. One vector fills its 16 bytes, and one does not. */
export function copiesOfVectors(): Signature[] {
  return ["<3 x float>", "<4 x float>"].map((text) =>
    fixed("ccc", i8, [i64, { shape: struct([leaf(text), half]), copyAlign: 0 }, i64])
  );
}

export function randomSignature(seed: number, palette: Palette): Signature {
  const dice = new Dice(seed);
  const chance = (percent: number) => dice.below(100) < percent;
  const several = <T>(count: number, make: () => T) => Array.from({ length: count }, make);
  // Some signatures must run out of float registers, and some out of integer ones.
  const floatShare = dice.pick([10, 40, 40, 90]);
  const vectorShare = dice.pick([0, 15, 15, 60]);

  function randomLeaf(): Shape {
    const isFloat = chance(floatShare);
    const text = chance(vectorShare)
      ? `<${dice.pick([1, 2, 2, 3, 4, 4, 5, 6, 8, 12, 16, 32])} x ${dice.pick(isFloat ? palette.floats : LANES)}>`
      : dice.pick(isFloat ? palette.floats : INTEGERS);
    return bitsOf(text, 64) <= 512 && palette.allows?.(text) !== false ? leaf(text) : randomLeaf();
  }
  function randomShape(depth = 0): Shape {
    if (depth > 1 || chance(65)) return randomLeaf();
    if (chance(40)) return struct(several(dice.below(5), () => randomShape(depth + 1)), chance(15));
    const element = randomShape(depth + 1);
    const length = dice.pick(depth > 0 || element.fields ? [0, 1, 2, 3] : [1, 2, 3, 4, 5, 9]);
    return chance(25) ? struct(Array(length).fill(element)) : array(length, element);
  }
  function randomValue(): Parameter {
    const shape = randomShape();
    const isExtended = /^i(1|3|8|16|24|32|40)$/.test(shape.text) && chance(50);
    return { shape, extension: isExtended ? dice.pick(["signext", "zeroext"] as const) : undefined };
  }
  function randomArgument(): Parameter {
    return chance(10)
      ? randomCopy()
      : { ...randomValue(), stackAlign: chance(10) ? dice.pick([4, 8, 16, 32]) : undefined };
  }
  function randomCopy(): Parameter {
    const bytes = dice.pick([0, 1, 3, 4, 7, 12, 16, 21, 24, 130]);
    const shape = chance(50) ? { text: `[${bytes} x i8]`, bytes } : randomShape();
    return { shape, copyAlign: dice.pick([0, 0, 1, 2, 4, 8, 16, 32]) };
  }
  function randomScalar(): Parameter {
    const shape = () => {
      const text = dice.pick([...FOR_VA_ARG, palette.pointerBits === 64 ? "i128" : "i64"]);
      return leaf(palette.allows?.(`va_arg ${text}`) === false ? "i32" : text);
    };
    return { shape: shape() };
  }

  const isVariadic = chance(20);
  const usesVaArg = isVariadic && (!palette.namesChangeNothing || chance(40));
  const convention = isVariadic ? "ccc" : dice.pick(["ccc", "ccc", ...palette.conventions]);
  // Nothing shows whether llc agrees with itself on a callee that uses `va_arg`, so that one takes only scalars.
  const parameters = several(dice.below(dice.pick([6, 14, 26])), usesVaArg ? randomScalar : randomArgument);
  const named = usesVaArg ? parameters.length : dice.below(parameters.length + 1);
  return {
    convention,
    parameters: usesVaArg ? [...parameters, ...several(dice.below(14), randomScalar)] : parameters,
    named: isVariadic ? named : undefined,
    usesVaArg,
    result: convention === "coldcc" ? randomScalar() : randomValue(),
    hasResultPointer: chance(10),
    isForwarded: !isVariadic && chance(30),
    isIndirect: chance(25),
    hasLargeFrame: chance(15),
  };
}

/** Many integers and floats, which the callee takes while it is busy. */
export function crowdedSignature(convention: string): Signature {
  // On ARM, llc's callers and callees agree on what is popped only if it is a multiple of 16 bytes.
  const signature = fixed(convention, i64, [...Array(25).fill(i64), ...Array(11).fill(double)]);
  // On RISC-V, llc's callees of this convention restore the register that holds their result.
  return { ...signature, isBusy: true, hasResultPointer: convention === "preserve_mostcc" };
}

/** A random signature by this convention, with some of the keywords on pointers. */
export function signatureBy(convention: string, keywords: string[], seed: number, palette: Palette): Signature {
  const dice = new Dice(seed);
  const signature = randomSignature(seed, palette);
  const parameters = [...signature.parameters];
  const isVariadic = signature.named !== undefined && ["win64cc", "preserve_mostcc"].includes(convention);
  for (const keyword of isVariadic || convention === "preserve_nonecc" ? [] : keywords.filter(() => dice.oneIn(3))) {
    parameters.splice(dice.below(parameters.length + 1), 0, { shape: leaf("ptr"), keyword });
  }
  const varargs = isVariadic ? {} : { named: undefined, usesVaArg: false };
  // llc refuses some calls that destroy its base pointer.
  const hasBasePointer = dice.oneIn(4) && convention !== "preserve_nonecc";
  // A callee that keeps the SSE registers cannot return on the x87 stack, where a third float would go.
  const keepsVectors = convention === "preserve_allcc";
  const result = keepsVectors && /(float|double)[^>]|x86_fp80/.test(signature.result.shape.text)
    ? { shape: double }
    : signature.result;
  return { ...signature, ...varargs, convention, parameters, result, isBusy: dice.oneIn(2), hasBasePointer };
}

function typeOf({ shape, extension, copyAlign, stackAlign, keyword }: Parameter): string {
  if (copyAlign !== undefined) return `ptr byval(${shape.text})${copyAlign ? ` align ${copyAlign}` : ""}`;
  return [shape.text, extension, keyword, stackAlign && `alignstack(${stackAlign})`].filter(Boolean).join(" ");
}

function resultOf({ convention, result, hasResultPointer }: Signature): string {
  return `${convention} ${hasResultPointer ? "void" : `${result.extension ?? ""} ${result.shape.text}`.trim()}`;
}

export function describe(signature: Signature): string {
  const types = signature.parameters.map(typeOf);
  if (signature.named !== undefined) types.splice(signature.named, 0, signature.usesVaArg ? "va_arg..." : "...");
  const traits = Object.entries(signature).filter(([, value]) => value === true).map(([name]) => name);
  return `${resultOf(signature)} (${types.join(", ")}) ${traits.join(" ")}`;
}

/** The size of `@pool`, which values are read from, and of `@sent` and `@seen`, where they are written down. */
export const LOG_BYTES = 1 << 17;

export const DECLARATIONS = [
  ...["pool", "sent", "seen"].map((name) => `@${name} = external global i8, align 64`),
  "declare void @scramble()",
].join("\n");

/** Writes one function's instructions. A value has the same offset in the pool and in both logs. */
class Body {
  readonly lines: string[] = [];
  #offset = 0;

  constructor(private readonly pointerBits: number) {}

  add(instruction: string): string {
    const name = `%v${this.lines.length}`;
    this.lines.push(`${name} = ${instruction}`);
    return name;
  }

  #reserve(bytes: number, align = 8): number {
    const start = Math.ceil(this.#offset / align) * align;
    this.#offset = start + Math.ceil(bytes / 8) * 8;
    return start;
  }

  #at(buffer: string, offset: number): string {
    return `ptr getelementptr (i8, ptr @${buffer}, i32 ${offset})`;
  }

  /** The integer types for a leaf: as wide as it is, and as wide as its entry in a log. */
  #integers({ text }: Shape): [string, string] {
    const bits = bitsOf(text, this.pointerBits);
    return [`i${bits}`, `i${Math.ceil(bits / 64) * 64}`];
  }

  #cast(op: string, from: string, value: string, to: string): string {
    return from === to ? value : this.add(`${op} ${from} ${value} to ${to}`);
  }

  #log(buffer: string, offset: number, { shape, extension }: Parameter, bits: string): void {
    const [exact, wide] = this.#integers(shape);
    const entry = this.#cast(extension === "signext" ? "sext" : "zext", exact, bits, wide);
    this.lines.push(`store ${wide} ${entry}, ${this.#at(buffer, offset)}, align 8`);
  }

  #copy(to: string, from: string, { text }: Shape): void {
    const size = this.add(`ptrtoint ptr ${this.add(`getelementptr ${text}, ptr null, i32 1`)} to i32`);
    this.lines.push(`call void @llvm.memcpy.p0.p0.i32(${to}, ${from}, i32 ${size}, i1 false)`);
  }

  /** The value is cut from a wider one, so the bits above it are not zeros. */
  send(parameter: Parameter): string {
    const { shape, copyAlign } = parameter;
    if (copyAlign !== undefined) {
      const offset = this.#reserve(shape.bytes + 8, 64);
      this.#copy(this.#at("sent", offset), this.#at("pool", offset), shape);
      return this.#at("pool", offset).slice("ptr ".length);
    }
    if (shape.fields) {
      return shape.fields.reduce(
        (whole, field, i) =>
          this.add(`insertvalue ${shape.text} ${whole}, ${field.text} ${this.send({ shape: field })}, ${i}`),
        "poison",
      );
    }
    const [exact, wide] = this.#integers(shape);
    const offset = this.#reserve(shape.bytes);
    const bits = this.#cast("trunc", wide, this.add(`load ${wide}, ${this.#at("pool", offset)}, align 8`), exact);
    this.#log("sent", offset, parameter, bits);
    const plain = shape.text.replace("ptr", `i${this.pointerBits}`);
    return this.#cast("inttoptr", plain, this.#cast("bitcast", exact, bits, plain), shape.text);
  }

  see(parameter: Parameter, value: string): void {
    const { shape, copyAlign } = parameter;
    if (copyAlign !== undefined) {
      return this.#copy(this.#at("seen", this.#reserve(shape.bytes + 8, 64)), `ptr ${value}`, shape);
    }
    if (shape.fields) {
      return shape.fields.forEach((field, i) =>
        this.see({ shape: field }, this.add(`extractvalue ${shape.text} ${value}, ${i}`))
      );
    }
    const plain = shape.text.replace("ptr", `i${this.pointerBits}`);
    const bits = this.#cast(
      "bitcast",
      plain,
      this.#cast("ptrtoint", shape.text, value, plain),
      this.#integers(shape)[0],
    );
    this.#log("seen", this.#reserve(shape.bytes), parameter, bits);
  }

  /** Gives the instructions that write down, after a call, values that were read before it. */
  keepAcrossCall(length: number, end = LOG_BYTES): string[] {
    return Array.from({ length }, (_, i) => {
      const offset = end - 16 * (i + 1);
      const type = i % 2 ? (i % 8 === 1 ? "double" : "<2 x i64>") : `i${this.pointerBits}`;
      const value = this.add(`load volatile ${type}, ${this.#at("pool", offset)}`);
      this.lines.push(`store volatile ${type} ${value}, ${this.#at("sent", offset)}`);
      return `store volatile ${type} ${value}, ${this.#at("seen", offset)}`;
    });
  }
}

function withResultPointer({ hasResultPointer, result }: Signature, list: string[], name = ""): string {
  return [...hasResultPointer ? [`ptr sret(${result.shape.text}) ${name}`] : [], ...list].join(", ");
}

/** Defines `@callee.N`. */
export function calleeFor(signature: Signature, number: number, { pointerBits }: Palette): string {
  const { parameters, named, usesVaArg, result, hasResultPointer } = signature;
  const body = new Body(pointerBits);
  const declared = parameters.slice(0, usesVaArg ? named : undefined).map((each, i) => `${typeOf(each)} %a${i}`);
  if (signature.hasLargeFrame) body.lines.push("%large = alloca [40000 x i8]", "store volatile i8 0, ptr %large");
  if (usesVaArg) body.lines.push("%list = alloca [32 x i8], align 8", "call void @llvm.va_start(ptr %list)");
  parameters.forEach((each, i) =>
    body.see(each, i < declared.length ? `%a${i}` : body.add(`va_arg ptr %list, ${each.shape.text}`))
  );
  if (signature.isBusy) {
    const afterwards = body.keepAcrossCall(48, LOG_BYTES - 1024);
    body.lines.push("call void @scramble()", ...afterwards);
  }
  const value = `${result.shape.text} ${body.send(result)}`;
  const list = withResultPointer(signature, named === undefined ? declared : [...declared, "..."], "%out");
  const end = hasResultPointer ? [`store ${value}, ptr %out`, "ret void"] : [`ret ${value}`];
  return [`define ${resultOf(signature)} @callee.${number}(${list}) {`, ...body.lines, ...end, "}"].join("\n");
}

/** Defines `@caller.N`, which takes nothing. */
export function callerFor(signature: Signature, number: number, { pointerBits }: Palette): string {
  const { parameters, named, result, hasResultPointer, isForwarded, isIndirect } = signature;
  const types = parameters.map(typeOf);
  const call = (body: Body, marker: string, callee: string, values: string[]) => {
    const bare = types.slice(0, named).map((type, i) => type.includes("byval") ? "ptr" : parameters[i].shape.text);
    const type = named === undefined ? "" : `(${[...hasResultPointer ? ["ptr"] : [], ...bare, "..."].join(", ")})`;
    const text = `${marker}call ${resultOf(signature)} ${type} ${callee}(${
      withResultPointer(signature, values, "%out")
    })`;
    if (!hasResultPointer) return body.add(text);
    body.lines.push(text);
    return "";
  };
  const callee = (body: Body) =>
    isIndirect ? body.add(`load volatile ptr, ptr @address.${number}`) : `@callee.${number}`;
  const lines = [
    `declare ${resultOf(signature)} @callee.${number}(${
      withResultPointer(signature, named === undefined ? types : [...types.slice(0, named), "..."])
    })`,
    `@address.${number} = global ptr @callee.${number}`,
  ];
  if (isForwarded) {
    const body = new Body(pointerBits);
    const own = types.map((type, i) => `${type} %a${i}`);
    const value = call(body, "tail ", callee(body), own);
    lines.push(
      `define ${resultOf(signature)} @forward.${number}(${withResultPointer(signature, own.toReversed(), "%out")}) {`,
      ...body.lines,
      hasResultPointer ? "ret void" : `ret ${result.shape.text} ${value}`,
      "}",
    );
  }
  const body = new Body(pointerBits);
  if (hasResultPointer) body.lines.push(`%out = alloca ${result.shape.text}`);
  if (signature.hasBasePointer) {
    const [aligned, size] = [body.add("alloca ptr, align 64"), body.add("load volatile i8, ptr @pool")];
    body.lines.push(`store volatile ptr ${body.add(`alloca i8, i8 ${size}`)}, ptr ${aligned}`);
  }
  const values = parameters.map((each, i) => `${types[i]} ${body.send(each)}`);
  const afterwards = signature.convention === "ccc" ? [] : body.keepAcrossCall(signature.isBusy ? 48 : 20);
  const value = isForwarded
    ? call(body, "", `@forward.${number}`, values.toReversed())
    : call(body, "", callee(body), values);
  body.lines.push(...afterwards);
  body.see(result, hasResultPointer ? body.add(`load ${result.shape.text}, ptr %out`) : value);
  return [...lines, `define void @caller.${number}() {`, ...body.lines, "ret void", "}"].join("\n");
}

/** C that runs each of so many callers in a process of its own, and prints a line for it: "same", or what went wrong. */
export function driverFor(count: number, scrambles = false, forks = true): string {
  const numbers = Array.from({ length: count }, (_, i) => i);
  const filled = Array.from({ length: scrambles ? 32 : 0 }, (_, i) => i);
  return `
    #include <stdio.h>
    #include <sys/wait.h>
    #include <unistd.h>
    _Alignas(64) unsigned char pool[${LOG_BYTES}], sent[${LOG_BYTES}], seen[${LOG_BYTES}];
    ${numbers.map((i) => `void caller${i}(void) __asm__("caller.${i}");`).join("\n")}
    void (*callers[])(void) = { ${numbers.map((i) => `caller${i}`).join(", ")} };
    int memcmp(const void *, const void *, size_t);
    // A lone lane travels as a float, and comes back by this helper of a newer libgcc's. The value is exact.
    float __truncsfbf2(float value) {
      union { float value; unsigned bits; } pun = { value };
      pun.bits >>= 16;
      return pun.value;
    }
    // Fills all the registers that a C function may.
    void scramble(void) {
      typedef long long Vector __attribute__((vector_size(16)));
      static volatile long word = -1;
      static volatile Vector vector = { -1, -1 };
      ${filled.map((i) => `long w${i} = word; Vector v${i} = vector;`).join(" ")}
      ${filled.map((i) => `word = w${i}; vector = v${i};`).join(" ")}
    }
    int main(void) {
      // With that bit clear in every byte no float is a NaN, which some registers would change.
      for (unsigned i = 0, x = 1; i < sizeof pool; i++) pool[i] = (x = x * 1664525 + 1013904223) >> 24 & ~0x40;
      for (int i = 0, status; i < ${count}; i++) {
        if (${Number(!forks)}) {
          __builtin_memset(sent, 0, sizeof sent), __builtin_memset(seen, 0, sizeof seen);
          callers[i]();
          puts(memcmp(sent, seen, sizeof sent) ? "differs" : "same");
          continue;
        }
        if (!fork()) {
          alarm(3);
          callers[i]();
          if (!memcmp(sent, seen, sizeof sent)) _exit(0);
          int at = 0;
          while (sent[at] == seen[at]) at++;
          dprintf(1, "differs at byte %d ", at);
          _exit(1);
        }
        wait(&status);
        dprintf(1, status ? "with status %d\\n" : "same\\n", status);
      }
    }`;
}
