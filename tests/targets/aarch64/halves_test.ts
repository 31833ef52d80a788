import { compile, unwrap } from "../../../mod.ts";
import { row } from "../../../targets/kit/intrinsic_rows.ts";
import { assert } from "../../deps.ts";
import { assertRowsMatchLlc, runningOn } from "../../support/intrinsic_rows.ts";
import { toolTest } from "../../support/toolchain.ts";

const TOOLS = ["llc-22", "aarch64-linux-gnu-gcc", "qemu-aarch64"];
const triple = "aarch64-linux-gnu";

/** In a step, `$0` is a typed operand, `%0` the same without its type, `R` the result's type and `B` its booleans. */
function operation(signature: string, ...steps: string[]) {
  return { ...row(steps.join("; "), "", signature, null), steps };
}

function linesFor({ steps }, result, operands) {
  const filled = steps.map((step) =>
    step.replaceAll("R", result).replaceAll("B", result.replace(/\w+(?=>?$)/, "i1"))
      .replaceAll(/([$%])(\d)/g, (_, sign, index) => sign === "$" ? operands[index] : operands[index].split(" ").at(-1))
  );
  return filled.map((step, i) => i < filled.length - 1 ? `%${"abc"[i]} = ${step}` : step);
}

const each = (list: string, make) => list.split(" ").map(make);

function operationsOn(type: string) {
  const lanes = type.match(/^v\d+/)?.[0] ?? "";
  const of = (count) => Array(count + 1).fill(type).join(" ");
  const to = (other, step) => operation(`${lanes}${other} ${type}`, step);
  const from = (other, step) => operation(`${type} ${lanes}${other}`, step);
  const constant = (bits) => type.endsWith("bf16") ? `bfloat ${bits}` : `half ${bits}`;
  const literal = (value) => lanes ? `splat (${constant(value)})` : value;
  return [
    ...each("fadd fsub fmul fdiv frem", (name) => operation(of(2), `${name} $0, %1`)),
    ...each("0.0 -2.5 1536.0", (value) => operation(of(1), `fadd $0, ${literal(value)}`)),
    ...each("sqrt fabs floor round roundeven canonicalize sin", (name) => operation(of(1), `call R @llvm.${name}($0)`)),
    ...each("copysign minimum maximum", (name) => operation(of(2), `call R @llvm.${name}($0, $1)`)),
    // llc fuses most bfloats as floats, and so rounds twice.
    .../^(v8)?bf16/.test(type) ? [] : [operation(of(3), "fneg $0", "call R @llvm.fma(R %a, $1, $2)")],
    ...each("olt one ueq uge uno", (name) => operation(of(4), `fcmp ${name} $0, %1`, "select B %a, $2, $3")),
    operation(of(4), "fcmp ogt $0, %1", "fcmp ule $2, %3", "and B %a, %b", "select B %c, $2, $3"),
    operation(`${of(2)} i1`, "select $2, $0, $1"),
    ...each("f32 f64", (other) => to(other, "fpext $0 to R")),
    ...each("f32 f64", (other) => from(other, "fptrunc $0 to R")),
    ...each("i8 i16 i32 i64", (other) => to(other, "call R @llvm.fptosi.sat($0)")),
    ...each("i16 i32", (other) => to(other, "call R @llvm.fptoui.sat($0)")),
    ...each("i8 i16 i32", (other) => from(other, "sitofp $0 to R")),
    ...type.endsWith("bf16") ? [] : [from("i64", "sitofp $0 to R")],
    ...each("i16 i32", (other) => from(other, "uitofp $0 to R")),
    operation(`${lanes}i16 ${type} ${lanes}i16`, "fneg $0", `bitcast ${typeText(type)} %a to R`, "add R %b, %1"),
    ...lanes ? onLanes(type, Number(lanes.slice(1))) : [],
  ];
}

function typeText(type: string) {
  const element = type.endsWith("bf16") ? "bfloat" : "half";
  return type[0] === "v" ? `<${parseInt(type.slice(1))} x ${element}>` : element;
}

function onLanes(type: string, count: number) {
  const lane = type.replace(/^v\d+/, "");
  const mask = (source) => `<${count} x i32> <${Array.from({ length: count }, (_, i) => `i32 ${source(i)}`)}>`;
  return [
    operation(`${type} ${type} ${type}`, `shufflevector $0, $1, ${mask((i) => i * 5 % (2 * count))}`),
    operation(`${type} ${type} ${type}`, `shufflevector $1, $1, ${mask(() => count - 1)}`, "fmul $0, %a"),
    operation(`${type} ${type} ${lane}`, "insertelement $0, $1, i32 1"),
    operation(`${type} ${type} ${lane} i8`, `urem $2, ${count}`, "insertelement $0, $1, i8 %a"),
    operation(`${lane} ${type} i8`, `urem $1, ${count}`, "extractelement $0, i8 %a"),
    operation(`${lane} ${type}`, "call R @llvm.vector.reduce.fmaximum($0)"),
    operation(`${lane} ${lane} ${type}`, "call R @llvm.vector.reduce.fadd($0, $1)"),
  ];
}

const bench = { triple, run: runningOn("aarch64", "max"), assembler: ["aarch64-linux-gnu-as"], linesFor };

const CASES = {
  "+fullfp16": "f16 v8f16 v11f16",
  // Without "+bf16", llc 22 rounds the upper lanes of longer vectors of bfloats wrongly.
  "+neon": "v11f16 v4bf16",
  "+bf16,+fullfp16": "bf16 v8bf16",
};

for (const [features, types] of Object.entries(CASES)) {
  toolTest(
    `operations on ${types} give what llc's code does (${features})`,
    TOOLS,
    () => assertRowsMatchLlc(types.split(" ").flatMap(operationsOn), { ...bench, features }),
  );
}

toolTest("strict operations on halves give what llc's code does", TOOLS, () => {
  const [rounding, exceptions] = ['metadata !"round.dynamic"', 'metadata !"fpexcept.strict"'];
  const strict = (signature, name, ...operands) =>
    operation(signature, `call R @llvm.experimental.constrained.${name}(${[...operands, exceptions]}) strictfp`);
  const operations = ["", "v4", "v8"].flatMap((lanes) => {
    const [half, single, word] = ["f16", "f32", "i32"].map((lane) => lanes + lane);
    return [
      strict(`${half} ${half} ${half}`, "fdiv", "$0", "$1", rounding),
      strict(`${half} ${half} ${half} ${half}`, "fma", "$0", "$1", "$2", rounding),
      strict(`${half} ${half}`, "floor", "$0"),
      strict(`${half} ${single}`, "fptrunc", "$0", rounding),
      strict(`${single} ${half}`, "fpext", "$0"),
      strict(`${half} ${word}`, "sitofp", "$0", rounding),
    ];
  });
  return assertRowsMatchLlc(operations, { ...bench, features: "+fullfp16", attributes: "strictfp" });
});

Deno.test("halves stay in vector registers", () => {
  const bodyOf = (type, ...features) =>
    unwrap(
      compile(`define ${type} @f(${type} %x, ${type} %y) { %r = fadd ${type} %x, %y ret ${type} %r }`, {
        triple,
        features,
      }),
    )
      .match(/(?<=^\t)[a-z]\w*/gm).filter((mnemonic) => mnemonic !== "mov").sort().join(" ");
  for (const type of ["half", "<4 x half>", "<8 x half>"]) assert.equal(bodyOf(type, "+fullfp16"), "fadd ret");
  assert.equal(bodyOf("<4 x half>"), "fadd fcvtl fcvtl fcvtn ret");
  assert.equal(bodyOf("<8 x half>"), "fadd fadd fcvtl fcvtl fcvtl2 fcvtl2 fcvtn fcvtn2 ret");
});
