/**
 * Random C programs with one statement to a line. Built with `-DTRACED`, one prints all its variables before and after
 * each line. A volatile clock ticks in each loop and call, so a line and the clock name one visit.
 */

import { Dice } from "../../../../api/testing/dice.ts";

const PRELUDE = `typedef struct { int a; short b; unsigned char c; long long d; } Record;
volatile int ticks, seed = 12345;
volatile long long sink;
int *volatile escaped;
#ifdef TRACED
int printf(const char *, ...);
static void show(const char *name, const void *value, int size) {
  printf(" %s=", name);
  for (int i = 0; i < size; i++) printf("%02x", ((unsigned char *)value)[__BYTE_ORDER__ == 1234 ? size - 1 - i : i]);
}
#define V(x) show(#x, &x, sizeof x),
#define T(all) (printf("\\n%d %d", __LINE__, ticks), all 0)
#else
#define T(all) (void)0
#endif
__attribute__((noinline)) void bump(int *p) { *p += seed; }
__attribute__((noinline)) void scramble(Record *p) { p->d ^= seed; }
__attribute__((noinline)) int mix(int a, int b, double c) { sink = a; return a * 31 + (b ^ seed) + (c > 3); }`;

const INTEGERS = ["int", "int", "unsigned", "long long", "unsigned long", "short", "unsigned char", "signed char"];

interface Variable {
  name: string;
  type: string;
}

function leavesOf({ name, type }: Variable): Variable[] {
  if (type === "array") return [0, 1, 2].map((i) => ({ name: `${name}[${i}]`, type: "int" }));
  if (type !== "Record") return [{ name, type }];
  return Object.entries({ a: "int", b: "short", c: "unsigned char", d: "long long" })
    .map(([field, type]) => ({ name: `${name}.${field}`, type }));
}

export function randomProgram(seed: number, { hasInt128 = true, statements = 10 } = {}) {
  const dice = new Dice(seed);
  const types = [...INTEGERS, "_Bool", "float", "double", ...hasInt128 ? ["unsigned __int128"] : []];
  const lines = PRELUDE.split("\n");
  const callees: { name: string; parameters: Variable[] }[] = [];
  let scope: Variable[] = [];
  let names = 0;

  const isFloat = ({ type }: Variable) => type === "float" || type === "double";
  const leaves = () => scope.flatMap(leavesOf);
  const trace = () => `T(${leaves().map(({ name }) => `V(${name})`).join("")})`;
  function integer(depth = 2): string {
    const leaf = dice.pick(leaves());
    if (depth === 0 || dice.oneIn(4)) {
      return dice.oneIn(8) ? `${dice.below(300) - 40}` : isFloat(leaf) ? `(${leaf.name} > 7)` : leaf.name;
    }
    const [left, right] = [integer(depth - 1), integer(depth - 1)];
    return dice.pick([
      `(${left} ${dice.pick([..."++-*^&|"])} ${right})`,
      `(${left} ${dice.pick([..."+-*^"])} ${right})`,
      `(${left} ${dice.pick(["+", "-", "*", "/", "%", ">>", "<<"])} ${2 + dice.below(12)})`,
      `(${left} ${dice.pick(["<", "==", ">="])} ${dice.oneIn(2) ? right : dice.below(100)})`,
      `(${dice.pick(INTEGERS)})${left}`,
      `(${left} & 1 ? ${right} : ${integer(0)})`,
    ]);
  }
  function valueFor(variable: Variable) {
    const floats = leaves().filter(isFloat);
    if (dice.oneIn(8)) return `${dice.below(100)}`;
    if (isFloat(variable)) return `${floats.length ? dice.pick(floats).name : 3} * 0.5f + (short)${integer(1)}`;
    if (variable.type.includes("128")) return `((unsigned __int128)${integer(1)} << 50) + ${integer(1)}`;
    if (!dice.oneIn(5)) return integer();
    if (callees.length === 0 || dice.oneIn(2)) return `mix(${integer(1)}, ${integer(1)}, (short)${integer(0)})`;
    const { name, parameters } = dice.pick(callees);
    return `${name}(${parameters.map((each) => isFloat(each) ? `(short)${integer(0)}` : integer(1)).join(", ")})`;
  }
  function line(text: string, declared?: Variable) {
    const first = trace();
    if (declared) scope.push(declared);
    lines.push(`${first}; ${text}; ${trace()};`);
  }
  function declare() {
    const variable = { name: `v${names++}`, type: dice.oneIn(5) ? dice.pick(["Record", "array"]) : dice.pick(types) };
    const { name, type } = variable;
    const values = leavesOf(variable).map(() => dice.oneIn(2) ? "0" : integer(1)).join(", ");
    if (type === "array") line(`int ${name}[3] = {${values}}`, variable);
    else line(`${type} ${name} = ${type === "Record" ? `{${values}}` : valueFor(variable)}`, variable);
  }
  function block(count: number, depth: number, last?: string) {
    const outer = scope.length;
    for (let i = 0; i < count; i++) statement(depth);
    if (last) line(last);
    scope.length = outer;
  }
  function statement(depth: number) {
    const target = dice.pick(leaves().filter(({ name }) => name[0] !== "i"));
    const records = scope.filter(({ type }) => type === "Record");
    const array = scope.findLast(({ type }) => type === "array");
    const kind = dice.below(depth > 0 ? 15 : 12);
    if (kind < 3) declare();
    else if (kind === 3) line(`sink = ${integer()}`);
    else if (kind === 4 && target.type === "int") line(`bump(&${target.name})`);
    else if (kind === 5 && records.length > 0) {
      const { name } = dice.pick(records);
      line(dice.oneIn(2) ? `scramble(&${name})` : `${name} = ${dice.pick(records).name}`);
    } else if (kind === 6 && array) line(`${array.name}[${integer(1)} & 1] = ${integer(1)}`);
    else if (kind === 7 && target.type === "int") {
      line(dice.oneIn(2) ? `escaped = &${target.name}` : `${target.name}++`);
    } else if (kind < 12) line(`${target.name} = ${valueFor(target)}`);
    else if (kind < 14) {
      lines.push(`if (${trace()}, ${integer(1)} & ${1 + dice.below(3)}) {`);
      block(1 + dice.below(3), depth - 1);
      lines.push("} else {");
      block(dice.below(3), depth - 1);
      lines.push("}");
    } else {
      const name = `i${names++}`;
      line(`int ${name} = 0`, { name, type: "int" });
      lines.push(`while (${trace()}, ${name} < (seed & 3) + 1) {`);
      line("ticks++");
      block(2 + dice.below(4), depth - 1, `${name}++`);
      lines.push("}");
    }
  }

  for (const [i, kind] of ["always_inline", "noinline", "noinline"].entries()) {
    const parameters = [
      { name: `p${names++}`, type: "int" },
      ...dice.some(1, i === 2 ? 8 : 3, () => ({ name: `p${names++}`, type: dice.pick(types) })),
    ];
    const list = parameters.map(({ name, type }) => `${type} ${name}`).join(", ");
    lines.push(`__attribute__((${kind})) ${i === 0 ? "static " : ""}int f${i}(${list}) {`);
    scope = [...parameters];
    line("ticks++");
    for (let count = 0; count < statements * (i + 1) / 2; count++) statement(i);
    line(`sink = ${dice.some(2, 8, () => integer(0)).join(" + ")}`);
    lines.push(`${trace()}; return ${integer()};`, "}");
    callees.push({ name: `f${i}`, parameters });
  }
  const values = callees[2].parameters.map((_, i) => `seed * ${i + 1} - ${dice.below(30000)}`);
  lines.push(`int main(void) { sink = f2(${values.join(", ")}); return 0; }`, "");
  return lines.join("\n");
}
