import { checkTarget, kit, stockTarget } from "../../../../mod.ts";
import { ARCHITECTURES, targetFor } from "../../../../targets/registry.ts";
import { assert } from "../../../deps.ts";

const { add, asm, c, constant, i16, i32, imm, Op, pattern, tree, typed, x, y, z } = kit;

const SUBTARGETS = [
  ...[...ARCHITECTURES, "arm64-apple-macosx"].map((triple) => [triple, {}]),
  ...["core2", "x86-64-v2", "sandybridge", "x86-64-v3", "x86-64-v4"].map((cpu) => ["x86_64", { cpu }]),
  ...["sm_52", "sm_80", "sm_90"].map((cpu) => ["nvptx64", { cpu }]),
  ["aarch64", { cpu: "neoverse-n1" }],
  ["arm", { cpu: "cortex-a15" }],
  ["arm", { cpu: "cortex-a53" }],
  ["thumb", {}],
  ["thumbv7m", {}],
  ["thumbv7em-none-eabihf", { cpu: "cortex-m4" }],
  ["mipsel", { features: ["+nooddspreg"] }],
  ["mipsel", { features: ["+soft-float"] }],
  ...["v1", "v4"].map((cpu) => ["bpfel", { cpu }]),
  ["bpfel", { cpu: "v2", features: ["+alu32"] }],
  ["s390x", { cpu: "z10" }],
  ["s390x", { cpu: "z13" }],
  ["s390x", { cpu: "z15" }],
  ["wasm32", { cpu: "mvp" }],
  ["wasm32", { features: ["+simd128"] }],
  ["wasm32", { features: ["+atomics", "+exception-handling"] }],
  ["riscv32", { features: ["+m", "+a", "+d", "+b", "+zfh"] }],
  ["riscv32", { cpu: "sifive-e34" }],
  ["riscv64", { features: ["+rva22u64"] }],
  ["riscv64", { features: ["+zba", "+zbb"] }],
  ["riscv64", { features: ["+m", "+d", "+b", "+zfh"] }],
  ["riscv64", { features: ["+m", "+v"] }],
  ["riscv64", { features: ["-d"] }],
  ["riscv64", { features: ["-m", "-a", "-f", "-d", "-c"] }],
];

for (const [triple, processor] of SUBTARGETS) {
  Deno.test(`${triple} ${JSON.stringify(processor)} lacks nothing`, () =>
    assert.deepEqual(checkTarget(targetFor(triple, 0), processor), []));
}

const BASE = stockTarget("msp430"), GENERAL = BASE.legality.classes.get(i16), R = kit.viewOf(GENERAL);
const withPattern = (entry) => (draft) => void draft.selection.patterns.push(entry);
const withMoves = (edit) => (draft) => {
  draft.machine.registers.movesFor = (registers) => ({ ...BASE.machine.registers.movesFor(registers), ...edit });
};
const product = typed(i16, tree(Op.mul, [x, y]));

const FAULTS = [
  [
    "missing",
    /mul.* is legal, but no pattern/,
    (draft) => void draft.legality.actions.push(kit.actions("legal", [Op.mul], [i16])),
  ],
  ["ill-typed", /does not bind "z"/, withPattern(pattern(product, asm`mul ${R(z)}, ${R.tied(x)}`))],
  ["ill-typed", /has no result/, withPattern(pattern(product, asm`mul ${R(x)}, ${R(y)}`))],
  ["ill-typed", /takes 2 operands, not 1/, withPattern(pattern(typed(i16, tree(Op.mul, [x])), asm`mul ${R.tied(x)}`))],
  [
    "ill-typed",
    /fadd cannot give i16/,
    withPattern(pattern(typed(i16, tree(Op.fadd, [x, y])), asm`f ${R(y)}, ${R.tied(x)}`)),
  ],
  [
    "ill-typed",
    /no fragment <nowhere>/,
    withPattern(pattern(typed(i16, kit.load(kit.fragment("nowhere")(x))), asm`get ${R.tied(x)}`)),
  ],
  [
    "unreachable",
    /no class holds its type/,
    withPattern(pattern(typed(i32, add(x, y)), asm`add ${R(y)}, ${R.tied(x)}`)),
  ],
  [
    "unreachable",
    /all that it matches goes to/,
    withPattern(pattern(typed(i16, add(x, constant(1))), asm`inc ${R.tied(x)}`)),
  ],
  ["ambiguous", /same tree/, withPattern(pattern(typed(i16, add(x, constant(c))), asm`plus ${imm(c)}, ${R.tied(x)}`))],
  ["register-class", /cannot be copied/, withMoves({ copy: undefined })],
  ["register-class", /cannot be spilled/, withMoves({ store: kit.form("push {0}", [kit.use(GENERAL)]) })],
  ["register-class", /too few for i16/, (draft) => {
    draft.legality.classes = new Map([[i16, { ...GENERAL, bytes: 1 }], [kit.i8, GENERAL]]);
  }],
];

for (const [kind, message, edit] of FAULTS) {
  Deno.test(`a fault is found: ${message.source}`, () => {
    const problems = checkTarget(kit.produce(BASE, edit));
    assert.deepEqual(problems.map((problem) => problem.kind), [kind]);
    assert.match(problems[0].message, message);
  });
}

const X86 = stockTarget("x86_64-linux-gnu", { cpu: "x86-64-v3" });
const [GPR, XMM] = [i32, kit.f32].map((type) => kit.viewOf(X86.legality.classes.get(type)));
const lowByteIsZero = kit.setcc(kit.Condition.eq, kit.and(x, constant(255)), constant(0));
const withFragment = (name, entry) => (draft) => void draft.selection.fragments[name].push(entry);
const FIRST = { priority: 9, overrides: true };

/** Each pattern leaves a type open, so that it matches one that its instruction does not handle. */
const STRAYS = [
  [
    /it matches setcc.*v16i8.* the input "x" is in the class "gpr"/,
    withPattern(pattern(lowByteIsZero, asm`testb ${GPR.out}, ${GPR(x)}`, FIRST)),
  ],
  [
    /it matches setcc.*f32.* the input "x" is in the class "gpr"/,
    withFragment("flags", pattern(kit.setcc(kit.cc, x, y), [asm`cmp ${GPR(x)}, ${GPR(y)}`, 0], FIRST)),
  ],
  [
    /its result is in the class "xmm", but a value of type v32i8 is in "ymm"/,
    withPattern(pattern(kit.xor(x, y), asm`pxor ${XMM(y)}, ${XMM.tied(x)}`, { ...FIRST, when: kit.lanes(x) })),
  ],
  [
    /its sqrt matches both f32 and f64/,
    withPattern(pattern(tree(Op.sqrt, [x]), asm`sqrtss ${XMM.tied(x)}`, {
      ...FIRST,
      when: kit.all(kit.isFalse(kit.lanes(x)), kit.less(kit.width(x), 80)),
    })),
  ],
  [
    /its sqrt matches both f32 and v4f32/,
    withPattern(pattern(tree(Op.sqrt, [x]), asm`sqrtss ${XMM.tied(x)}`, {
      ...FIRST,
      when: kit.all(kit.less(kit.lanes(x), 8), kit.equal(kit.width(x), 32)),
    })),
  ],
];

/** The record itself is checked, and not one that is derived from it afresh. */
const edited = (edit) => ({ ...kit.produce(X86, edit), extensions: undefined });

for (const [message, edit] of STRAYS) {
  Deno.test(`a pattern that matches too many types is found: ${message.source}`, () => {
    const problems = checkTarget(edited(edit));
    assert.deepEqual(problems.map((problem) => problem.kind), ["ill-typed"]);
    assert.match(problems[0].message, message);
  });
}

Deno.test("a guard may stand in for a type", () => {
  const when = kit.isFalse(kit.lanes(x));
  const guarded = pattern(lowByteIsZero, asm`testb ${GPR.out}, ${GPR(x)}`, { ...FIRST, when });
  assert.deepEqual(checkTarget(edited(withPattern(guarded))), []);
});
