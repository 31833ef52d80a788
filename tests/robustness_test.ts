/** Whatever the input, `compile` gives assembly or a diagnostic. With `verify` on, a fault of ours throws. */

import { compile } from "../mod.ts";
import { SAMPLES } from "./core/ir/samples.ts";
import { assert, fc } from "./deps.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 30);
const TRIPLES = ["x86_64-linux-gnu", "aarch64-linux-gnu"];

const SCALARS = "i1 i3 i8 i16 i32 i64 i65 i128 i200 half bfloat float double x86_fp80 fp128 ptr".split(" ");
const VALUES = [...SCALARS, ...[1, 3, 4, 17].flatMap((lanes) => SCALARS.map((type) => `<${lanes} x ${type}>`))];
const AGGREGATES = ["{}", "{i8, double}", "[0 x i8]", "[5 x float]", "{i128, {half, [2 x <3 x i1>]}, x86_fp80}"];

/** Each computes `%r`, of type B, from `%a` and `%b` of type A. M is A with boolean lanes. Many pairs are invalid. */
const BODIES = [
  ..."trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast".split(" ")
    .map((cast) => `%r = ${cast} A %a to B`),
  ..."add mul udiv srem shl ashr xor fadd fdiv frem".split(" ").map((op) => `%r = ${op} B %a, %b`),
  ...["icmp slt", "icmp eq", "fcmp ueq", "fcmp olt"].map((test) =>
    `%c = ${test} A %a, %b %r = select M %c, B %x, B poison`
  ),
  "%r = freeze B %x",
  "store volatile A %a, ptr %p, align 1 %r = load volatile B, ptr %p",
  "store atomic A %a, ptr %p seq_cst, align 16 %r = load atomic B, ptr %p acquire, align 16",
  "%r = atomicrmw xchg ptr %p, B %x seq_cst",
  "%r = atomicrmw fmax ptr %p, B %x monotonic",
  "%r = call B (...) %p(A %a, B %x, A %b, A %a, A %b, A %a, A %b, A %a, A %b, A %a)",
  "%r = tail call B %p(ptr byval(A) %p, B %x)",
  "%r = va_arg ptr %p, B",
  "%r = extractelement A %a, i8 %i",
  "%r = insertelement B %x, A %a, i8 %i",
  "%r = getelementptr B, B %x, A %a",
  "%s = alloca B, A %a %r = load B, ptr %s",
  "switch A %a, label %d [A zeroinitializer, label %e] e: br label %d d: %r = phi B [%x, %0], [undef, %e]",
  '%r = call B asm "", "=r,0,r"(B %x, A %a)',
];

const INTRINSICS = [
  ..."ctpop bitreverse bswap fabs sqrt floor roundeven sin canonicalize".split(" ").map((name) =>
    `B @llvm.${name}(B %x)`
  ),
  ..."smax usub.sat sshl.sat copysign minnum maximum pow".split(" ").map((name) => `B @llvm.${name}(B %x, B %x)`),
  ..."fshl fma fmuladd".split(" ").map((name) => `B @llvm.${name}(B %x, B %x, B %x)`),
  ..."fptosi.sat fptoui.sat lround vector.reduce.add vector.reduce.smin vector.reduce.fmax".split(" ")
    .map((name) => `B @llvm.${name}(A %a)`),
  "B @llvm.scmp(A %a, A %b)",
  "B @llvm.is.fpclass(A %a, i32 600)",
  "B @llvm.ctlz(B %x, i1 false)",
];

function moduleFor(body: string, a: string, b: string) {
  const declaration = body.includes("@llvm") ? `declare ${body.replace(/ (%\w|600|false)/g, "")}` : "";
  const text = `${declaration}
    define B @f(A %a, A %b, B %x, ptr %p, i8 %i) { ${declaration ? `%r = call ${body}` : body} ret B %r }`;
  return text.replace(
    /\b[ABM]\b/g,
    (letter) => letter === "A" ? a : letter === "B" ? b : a.replace(/\w+(>?)$/, "i1$1"),
  );
}

for (const triple of TRIPLES) {
  Deno.test(`any instruction on any types compiles or is refused (${triple})`, () => {
    const type = fc.constantFrom(...VALUES, ...AGGREGATES), scalar = fc.constantFrom(...SCALARS);
    const pairs = fc.oneof(
      fc.tuple(type, type),
      fc.tuple(type, scalar).map(([a, element]) => [a, a.replace(/\w+(>?)$/, `${element}$1`)]),
      type.map((a) => [a, a]),
      type.map((a) => [a, a.replace(/<\d+ x (\w+)>/, "$1")]),
    );
    let compiled = 0;
    fc.assert(
      fc.property(fc.constantFrom(...BODIES, ...INTRINSICS), pairs, (body, [a, b]) => {
        const result = compile(moduleFor(body, a, b), { triple, verify: true });
        if (result._tag === "Right") compiled++;
        else assert.doesNotMatch(result.left.message, /Cannot (select|legalize)/);
      }),
      { seed: SEED, numRuns: RUNS * 40, unbiased: true },
    );
    assert(compiled > RUNS * 4);
  });

  Deno.test(`mutated IR compiles or is refused (${triple})`, () => {
    const sources = Object.values(SAMPLES).map((source) => source.replace(/^\s*target .*/gm, ""));
    const samples = sources.map((source) => source.match(/[-\w.%@!#$]+\s*|[^]\s*/g)!);
    const outcomes = new Set<string>();
    fc.assert(
      fc.property(fc.constantFrom(...samples), fc.nat(), fc.nat(), fc.boolean(), (tokens, at, from, everywhere) => {
        const index = at % tokens.length, other = tokens[from % tokens.length];
        const mutated = tokens.map((token, i) => (everywhere ? token === tokens[index] : i === index) ? other : token);
        outcomes.add(compile(mutated.join(""), { triple, verify: true })._tag);
      }),
      { seed: SEED, numRuns: RUNS * 40, unbiased: true },
    );
    assert.equal(outcomes.size, 2);
  });
}
