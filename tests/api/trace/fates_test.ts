import { compile, trace, unwrap } from "../../../mod.ts";
import { programs, sourceOf } from "../../../testing.ts";
import { assert, fc } from "../../deps.ts";
import { MOD } from "../../support/docs.ts";

const example = (name) => Deno.readTextFileSync(new URL(`examples/${name}.ll`, MOD));
const itemsOf = ({ blocks }) => blocks.flatMap(({ items }) => items);
const SETTINGS = ["x86_64", "aarch64", "riscv32", "wasm32", "nvptx64"].flatMap((triple) =>
  [0, 2, 3].map((optLevel) => ({ triple, optLevel }))
);

const MIXED = `define internal i32 @square(i32 %x) {
  %k = mul i32 %x, %x
  ret i32 %k
}
define i32 @mixed(i32 %x, ptr %p) {
entry:
  %slot = alloca i32
  store i32 %x, ptr %slot
  %loaded = load i32, ptr %slot
  %same = add i32 %loaded, 0
  %unused = mul i32 %x, 77
  %first = xor i32 %x, 9
  %second = xor i32 %x, 9
  %called = call i32 @square(i32 %second)
  switch i32 %same, label %out [
    i32 1, label %one
    i32 70, label %two
  ]
one:
  store volatile i32 %first, ptr %p
  br label %out
two:
  store volatile i8 3, ptr %p
  br label %out
out:
  %result = phi i32 [1234, %one], [%called, %two], [5, %entry]
  ret i32 %result
}`;

/** The last function, with ways to ask about the line that holds some text. */
function follow(source, options) {
  const owner = unwrap(trace(source, options)).at(-1);
  const rowOf = (text) => itemsOf(owner.steps[0]).find((item) => item.text.includes(text));
  return {
    ...owner,
    fateOf: (text) => owner.fates.find(({ line }) => line === rowOf(text).lines[0]),
    codeOf: (text) => codeFor(owner, rowOf(text).lines).join("\n"),
  };
}

function codeFor({ steps, fates }, start) {
  const reached = new Set(start);
  for (const line of reached) fates.find((fate) => fate.line === line)?.into.forEach((heir) => reached.add(heir));
  return itemsOf(steps.at(-1)).filter(({ lines }) => lines.some((line) => reached.has(line))).map(({ text }) => text);
}

function checkEveryLine(source, options) {
  const assembly = unwrap(compile(source, options));
  for (const owner of unwrap(trace(source, options))) {
    const { steps, fates, error } = owner;
    assert.equal(error, undefined);
    const emitted = new Set(itemsOf(steps.at(-1)).flatMap(({ lines }) => lines));
    const explained = new Map(fates.map((fate) => [fate.line, fate]));
    const rows = itemsOf(steps[0]).slice(1).filter(({ text }) => !/^\s*(;.*|\}|\S+:)?$/.test(text));
    assert(rows.length > 0);
    for (const { text, lines } of rows) {
      const line = lines.at(-1), fate = explained.get(line), where = `${text} with ${JSON.stringify(options)}`;
      assert(emitted.has(line) !== Boolean(fate), `Either code or a fate: ${where}`);
      if (fate) assert(fate.cause && steps[fate.step] && !fate.into.includes(line), where);
      if (fate?.cause === "dead-code") assert.match(text, /=/, where);
    }
    // WebAssembly's symbols are filled in only when the module is joined.
    const own = itemsOf(steps.at(-1)).map(({ text }) => text.trim().split(/\s/)[0]).filter(Boolean);
    let at = 0;
    if (options.triple === "wasm32") {
      for (const word of own) assert((at = assembly.indexOf(word, at) + 1) > 0, word);
    } else {assert(
        assembly.includes(itemsOf(steps.at(-1)).map(({ text }) => text).join("\n")),
        "Tracing changed the code",
      );}
  }
}

Deno.test("every line of the examples has code or a fate, and tracing changes no code", () => {
  for (const source of [example("checksum"), example("hello"), MIXED]) {
    for (const options of SETTINGS) checkEveryLine(source, options);
  }
});

Deno.test("every line of a random program has code or a fate, and tracing changes no code", () => {
  fc.sample(programs, { seed: 2, numRuns: 2 * SETTINGS.length })
    .forEach((program, i) => checkEveryLine(sourceOf(program), SETTINGS[i % SETTINGS.length]));
});

Deno.test("work that must happen leads to code everywhere", () => {
  for (const options of SETTINGS) {
    const where = JSON.stringify(options),
      checksum = follow(example("checksum"), options),
      mixed = follow(MIXED, options);
    for (
      const text of ["%i =", "%sum =", "%word =", "%high =", "%low =", "%turned =", "%more =", "br i1", "%digit ="]
    ) {
      assert(checksum.codeOf(text), `${text} with ${where}`);
    }
    for (const text of ["%first =", "%second =", "%called =", "volatile i8", "%result ="]) {
      assert(mixed.codeOf(text), `${text} with ${where}`);
    }
    assert.match(mixed.codeOf("i32 70, label"), /\b70\b/, where);
  }
});

Deno.test("lines that a rule folds together lead to what it made", () => {
  for (const optLevel of [2, 3]) {
    const { codeOf, fateOf } = follow(example("checksum"), { optLevel });
    for (const text of ["%high =", "%low ="]) {
      assert.match(codeOf(text), /^(\s*roll .*\n?)+$/);
      assert.equal(fateOf(text).cause, "or-of-shifts-rotates");
    }
  }
});

Deno.test("a line that is removed says what removed it", () => {
  const causes = (optLevel, ...texts) => texts.map((text) => follow(MIXED, { optLevel }).fateOf(text).cause);
  assert.deepEqual(causes(0, "%slot =", "%unused ="), ["frame-slot", "dead-code"]);
  assert.deepEqual(
    causes(2, "%loaded =", "%same =", "%unused =", "%second ="),
    ["forward-store", "add-zero", "dead-code", "common-subexpression"],
  );
  assert.deepEqual(
    causes(3, "%loaded =", "%unused =", "%second =", "%called ="),
    ["scalarize", "dead-code", "common-subexpression", "inline"],
  );
  assert.match(follow(MIXED, { optLevel: 3 }).codeOf("%called ="), /imul/);
});

Deno.test("a phi leads to its moves, and a branch to its jumps", () => {
  assert.match(follow(MIXED, {}).codeOf("%result ="), /movl \$1234, /);
  assert.match(follow(MIXED, { optLevel: 0 }).codeOf("%result ="), /mov. %\w+, -?\d+\(%rsp\)/);
  assert.match(follow(MIXED, { optLevel: 0 }).codeOf("br label"), /^\s*jmp \S+$/);
  const { codeOf } = follow(example("checksum"), { triple: "wasm32" });
  assert.match(codeOf("br i1"), /br_if/);
  assert.match(codeOf("%i ="), /local\.set.*local\.tee/s);
});

Deno.test("blocks carry their labels from the graph to the placed code", () => {
  for (const optLevel of [0, 2]) {
    for (const { shows, phase, blocks } of follow(MIXED, { optLevel }).steps) {
      if (shows !== "dag" && shows !== "code") continue;
      const holdsStore = ({ items }) => items.some(({ lines, change }) => change !== "removed" && lines[0] === 20);
      assert.deepEqual(blocks.filter(holdsStore).map(({ label }) => label), ["one"], phase);
    }
  }
});

Deno.test("a function and its funclets all lead to their code", () => {
  const source = `declare i32 @__CxxFrameHandler3(...)
declare void @work()
declare void @undo()
define i32 @f() personality ptr @__CxxFrameHandler3 {
  invoke void @work()
    to label %done unwind label %clean
done:
  ret i32 4321
clean:
  %pad = cleanuppad within none []
  call void @undo() ["funclet"(token %pad)]
  cleanupret from %pad unwind to caller
}`;
  for (const optLevel of [0, 2]) {
    const options = { triple: "x86_64-pc-windows-msvc", optLevel }, { codeOf } = follow(source, options);
    checkEveryLine(source, options);
    assert.match(codeOf("to label"), /call\s+work/);
    assert.match(codeOf("ret i32"), /4321/);
    assert.match(codeOf("@undo"), /call\s+undo/);
  }
});
