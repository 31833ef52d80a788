/**
 * Fills every form of a target with seeded operands. Arguments: the triple, and a folder. It gets `ours.o`, with a
 * section for each sample that the encoder accepts, and `samples.json`, with the text of those and of the others.
 */

import { DataLayout } from "../../../core/ir/layout.ts";
import { displacement } from "../../../core/machine/code.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { spellRows } from "../../../core/machine/template.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { Refusal } from "../../../core/support/refusal.ts";
import { compile, formatError, stockTarget } from "../../../mod.ts";
import { TEXT } from "../../../passes/emit/elf_sections.ts";
import { printInstruction } from "../../../passes/emit/instruction.ts";
import { gather } from "../../../passes/emit/object/gather.ts";
import { objectTargetOf } from "../../../passes/native.ts";
import { ObjectWriter } from "../../../passes/emit/object/object_writer.ts";
import { fc, join } from "../../deps.ts";
import { declared } from "./recording_form.ts";

const [triple, folder] = Deno.args, isX86 = triple.startsWith("x86"), isRiscv = triple.startsWith("riscv");
const { machine, format, dataLayout } = stockTarget(triple, { features: isRiscv ? ["+rva22u64"] : [] });
const objectTarget = objectTargetOf({
  target: { machine, format },
  module: { flags: new Map(), layout: new DataLayout(dataLayout, 0) },
});

const interleaved = (members) => {
  const wide = `<${4 * members} x i32>`, lanes = Array.from({ length: 4 * members }, (_, i) => i);
  const mask = (list) => `<${list.length} x i32> <${list.map((lane) => `i32 ${lane}`).join(", ")}>`;
  return `define void @structures${members}(ptr %p, ptr %q, <${2 * members} x i32> %a, <${2 * members} x i32> %b) {
    %all = load ${wide}, ptr %p
    %one = shufflevector ${wide} %all, ${wide} poison, ${mask(lanes.filter((lane) => lane % members === 1))}
    store <4 x i32> %one, ptr %p
    %mixed = shufflevector <${2 * members} x i32> %a, <${2 * members} x i32> %b,
      ${mask(lanes.map((lane) => lane % members * 4 + Math.floor(lane / members)))}
    store ${wide} %mixed, ptr %q
    ret void
  }`;
};
const calls = (list) => list.map((call) => `call ${call}`).join("\n");
const INTRINSICS = isX86
  ? [
    ...["sse2.pause", "sse2.lfence", "sse.sfence"].map((name) => `void @llvm.x86.${name}()`),
    "i64 @llvm.x86.rdtsc()",
    "i64 @llvm.x86.xgetbv(i32 0)",
  ]
  : isRiscv
  ? []
  : ["hint", "isb", "dmb", "dsb"].map((name) => `void @llvm.aarch64.${name}(i32 5)`);
/** Needs the forms that are declared only on demand. */
const ON_DEMAND = `${[2, 3, 4].map(interleaved).join("\n")}
  declare void @callee()
  declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
  ${INTRINSICS.map((call) => `declare ${call.replace(/ \d\)/, ")")}`).join("\n")}
  ${isX86 ? "define x86_fp80 @extended(x86_fp80 %x) { %y = call x86_fp80 @extended(x86_fp80 %x) ret x86_fp80 %y }" : ""}
  define void @direct(ptr %p) {
    ${calls(INTRINSICS)}
    ${
  calls([0, 1].flatMap((write) =>
    [0, 3].map((keep) => `void @llvm.prefetch.p0(ptr %p, i32 ${write}, i32 ${keep}, i32 1)`)
  ))
}
    call void @callee()
    call void %p()
    %loaded = load ptr, ptr %p
    call void %loaded()
    tail call void @callee()
    ret void
  }
  define void @indirect(ptr %p) {
    tail call void %p()
    ret void
  }`;
for (const cpu of isX86 ? ["x86-64", "x86-64-v2", "sandybridge", "bdver1", "x86-64-v3"] : [undefined]) {
  const result = compile(ON_DEMAND, { triple, cpu });
  if (result._tag === "Left") throw new Error(formatError(result.left));
}

const randoms = fc.sample(fc.noBias(fc.nat()), { seed: 7, numRuns: 9973 });
let drawn = 0;
const pick = (choices) => choices[randoms[drawn++ % randoms.length] % choices.length];

const floatBits = (bytes) =>
  [1, -2.5, 0.125, 31].map((x) =>
    bytes === 4 ? BigInt(new Int32Array(Float32Array.of(x).buffer)[0]) : new BigInt64Array(Float64Array.of(x).buffer)[0]
  );
const SMALL = [0n, 1n, 1n, 2n, 3n, 4n, 7n, 8n, 15n, 16n, 31n, 32n, 63n, 64n, 127n, 128n, 255n];
const MASKS = [0x55555555n, 0xf000000fn, 0x0ff00ff0n, 0xffff0000n, 0x3333333333333333n, 0xfe00000000000001n, 0xff00n];
const LARGE = [-1n, -128n, -129n, 4095n, 0x5000n, 0x7fffn, 0x12345678n, -0x80000000n];
const CONSTANTS = [...LARGE, ...MASKS, 0x123456789abcn, 0x123456789abcdef0n].map((each) => BigInt.asIntN(64, each));

function immediateFor(modifier) {
  if (modifier === "s" || modifier === "d") return pick(floatBits(modifier === "s" ? 4 : 8));
  if (modifier === "hex") return pick([...MASKS, 1n, 0xffn]);
  if (/^(move|patch)/.test(modifier)) return pick(CONSTANTS);
  return pick(pick([SMALL, SMALL, SMALL, LARGE]));
}

const textOf = ({ template }) => spellRows(template.rows);

const symbol = runtimeSymbol("away");
const OFFSETS = [0, 0, 1, 8, 16, -16, 127, 128, -129, 255, 504, 4080];

function addressFor({ registers }, form) {
  const [base, index] = [pick([...registers, machine.registers.stackPointer]), pick(registers)], offset = pick(OFFSETS);
  const scale = pick([1, 1, 2, 4, 8]), plain = [base, NO_REGISTER, { offset }];
  if (isRiscv || textOf(form).includes(":sum")) return plain;
  const got = /^(movq \{\d\}, \{0(:q)?\}|call)/.test(textOf(form)) && form.operands[0].class?.bank !== 1
    ? "GOTPCREL"
    : "";
  return pick([
    plain,
    ...isX86
      ? [
        [base, index, { offset, scale }],
        [NO_REGISTER, index, { offset, scale }],
        [NO_REGISTER, NO_REGISTER, { offset, symbol }],
        [NO_REGISTER, NO_REGISTER, { symbol, mode: got }],
        [base, NO_REGISTER, { offset, symbol: runtimeSymbol("own"), mode: "TPOFF" }],
      ]
      : [
        [base, index, { scale, mode: pick(["", "sxtw", "uxtw"]) }],
        // A register that is written back must not also be transferred.
        [machine.registers.stackPointer, NO_REGISTER, { offset, mode: pick(["pre", "post"]) }],
        [base, NO_REGISTER, { symbol }],
      ],
  ]);
}

const CONDITIONS = isRiscv ? [0, 1, 4, 5, 6, 7] : [...Array(isX86 ? 16 : 14).keys()];

function operandsFor(form) {
  const operands = [], syntax = textOf(form);
  for (let i = 0; i < form.operands.length; i = operands.length) {
    const spec = form.operands[i];
    if (form.operands[i + 2]?.kind === "displacement") {
      const [base, index, rest] = addressFor(spec.class, form);
      operands.push(base, index, displacement(rest));
    } else if (spec.class) {
      const free = spec.class.registers.filter((register) => !operands.includes(register));
      operands.push(spec.fixed === NO_REGISTER ? pick(free) : spec.fixed);
    } else if (spec.kind === "immediate") {
      operands.push(immediateFor(new RegExp(`\\{${i}:(\\w+)`).exec(syntax)?.[1] ?? ""));
    } else if (spec.kind === "symbol") {
      const mode = syntax.includes("%fs:{") ? "TPOFF" : syntax.includes("%fs:0") ? "GOTTPOFF" : "";
      operands.push(displacement({ symbol: runtimeSymbol(mode || /tls|tprel/i.test(syntax) ? "own" : "away"), mode }));
    } else operands.push(spec.kind === "condition" ? pick(CONDITIONS) : 0);
  }
  return operands;
}

const WANTED = 8, TRIES = 200;
const isInstruction = (form) => !form.unwind && !/^($|#|allocate)/.test(textOf(form));
const keyOf = (form) => textOf(form) + form.operands.map((spec) => spec.class?.bank ?? spec.kind);
const home = triple.split("-")[0].replace(/_?64$/, isX86 || isRiscv ? "" : "$&");
const own = declared.filter(([, stack]) => stack.includes(`/targets/${home}/`)).map(([form]) => form);
// The other formats' relocations are tested by linking and running.
const suitsElf = (form) => !/@(TLVP|SECREL|IMGREL)/.test(textOf(form));
const forms = new Map(own.filter(isInstruction).filter(suitsElf).map((form) => [keyOf(form), form]));
const chunks = [], accepted = [], unencodable = [];

for (const form of forms.values()) {
  const seen = new Set(), refused = [], first = accepted.length;
  for (let i = 0; i < TRIES && accepted.length < first + WANTED && i < 30 + 20 * refused.length; i++) {
    const operands = operandsFor(form), name = `.s${accepted.length}`, end = `.L${accepted.length}`, parts = [];
    const names = { symbol: ({ name }) => name, block: () => end, table: () => "away" };
    const out = new ObjectWriter(objectTarget, accepted.length);
    out.section({ ...TEXT, name });
    let isRefused = false;
    try {
      out.instruction({ form, operands, position: 0 }, names);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      isRefused = true;
      // A value that has no such piece or no such float cannot be printed either.
      if (/:(patch|[sd]\}$)/.test(textOf(form)) && refused.push("")) continue;
    }
    printInstruction(form, operands, machine.syntax, names, parts);
    const text = parts.join("");
    if (isRefused) refused.push(text);
    else if (seen.size < seen.add(text).size) {
      out.label(end);
      chunks.push(out.finish());
      accepted.push({ text, name, end, isVex3: isX86 && chunks.at(-1).contributions[0].bytes[0] === 0xc4 });
    }
  }
  if (accepted.length === first) unencodable.push(refused);
}

const empty = new ObjectWriter(objectTarget, "").finish();
Deno.writeFileSync(
  join(folder, "ours.o"),
  objectTarget.file.write(gather(chunks, { header: empty, trailer: empty }, objectTarget), { flags: new Map() }),
);
Deno.writeTextFileSync(join(folder, "samples.json"), JSON.stringify({ forms: forms.size, accepted, unencodable }));
