import { checkTarget, compile, stockTarget } from "../../../mod.ts";
import { opcodes } from "../../../targets/avr/encoding/opcodes.ts";
import { assert, join } from "../../deps.ts";
import { compileFor, irOf, objectOf } from "../../support/boards/board.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { AVR, boardFor } from "./board.ts";

Deno.test("AVR's record is whole, with the least and the most that a device has", () => {
  for (const cpu of ["avr2", "atxmega256a3u"]) assert.deepEqual(checkTarget(stockTarget("avr", { cpu })), []);
});

Deno.test("I/O registers have instructions of their own, and the start-up code is asked for what is needed", () => {
  const port = "ptr inttoptr (i16 37 to ptr)";
  const text = compileFor(
    AVR,
    `@zeroed = global i8 0
    @table = addrspace(1) constant i8 1
    define i8 @f(i8 %x) {
      %old = load volatile i8, ${port}
      %new = or i8 %old, 4
      store volatile i8 %new, ${port}
      store volatile i8 %x, ${port}
      %read = load volatile i8, ${port}
      ret i8 %read
    }`,
  ) as string;
  assert.match(text, /sbi\s5, 2\s+out\s5, r24\s+in\sr24, 5\s+ret/);
  assert.match(text, /\.progmem\.data[^]*__do_clear_bss/);
  assert.doesNotMatch(text, /__do_copy_data/);
});

Deno.test("a handler is known by its convention too", () => {
  const [signal, interrupt] = ["avr_signalcc", "avr_intrcc"].map((convention) =>
    compileFor(AVR, `define ${convention} void @handler() { ret void }`) as string
  );
  assert.match(interrupt, /sei[^]*reti/);
  assert.match(signal, /reti/);
  assert.doesNotMatch(signal, /sei/);
});

Deno.test("what an AVR cannot do is refused by name", () => {
  const body = (code) => `define void @f(ptr addrspace(1) %near, ptr addrspace(2) %far) { ${code}\nret void }`;
  for (
    const [ir, options, reason] of [
      [body(""), { cpu: "attiny10" }, /attiny10/],
      [body(""), { cpu: "avr1" }, /avr1/],
      [body("store i8 1, ptr addrspace(1) %near"), {}, /program memory/],
      [body("load volatile i8, ptr addrspace(2) %far"), { cpu: "atmega328p" }, /elpm/],
      [body('call void asm "mul r2, r3", ""()'), { cpu: "attiny85", fileType: "obj" }, /"mul"/],
      ['define void @f(i8 %x) "signal" { ret void }', {}, /handler that has parameters/],
      [`@own = thread_local global i8 0\n${body("store i8 1, ptr @own")}`, {}, /thread/],
    ] as const
  ) {
    const result = compile(ir, { triple: "avr", ...options });
    assert.match(result._tag === "Left" ? result.left.message : "compiled", reason);
  }
});

/** The bytes that lld makes of an object. */
async function imageOf(object: string) {
  const flags = ["--unresolved-symbols=ignore-all", "--defsym=away=0x1234", "--image-base=0", "--oformat=binary"];
  await execute(["ld.lld-22", ...flags, object, "-o", `${object}.bin`]);
  return Deno.readFile(`${object}.bin`);
}

// deno-fmt-ignore
const OPERANDS = {
  d: ["r0", "r21"], r: ["r31", "r10"], h: ["r16", "r29"], i: ["r31", "r18"], f: ["r16", "r21"], g: ["r23", "r18"],
  v: ["r0", "r26"], w: ["r30", "r4"], a: ["r24", "r28"], K: ["165", "hi8(away)"], C: ["1", "90"], n: ["5", "10"],
  b: ["7", "2"], m: ["4660", "away+1"], j: ["74564", "away"], o: [".+84", ".-86"], O: [".+2730", ".-2732"],
  "Y+q": ["Y+21", "Y+42"], "Z+q": ["Z+63", "Z+1"],
};

toolTest(
  "inline assembly encodes the whole instruction set as llvm-mc does",
  ["llvm-mc-22", "ld.lld-22"],
  () =>
    inFolder(async (folder) => {
      const board = boardFor("atxmega256a3u"),
        [source, theirs] = ["theirs.s", "theirs.o"].map((name) => join(folder, name));
      const lines = [...opcodes()].flatMap(([mnemonic, variants]) =>
        variants.flatMap(({ operands }) =>
          [0, 1].map((i) => `${mnemonic} ${operands.map((letter) => OPERANDS[letter]?.[i] ?? letter).join(", ")}`)
        )
      );
      const output = compileFor(board, lines.map((line) => `module asm "${line}"`).join("\n"), { fileType: "obj" });
      await Deno.writeTextFile(source, lines.join("\n"));
      await execute(["llvm-mc-22", "-triple=avr", "-mcpu=atxmega256a3u", "-filetype=obj", source, "-o", theirs]);
      assert.deepEqual(await imageOf(await objectOf(board, output, join(folder, "ours"))), await imageOf(theirs));
    }),
);

toolTest(
  "clang assembles our text, and lld links it and our objects alike",
  ["clang-22", "ld.lld-22", "avr-gcc"],
  () =>
    inFolder(async (folder) => {
      const board = { ...boardFor("atmega328p"), assemble: undefined };
      const ir = await irOf(board, join(import.meta.dirname, "device.c"), "-Os");
      const images: Uint8Array[] = [];
      for (const fileType of ["asm", "obj"] as const) {
        images.push(await imageOf(await objectOf(board, compileFor(board, ir, { fileType }), join(folder, fileType))));
      }
      assert.deepEqual(images[0], images[1]);
    }),
);
