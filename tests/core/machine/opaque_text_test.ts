/** What an instruction does is declared. Its text is for those who write it out, and no pass may steer by it. */

import { Template } from "../../../core/machine/template.ts";
import { compile, formatError, stockTarget } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";

const ROOT = join(import.meta.dirname, "../../..");

const READERS = [
  "core/machine/template.ts",
  // Printers and encoders.
  "passes/emit/instruction.ts",
  "passes/emit/object/lines.ts",
  "targets/hexagon/packets.ts",
  "targets/nvptx/print.ts",
  "targets/nvptx/requirements.ts",
  "targets/wasm/output/routine.ts",
  "targets/x86/instructions/vex.ts",
  // It looks for the operands whose low byte is named.
  "targets/x86/i386/narrow.ts",
  // It moves addresses along with the stack pointer.
  "targets/x86/i386/pushes.ts",
  // It takes the `nop` out of a delay slot.
  "passes/machine/delay/forms.ts",
  // The prover runs each line by its meaning.
  "core/meaning/execute.ts",
  "api/testing/prove/legalization/instructions.ts",
  "api/testing/prove/selection/obligations.ts",
  // These show instructions to people.
  "api/trace/listings.ts",
  "core/dag/dump.ts",
  "core/machine/dump.ts",
  "core/pattern/print.ts",
  "passes/select/check/pattern_types.ts",
];

const TEXT = ["rows", "lines", "holes", "indented", "summary", "quoted"];
/** These tell only how much there is of it. */
const MEASURES = ["definesLabel", "mostStatements", "hash", "equals", "isOnlyComments"];

function* sources(folder) {
  for (const { name, isDirectory } of Deno.readDirSync(join(ROOT, folder))) {
    if (isDirectory) yield* sources(`${folder}/${name}`);
    else if (name.endsWith(".ts")) yield `${folder}/${name}`;
  }
}

Deno.test("a template gives its text away in no other way than those that are watched", () => {
  assert.deepEqual(Object.getOwnPropertyNames(Template.prototype).sort(), ["constructor", ...TEXT, ...MEASURES].sort());
  assert.deepEqual(Object.keys(new Template("nop", [])), ["isEmpty"]);
});

Deno.test("only printers and encoders mention a template's text", () => {
  const reading = new RegExp(`template(!?\\??\\.|: \\{[^}]*)(${TEXT.join("|")})\\b`);
  const found = ["core", "passes", "targets", "api", "cli"].flatMap((folder) => [...sources(folder)]).filter((file) =>
    // A message may quote it.
    reading.test(Deno.readTextFileSync(join(ROOT, file)).replaceAll("template.quoted}", ""))
  );
  assert(found.includes("passes/emit/instruction.ts"));
  assert.deepEqual(found.filter((file) => !READERS.includes(file)), []);
});

const PROGRAM = `declare i32 @callee(ptr)
  define i32 @sum(ptr %p, i32 %n, ptr %table) {
  entry:
    %local = alloca i32
    br label %loop
  loop:
    %at = phi ptr [%p, %entry], [%next, %loop]
    %sum = phi i32 [0, %entry], [%more, %loop]
    %value = load i32, ptr %at
    %more = add i32 %sum, %value
    %next = getelementptr i32, ptr %at, i32 1
    %again = icmp slt i32 %more, %n
    br i1 %again, label %loop, label %done
  done:
    store i32 %more, ptr %local
    %function = load ptr, ptr %table
    %first = call i32 %function(ptr %local)
    %second = call i32 @callee(ptr %local)
    %result = xor i32 %first, %second
    ret i32 %result
  }`;

/** The files that ask any template for its text during `run`. */
function readersDuring(run) {
  const files = new Set(), original = Object.getOwnPropertyDescriptors(Template.prototype);
  for (const name of TEXT) {
    const key = original[name].get ? "get" : "value";
    Object.defineProperty(Template.prototype, name, {
      [key]() {
        const caller = new Error().stack.split("\n").slice(2).find((line) => line.includes("file://"));
        files.add(caller.slice(caller.indexOf(ROOT) + ROOT.length + 1).split(":")[0]);
        return original[name][key].call(this);
      },
    });
  }
  try {
    run();
  } finally {
    Object.defineProperties(Template.prototype, original);
  }
  return [...files];
}

const WITH_OBJECTS = ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "wasm32"];

for (const triple of [...WITH_OBJECTS, "armv7-linux-gnueabihf", "s390x-linux-gnu", "msp430", "nvptx64-nvidia-cuda"]) {
  Deno.test(`only printers and encoders ask for a template's text (${triple})`, () => {
    const readers = readersDuring(() => {
      for (const fileType of WITH_OBJECTS.includes(triple) ? ["asm", "obj"] : ["asm"]) {
        for (const optLevel of [0, 2]) {
          const result = compile(PROGRAM, { triple, fileType, optLevel });
          if (result._tag === "Left") throw new Error(formatError(result.left));
        }
      }
    });
    assert(readers.length > 0);
    assert.deepEqual(readers.filter((file) => !READERS.includes(file)), []);
  });
}

function formsOf(triple) {
  const formsIn = (output) => output?.kind === "emit" ? [output.form, ...output.inputs.flatMap(formsIn)] : [];
  const { patterns, fragments } = stockTarget(triple).selection;
  return [patterns, ...Object.values(fragments)].flat().flatMap(({ outputs }) => outputs.flatMap(formsIn));
}

/** Traits that keep code safe, against text that would betray a missing one. */
const BETRAYALS = [
  ["x86_64-linux-gnu", "uses the stack says so", /%rsp|\b(push|call)/, (form) => form.usesStack],
  ["aarch64-linux-gnu", "reaches past its operands is not pure", /, \[|\b([xw]\d+|sp)\b/, (form) => !form.isPure],
  ["wasm32", "touches memory is not pure", /load|store|global|memory|call/, (form) => !form.isPure],
  ["nvptx64-nvidia-cuda", "touches memory is not pure", /\b(ld|st|atom|bar|call)\b/, (form) => !form.isPure],
];

for (const [triple, claim, betrays, isDeclared] of BETRAYALS) {
  Deno.test(`a form that ${claim} (${triple})`, () => {
    const suspects = formsOf(triple).filter(({ template }) => betrays.test(template.summary));
    assert(suspects.length > 0);
    assert.deepEqual(suspects.filter((form) => !isDeclared(form)).map(({ template }) => template.summary), []);
  });
}
