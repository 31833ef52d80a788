import { checkTarget, kit, stockTarget } from "../../../mod.ts";
import { ARCHITECTURES, targetFor } from "../../../targets/registry.ts";
import { assert } from "../../deps.ts";

const { add, asm, c, constant, i16, i32, imm, Op, pattern, tree, typed, x, y, z } = kit;

const SUBTARGETS = [
  ...[...ARCHITECTURES, "arm64-apple-macosx"].map((triple) => [triple, {}]),
  ["x86_64", { cpu: "x86-64-v2" }],
  ["x86_64", { cpu: "x86-64-v3" }],
  ["wasm32", { features: ["+simd128"] }],
  ["riscv64", { features: ["+rva22u64"] }],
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
