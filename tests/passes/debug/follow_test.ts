import { watchingPhases } from "../../../core/target/tracer.ts";
import { Dice } from "../../../api/testing/dice.ts";
import { writeProgram } from "../../../api/testing/programs.ts";
import { readUnit } from "../../../api/unit.ts";
import { textSource } from "../../../core/ir/parse/source.ts";
import { followValues } from "../../../passes/debug/follow/follow.ts";
import { emittedFunctions } from "../../../passes/emit/globals.ts";
import { compileFunction } from "../../../passes/pipeline.ts";
import { assert } from "../../deps.ts";
import { asDebugged, checkFollowing } from "../../support/following.ts";
import { memoryProgram } from "../../support/memory_programs.ts";

const FIRST = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 20);

/** Gives how much was compared. */
function checkAll(programAt, triple) {
  const total = { values: 0, bytes: 0 };
  for (let seed = FIRST; seed < FIRST + RUNS; seed++) {
    const { fault, values, bytes } = checkFollowing(programAt(seed), { triple });
    assert.equal(fault, undefined, `seed ${seed}: ${fault}`);
    total.values += values;
    total.bytes += bytes;
  }
  return total;
}

/** A program that moves bytes between locals, made to take one pointer and to call nothing. */
function moverAt(seed) {
  const { source, overlap, before } = memoryProgram(seed);
  const definition = source.replace(/target datalayout.*/, "").replace(", ptr %q)", ")")
    .replace("entry:", `entry:\n%q = getelementptr i8, ptr %p, i64 ${overlap}`)
    .replace(/call void @bump\((.*)\)/g, "store volatile i8 7, $1");
  return { definition, declarations: [], buffer: [...before] };
}

for (const triple of ["x86_64-linux-gnu", "riscv64-linux-gnu", "s390x-linux-gnu"]) {
  Deno.test(`a followed value is the IR's after each phase, for ${triple}`, () => {
    assert(checkAll((seed) => writeProgram(new Dice(seed), {}), triple).values > 300 * RUNS);
  });
}

for (const triple of ["x86_64-linux-gnu", "s390x-linux-gnu"]) {
  Deno.test(`a slot's history gives the IR's memory after each phase, for ${triple}`, () => {
    assert(checkAll(moverAt, triple).bytes > 100 * RUNS);
  });
}

Deno.test("a phi is lost once some paths go round its block", () => {
  const definition = `define void @f(ptr %p) {
    entry:
      %flag = alloca i32
      %x = load i32, ptr %p
      store i32 %x, ptr %flag
      br label %loop
    loop:
      %i = load i32, ptr %flag
      %odd = trunc i32 %i to i1
      br i1 %odd, label %other, label %fork
    other:
      %y = call i64 @mix(i64 1, i64 2)
      %c = icmp eq i64 %y, 0
      %tag = zext i1 %c to i32
      br label %fork
    fork:
      %both = phi i32 [1, %loop], [%tag, %other]
      %seen = phi i32 [7, %loop], [9, %other]
      %go = icmp ne i32 %both, 0
      br i1 %go, label %yes, label %no
    yes:
      store volatile i32 0, ptr %p
      br label %no
    no:
      %next = add i32 %i, 1
      store i32 %next, ptr %flag
      %again = icmp ult i32 %next, 4
      br i1 %again, label %loop, label %exit
    exit:
      ret void
    }`;
  const { fault, values } = checkFollowing({
    definition,
    declarations: ["declare i64 @mix(i64, i64)"],
    buffer: [1, 0, 0, 0],
  });
  assert.equal(fault, undefined);
  assert(values > 0);
});

/** The code that the allocator receives, and what was followed into it. */
function scheduled(source, options) {
  const unit = readUnit(textSource(source), {
    ...options,
    stopAfter: options.optLevel === 0 ? "fast-select" : "reuse",
  });
  const owner = asDebugged(emittedFunctions(unit.module)[0]);
  const snapshots = [];
  compileFunction({ ...unit, tracer: watchingPhases((_, each) => snapshots.push(each)) }, owner);
  const [{ body }, { code }] = [snapshots[0], snapshots.at(-1)];
  const { partsOf, historyOf } = followValues(code, body, unit.module.layout);
  const locals = [
    ...body.parameters,
    ...body.blocks.flatMap((block) => block.instructions.flatMap((each) => each.result ?? [])),
  ];
  const instructions = code.blocks.flatMap((block) => block.instructions);
  const parts = (name) => partsOf(locals.find((local) => body.localName(local) === name));
  const lineAt = (position) => source.slice(position, source.indexOf("\n", position));
  /** The line of the IR whose instruction defines the register. */
  const definerOf = ({ register }) =>
    lineAt(
      instructions.find(({ form, operands }) =>
        form.operands.some(({ kind }, i) => kind === "def" && operands[i] === register)
      ).position,
    );
  return {
    code,
    parts,
    historyOf,
    definerOf,
    lineAt,
    shape: (name) => parts(name).map(({ offset, width, carrier }) => `${offset}+${width} ${carrier.kind}`),
  };
}

for (const optLevel of [0, 2]) {
  Deno.test(`values of illegal types are followed to their parts at -O${optLevel}`, () => {
    const { shape, parts, definerOf } = scheduled(
      `define void @f(ptr %p, i32 %unused, ptr byval([64 x i8]) %copy, i32 %n) {
        %local = alloca [4 x i32]
        %field = getelementptr i8, ptr %local, i32 8
        %sized = alloca i8, i32 %n
        %wide = load volatile i64, ptr %p
        %narrow = load volatile i8, ptr %p
        %unread = load volatile i32, ptr %p
        %pair = call { i32, i16 } @g(ptr %field, ptr %sized, i64 %wide, i8 %narrow, ptr %copy)
        ret void
      }
      declare { i32, i16 } @g(ptr, ptr, i64, i8, ptr)`,
      { triple: "armv7-linux-gnueabihf", optLevel },
    );
    assert.deepEqual(shape("wide"), ["0+32 register", "32+32 register"]);
    assert.deepEqual(shape("narrow"), ["0+8 register"]);
    assert.deepEqual(shape("pair"), ["0+32 register", "32+16 register"]);
    assert.deepEqual(shape("unused"), ["0+32 register"]);
    assert.deepEqual(shape("sized"), ["0+32 register"]);
    assert.deepEqual(shape("copy"), ["0+32 slotAddress"]);
    assert.deepEqual(parts("field")[0].carrier, { ...parts("local")[0].carrier, offset: 8 });
    assert.match(definerOf(parts("narrow")[0].carrier), /^%narrow/);
    assert.match(definerOf(parts("unread")[0].carrier), /^%unread/);
    assert.match(definerOf(parts("pair")[1].carrier), /^%pair/);
    assert.notEqual(parts("wide")[0].carrier.register, parts("wide")[1].carrier.register);
  });
}

Deno.test("a value that a tile covers has no register, unless it is the low bits of one", () => {
  const { parts } = scheduled(
    `define void @f(ptr %p, i64 %i) {
      %element = getelementptr i16, ptr %p, i64 %i
      %low = trunc i64 %i to i16
      store i16 %low, ptr %element
      ret void
    }`,
    { triple: "x86_64-linux-gnu" },
  );
  assert.deepEqual(parts("element"), []);
  assert.deepEqual(parts("low"), [{ ...parts("i")[0], width: 16 }]);
});

Deno.test("work that is hoisted or speculated leaves its line behind", () => {
  const { code, lineAt } = scheduled(
    `define i32 @f(ptr %p, i32 %a, i32 %b) {
    entry:
      br label %loop
    loop:
      %fixed = mul i32 %a, %b
      %x = load volatile i32, ptr %p
      %c = icmp slt i32 %x, %fixed
      br i1 %c, label %arm, label %join
    arm:
      %guess = xor i32 %x, %a
      br label %join
    join:
      %y = phi i32 [%guess, %arm], [%x, %loop]
      %again = icmp eq i32 %y, %b
      br i1 %again, label %loop, label %exit
    exit:
      ret i32 %y
    }`,
    { triple: "aarch64-linux-gnu" },
  );
  const lines = code.blocks.map(({ instructions }) => instructions.map(({ position }) => lineAt(position)).join("\n"));
  assert.match(lines[0], /br label %loop$/);
  assert.doesNotMatch(lines.join("\n"), /%fixed =|%guess =/);
  assert.match(lines[1], /%x =/);
});
