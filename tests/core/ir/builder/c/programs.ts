/**
 * Two halves of a program that call each other with the same signatures: one in C, and one from the builder. Whoever
 * receives a value compares it with what was sent, and emits a byte that says so.
 */

import { ir } from "../../../../../mod.ts";
import type { Case, CType, Leaf, Sample } from "./signatures.ts";

const { c } = ir;

function literal({ type, value }: Leaf) {
  if (typeof value === "number") return `(${type.spelling})${value}`;
  const word = (bits: bigint) => `${BigInt.asUintN(64, bits)}ULL`;
  if (type.type === ir.i128) return `(__int128)((unsigned __int128)${word(value >> 64n)} << 64 | ${word(value)})`;
  return `(${type.spelling})${type.type === c.pointer ? "(__SIZE_TYPE__)" : ""}${word(value)}`;
}

const designator = ({ path }: Leaf) => path.map((step) => typeof step === "string" ? `.${step}` : `[${step}]`).join("");

function initializer({ type, leaves }: Sample) {
  return type.fields
    ? `{ ${leaves.map((leaf) => `${designator(leaf)} = ${literal(leaf)}`).join(", ")} }`
    : literal(leaves[0]);
}

/** A lone integer is widened in memory, so that a compiler which trusts its extension shows that. */
function comparison(name: string, { type, leaves }: Sample) {
  const isInteger = type.type.kind === "integer" && type.type !== ir.i128;
  if (isInteger) return `wide = ${name}; verdict(wide == (long long)${literal(leaves[0])});`;
  const tests = leaves.map((leaf) => {
    const got = name + designator(leaf);
    return leaf.type.type.kind === "float" ? `SAME(${got}, ${leaf.value})` : `${got} == ${literal(leaf)}`;
  });
  return `verdict(${tests.join(" && ")});`;
}

export function prototype(name: string, { result, values, namedCount }: Case) {
  const named = values.slice(0, namedCount).map(({ type }, i) => `${type.spelling} a${i}`);
  return `${result.type.spelling} ${name}(${[...named, ...namedCount ? ["..."] : []].join(", ")})`;
}

function caseInC(each: Case, n: number) {
  const { result, values, namedCount = Infinity } = each;
  const read = ({ spelling, promoted = spelling }: CType, i) =>
    `${promoted === "int" ? spelling : promoted} a${i} = __builtin_va_arg(list, ${promoted});`;
  return `
${[...values, result].map((value, i) => `${value.type.spelling} v${n}_${i} = ${initializer(value)};`).join("\n")}
${prototype(`theirs${n}`, each)} {
  ${each.namedCount ? `__builtin_va_list list; __builtin_va_start(list, a${namedCount - 1});` : ""}
  ${values.map((value, i) => `${i < namedCount ? "" : read(value.type, i)} ${comparison(`a${i}`, value)}`).join("\n  ")}
  return v${n}_${values.length};
}
void call${n}(${prototype("(*ours)", each)}) {
  ${result.type.spelling} r = ours(${
    values.map((value, i) => value.type.promoted === "double" ? initializer(value) : `v${n}_${i}`).join(", ")
  });
  ${comparison("r", result)}
}`;
}

export function theirHalf(cases: Case[], definitions: string[]) {
  return `void emit(unsigned char);
static volatile long long wide;
/* Floats are compared by their bytes, since not every board has the helpers that its C compiler would call. */
__attribute__((noinline)) static int same(const char *a, const char *b, int count) {
  while (count--) if (a[count] != b[count]) return 0;
  return 1;
}
#define SAME(got, sent) ({ __typeof__(got) a = got, b = sent; sizeof a > 8 ? a == b : same((char *)&a, (char *)&b, sizeof a); })
__attribute__((noinline)) void verdict(_Bool isRight) { emit(isRight ? '.' : 'X'); }
${definitions.join("\n")}
${cases.map(caseInC).join("\n")}
`;
}

export function ourHalf(cases: Case[]) {
  const module = new ir.ModuleBuilder();
  const verdict = module.declare("verdict", c.signature(ir.voidType, [c.bool]));
  const vaStart = module.declare("llvm.va_start.p0", ir.signature(ir.voidType, [ir.ptr]));
  const main = module.define("main", c.signature(c.int, []));

  function constant(f: ir.FunctionBuilder, { type: { type }, value }: Leaf) {
    return type === c.pointer ? f.convert(ir.constant(c.uintptr_t, value), type) : ir.constant(type, value);
  }

  function check(f: ir.FunctionBuilder, whole: ir.Value, { leaves }: Sample) {
    const tests = leaves.map((leaf) => {
      const got = leaf.path.length > 0 ? f.extractValue(whole, ...leaf.path) : whole;
      if (got.type.kind === "float") return f.fcmp("oeq", got, leaf.value);
      const isWidened = got.type.kind === "integer" && got.type.name && leaf.path.length === 0;
      return isWidened ? f.icmp("eq", f.convert(got, ir.i64), leaf.value) : f.icmp("eq", got, constant(f, leaf));
    });
    f.call(verdict, [tests.reduce((a, b) => f.and(a, b))]);
  }

  /** Takes turns among C's variable, a value, and a variable of our own. A narrow integer has other bits above it. */
  function make(f: ir.FunctionBuilder, { type: { type, fields }, leaves }: Sample, n: number, i: number) {
    const [first] = leaves, turn = (n + i) % 3;
    if (turn === 0) return f.get(module.variable(`v${n}_${i}`, type, { declared: true }));
    if (type.kind === "integer" && type.bits <= 32) {
      const value = BigInt.asUintN(type.bits, first.value as bigint) | 0x5a5a5a5an << BigInt(type.bits);
      const home = module.variable(`dirty${n}_${i}`, ir.i64, { value });
      return f.convert(f.load(ir.i64, home, { volatile: true }), type);
    }
    if (!fields) return constant(f, first);
    if (turn === 1) {
      return leaves.reduce((whole, leaf) => f.insertValue(whole, constant(f, leaf), ...leaf.path), ir.poison(type));
    }
    const home = f.variable(type);
    for (const leaf of leaves) f.store(constant(f, leaf), f.fieldPointer(type, home, ...leaf.path), { align: 1 });
    return f.get(home);
  }

  cases.forEach(({ result, values, namedCount }, n) => {
    const named = values.slice(0, namedCount).map(({ type }) => type.type);
    const type = c.signature(result.type.type, named, { variadic: namedCount !== undefined });

    const caller = module.define(`caller${n}`, c.signature(ir.voidType, [ir.ptr]));
    const theirs = module.declare(`theirs${n}`, type);
    const operands = values.map((value, i) => make(caller, value, n, i));
    check(caller, caller.call(n % 2 ? caller.parameters[0] : theirs, operands, { type }), result);
    caller.ret();
    main.call(caller.address, [theirs]);

    const ours = module.define(`ours${n}`, type);
    const list = ours.variable(ir.array(4, ir.i64));
    if (namedCount) ours.call(vaStart, [list]);
    values.forEach((value, i) => check(ours, ours.parameters[i] ?? ours.vaArg(value.type.type, list), value));
    ours.ret(make(ours, result, n, values.length));
    main.call(module.declare(`call${n}`, c.signature(ir.voidType, [ir.ptr])), [ours.address]);
  });
  main.ret(0);
  return module;
}

/** What each byte that the program emits is about. */
export function verdicts(cases: Case[]) {
  return cases.flatMap((each, n) =>
    ["we call", "they call"].flatMap((direction) =>
      [...each.values, each.result].map(({ type }, i) => ({
        type,
        about: `${direction} ${prototype(`f${n}`, each)}: ${i < each.values.length ? `a${i}` : "the result"}`,
      }))
    )
  );
}
