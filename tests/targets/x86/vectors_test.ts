/** Each computation is written once, and must give the same on vectors as it does lane by lane on baseline scalars. */

import { assert } from "../../deps.ts";
import { processorTest } from "./processors.ts";

/** Computes `%r` from `%a` and `%b`. `[type]` stands for a scalar or a vector of it, and `#n` for such a constant. */
type Case = readonly [from: string, to: string, body: string];

const INTEGERS = ["i8", "i16", "i32", "i64"], FLOATS = ["float", "double"];
const bitsOf = (type: string) => ({ half: 16, float: 32, double: 64 })[type] ?? Number(type.slice(1));
const call = (name: string, t: string, ...operands: string[]) =>
  `call [${t}] @llvm.${name}.${t}(${operands.map((each) => each.includes(" ") ? each : `[${t}] ${each}`)})`;

function integerCases(t: string): Case[] {
  const bits = bitsOf(t);
  return [
    ...["smin", "umax", "sadd.sat", "usub.sat"].map((name) => `%r = ${call(name, t, "%a", "%b")}`),
    ...["ctpop", ...bits > 8 ? ["bswap"] : []].map((name) => `%r = ${call(name, t, "%a")}`),
    `%r = ${call("abs", t, "%a", "i1 false")}`,
    ...["mul [T] %a, %b", "mul [T] %a, #6", "mul [T] %a, #7", "sdiv [T] %a, #7", "udiv [T] %a, #7"].map((each) =>
      `%r = ${each}`
    ),
    ...["shl", "lshr", "ashr"].flatMap((op) => [
      `%n = and [T] %b, #${bits - 1}; %r = ${op} [T] %a, %n`,
      `%x = ${op} [T] %a, #1; %y = ${op} [T] %b, #${bits - 1}; %r = add [T] %x, %y`,
    ]),
    ...["ult", "ugt"].map((cc) =>
      `%c = icmp ${cc} [T] %a, #100; %x = sub [T] %a, %b; %r = select [i1] %c, [T] %a, [T] %x`
    ),
    ...["eq", "ule", "ugt", "sge"].map((cc) =>
      `%c = icmp ${cc} [T] %a, %b; %x = xor [T] %a, %b; %r = select [i1] %c, [T] %x, [T] %a`
    ),
  ].map((body) => [t, t, body.replaceAll("[T]", `[${t}]`)]);
}

function resizingCases(narrow: string, wide: string): Case[] {
  const bits = bitsOf(narrow), [n, w] = [`[${narrow}]`, `[${wide}]`], top = 2 ** (bits - 1);
  const extended = (op: string, other = op) => `%x = ${op} ${n} %a to ${w}; %y = ${other} ${n} %b to ${w}`;
  const back = `%r = trunc ${w} %z to ${n}`;
  const clamped = (low: number, high: number) =>
    `%x = ashr ${w} %a, #${bitsOf(wide) - bits - 2}; %y = ${call("smax", wide, "%x", `#${low}`)}; %z = ${
      call("smin", wide, "%y", `#${high}`)
    }; ${back}`;
  return [
    ...[extended("sext"), extended("zext"), extended("sext", "zext")].flatMap((operands): Case[] => [
      [narrow, wide, `${operands}; %r = mul ${w} %x, %y`],
      [narrow, narrow, `${operands}; %p = mul ${w} %x, %y; %z = lshr ${w} %p, #${bits}; ${back}`],
    ]),
    [narrow, wide, `${extended("sext")}; %p = mul ${w} %x, %y; %q = mul ${w} %x, #-99; %r = add ${w} %p, %q`],
    [narrow, wide, `${extended("zext")}; %d = sub ${w} %x, %y; %r = ${call("abs", wide, "%d", "i1 false")}`],
    [narrow, narrow, `${extended("zext")}; %s = add ${w} %x, #1; %t = add ${w} %s, %y; %z = lshr ${w} %t, #1; ${back}`],
    [narrow, wide, `%c = icmp slt ${n} %a, %b; %r = sext [i1] %c to ${w}`],
    [wide, narrow, `%c = icmp slt ${w} %a, %b; %r = sext [i1] %c to ${n}`],
    [wide, narrow, `%z = add ${w} %a, %b; ${back}`],
    [wide, narrow, `%z = mul ${w} %a, %b; ${back}`],
    [
      narrow,
      narrow,
      `${
        extended("zext", "sext")
      }; %p = mul ${w} %x, #1234; %q = shl ${w} %y, #3; %s = sub ${w} %p, %q; %z = ashr ${w} %s, #7; ${back}`,
    ],
    [wide, narrow, clamped(0, top * 2 - 1)],
    [wide, narrow, clamped(-top, top - 1)],
  ];
}

/** Float operands are sixty-fourths below 128. */
function floatCases(t: string): Case[] {
  const own = [
    ...["floor", "ceil", "trunc", "roundeven", "rint"].map((name) => `%r = ${call(name, t, "%a")}`),
    `%n = fneg [${t}] %a; %r = ${call("fma", t, "%n", "%b", "%a")}`,
    `%n = fneg [${t}] %b; %r = ${call("fma", t, "%a", "%a", "%n")}`,
    `%c = fcmp olt [${t}] %a, %b; %n = fneg [${t}] %a; %r = select [i1] %c, [${t}] %n, [${t}] %b`,
  ];
  return [
    ...own.map((body): Case => [t, t, body]),
    ...INTEGERS.flatMap((i): Case[] => [
      ...["sitofp", "uitofp"].map((op): Case => [i, t, `%r = ${op} [${i}] %a to [${t}]`]),
      [t, i, `%r = fptosi [${t}] %a to [${i}]`],
      [t, i, `%x = ${call("fabs", t, "%a")}; %r = fptoui [${t}] %x to [${i}]`],
    ]),
    ...["half", ...FLOATS].filter((narrow) => bitsOf(narrow) < bitsOf(t)).flatMap((n): Case[] => [
      [t, n, `%x = fmul [${t}] %a, %b; %r = fptrunc [${t}] %x to [${n}]`],
      [n, t, `%x = fmul [${n}] %a, %b; %r = fpext [${n}] %x to [${t}]`],
    ]),
  ];
}

const CASES: Case[] = [
  ...INTEGERS.flatMap(integerCases),
  ["i64", "i64", "%x = and [i64] %a, #4294967295; %y = lshr [i64] %b, #32; %r = mul [i64] %x, %y"],
  ...INTEGERS.flatMap((narrow, i) => INTEGERS.slice(i + 1).flatMap((wide) => resizingCases(narrow, wide))),
  ...FLOATS.flatMap(floatCases),
  ...["floor", "roundeven"].map((name): Case => ["half", "half", `%r = ${call(name, "half", "%a")}`]),
  [
    "half",
    "half",
    `%x = ${call("fabs", "half", "%a")}; %y = ${call("sqrt", "half", "%x")}; %r = ${
      call("maxnum", "half", "%y", "%b")
    }`,
  ],
  ["half", "half", "%c = fcmp ule [half] %a, %b; %n = fneg [half] %a; %r = select [i1] %c, [half] %n, [half] %b"],
  ["half", "i16", "%r = fptosi [half] %a to [i16]"],
  ...["sitofp", "uitofp"].map((op): Case => ["i16", "half", `%r = ${op} [i16] %a to [half]`]),
];

function definition(name: string, [from, to, body]: Case, lanes: number, attributes: string) {
  const text =
    `%a = load [${from}], ptr %p0, align 1; %b = load [${from}], ptr %p1, align 1; ${body}; store [${to}] %r, ptr %p2, align 1`;
  const spelled = text.replaceAll(/\[(\w+)\]([^;[#]*)#(-?\d+)/g, lanes ? "[$1]$2splat ($1 $3)" : "[$1]$2$3")
    .replaceAll(/\[(\w+)\]/g, lanes ? `<${lanes} x $1>` : "$1").replaceAll("; ", "\n")
    .replaceAll(
      /(@llvm[\w.]+\.)(\w+)/g,
      (_, stem, t) => `${stem}${lanes ? `v${lanes}` : ""}${t in C_TYPES ? `f${bitsOf(t)}` : t}`,
    );
  return `define void @${name}(ptr %p0, ptr %p1, ptr %p2) ${attributes} {\n${spelled}\nret void }\n`;
}

function withDeclarations(ir: string) {
  const declarations = [...ir.matchAll(/call (.*@llvm.*?\()(.*)\)/g)].map(([, head, operands]) =>
    `declare ${head}${operands.replaceAll(/ (%\w+|splat \(.*?\)|-?\d+|false)(?=,|$)/g, "")})\n`
  );
  return ir + [...new Set(declarations)].join("");
}

const C_TYPES: Record<string, string> = { half: "_Float16", float: "float", double: "double" };
const LANES = [16, 4, 32, 8, 2, 11];

processorTest(
  "vectors compute what their lanes do",
  ["x86-64", "core2", "x86-64-v2", "ivybridge", "haswell"],
  async (machine, cpu) => {
    const turn = Number(Deno.env.get("SEED") ?? cpu.length), lanesOf = (i: number) => LANES[(i + turn) % LANES.length];
    const ir = CASES.map((each, i) =>
      definition(`v${i}`, each, lanesOf(i), `"target-cpu"="${cpu}"`) + definition(`s${i}`, each, 0, "")
    );
    const rows = CASES.map(([from, to], i) =>
      `{v${i}, s${i}, ${from in C_TYPES ? `${from}s` : "integers"}, ${bitsOf(from) / 8}, ${bitsOf(to) / 8}, ${
        lanesOf(i)
      }}`
    );
    const c = `#include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    typedef void Function(char *, char *, char *);
    Function ${CASES.map((_, i) => `v${i}, s${i}`)};
    char integers[4096]; ${Object.entries(C_TYPES).map(([name, type]) => `${type} ${name}s[2048];`).join("")}
    struct { Function *whole, *lane; void *data; int in, out, lanes; } rows[] = {${rows}}, *row;
    int main(void) {
      for (int i = 0; i < 4096; i++) integers[i] = rand() % (i / 1024 + 1) ? "\\0\\0\\xff\\xff\\x80\\x7f"[rand() % 6] : rand();
      for (int i = 0; i < 2048; i++) halfs[i] = floats[i] = doubles[i] = (rand() % 16000 - 8000) / 64.0;
      for (row = rows; row < rows + ${CASES.length}; row++)
        for (int at = 0; at < 3584; at += 128) {
          char *a = row->data + at, *b = a + (at % 5 ? 256 : 0), got[256], wanted[256];
          row->whole(a, b, got);
          for (int i = 0; i < row->lanes; i++) row->lane(a + i * row->in, b + i * row->in, wanted + i * row->out);
          if (memcmp(got, wanted, row->lanes * row->out)) { printf("%d\\n", (int)(row - rows)); break; }
        }
    }`;
    const wrong = (await machine.run(withDeclarations(ir.join("")), { c })).split("\n").filter(Boolean).map(Number);
    assert.deepEqual(wrong.map((i) => `${lanesOf(i)} lanes: ${CASES[i][2]}`), []);
  },
);
