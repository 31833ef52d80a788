/**
 * Each computation must give with AVX-512 what it gives with AVX2. Its operand may come from memory or a broadcast, and
 * its result may be masked. A run takes one case in `EVERY`, as `SEED` chooses.
 */

import { Dice } from "../../../../api/testing/dice.ts";
import type { CompileOptions } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { AVX512_TOOLS, IS_NATIVE, linkAndRunWithAvx512 } from "../../../support/bochs/bochs.ts";
import { execute, inFolder, machineFor, toolTest } from "../../../support/toolchain.ts";
import { allCases, bitsOf, type Case } from "./cases.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const EVERY = Number(Deno.env.get("EVERY") ?? 200);

const { machine } = machineFor("x86_64");

const NARROW = '"min-legal-vector-width"="0"';
const V4 = "avx512vl avx512bw avx512dq avx512cd";
const LATER = "avx512vbmi avx512vbmi2 avx512bitalg avx512vpopcntdq";

/** The emulator has every part of AVX-512, so it is for GNU as to see that assembly keeps to a subtarget's. */
const SUBTARGETS: Record<string, CompileOptions & { parts: string; attributes?: string }> = {
  "v4": { parts: V4, fileType: "obj" },
  "v4 within 256 bits": { parts: V4, cpu: "x86-64-v4", attributes: NARROW },
  "Ice Lake at -O0": { parts: `${V4} ${LATER}`, optLevel: 0 },
  "Ice Lake": { parts: `${V4} ${LATER}`, fileType: "obj" },
  "F alone": { parts: "avx512f" },
  "F and VL": { parts: "avx512vl" },
  "F and VL within 256 bits": { parts: "avx512vl", attributes: `${NARROW} "prefer-vector-width"="256"` },
  "without VL": { parts: `avx512bw avx512dq avx512cd ${LATER}` },
  "without DQ": { parts: "avx512vl avx512bw" },
};

/** Bochs 2.7 gets `vpexpandb` and `vpexpandw` from memory wrong. */
function canRun({ from, body }: Case) {
  return IS_NATIVE || bitsOf(from) >= 32 || !body.includes("expandload");
}

function define({ lanes, from, to, body, length = lanes }: Case, index: number, dice: Dice) {
  const result = length ? `<${length} x ${to}>` : to, predicate = `<${length} x i1>`;
  const second = dice.pick([
    `%b = load [${from}], ptr %second, align 1`,
    `%b = load volatile [${from}], ptr %second, align 1`,
    `%one = load ${from}, ptr %second; %start = insertelement [${from}] poison, ${from} %one, i32 0;
      %b = shufflevector [${from}] %start, [${from}] poison, [i32] zeroinitializer`,
  ]);
  const old = result === `<${lanes} x ${from}>` && dice.oneIn(2) ? "%a" : "%old";
  const [yes, no] = dice.pick([["%r", "%r"], ["%r", old], ["%r", "zeroinitializer"], [old, "%r"], [
    "zeroinitializer",
    "%r",
  ]]);
  const masked = `%old = load ${result}, ptr %p, align 1; %bytes = load <${length} x i8>, ptr %second, align 1;
    ${
    dice.pick(
      [`%on = load ${predicate}, ptr %raw, align 1`, `%on = icmp slt <${length} x i8> %bytes, splat (i8 9)`].slice(
        length % 8 ? 1 : 0,
      ),
    )
  };
    %final = select ${predicate} %on, ${result} ${yes}, ${result} ${no}`;
  const text = `define void @PREFIX${index}(ptr %p, ptr %out, ptr %raw, i32 %n) ATTRIBUTES ${
    body.includes("strictfp") ? "strictfp" : ""
  } {
    entry: %second = getelementptr i8, ptr %p, i32 128; %a = load volatile [${from}], ptr %p, align 1
    %word = load i128, ptr %raw, align 1; %bits = ${lanes < 128 ? "trunc" : "bitcast"} i128 %word to i${lanes}
    %k = bitcast i${lanes} %bits to [i1]; ${second}; ${body}; ${length ? masked : ""}
    store ${result} ${length ? "%final" : "%r"}, ptr %out, align 1; ret void
  }\n`;
  return text.replaceAll(";", "\n").replace(/\[(\w+)\]([^#[\n]*)#([-\w.]+)/g, "[$1]$2splat ($1 $3)")
    .replace(/\[(\w+)\]/g, `<${lanes} x $1>`);
}

/** Floats are eighths below 128. The first rounds have all booleans off, and all on but one in 64, since Bochs 2.7 cannot compress 64 bytes. */
const driver = (kinds: number[]) => `
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  typedef void Function(void *, void *, void *, int);
  extern Function *ours[], *expected[];
  int kinds[] = { ${kinds} };
  union { unsigned char bytes[1536]; _Float16 halves[768]; float floats[384]; double doubles[192]; } data[4];
  unsigned char raw[32], out[2][1280];
  int main(void) {
    for (int round = 0; round < 5; round++) {
      for (int i = 0; i < 1536; i++) {
        double value = rand() % 4 ? (rand() % 2040 - 1020) / 8.0 : rand() % 3;
        data[0].bytes[i] = round == 4 || rand() % 4 == 0 ? "\\0\\0\\377\\377\\200\\177\\1"[rand() % 7] : rand();
        data[1].halves[i % 768] = data[2].floats[i % 384] = data[3].doubles[i % 192] = value;
      }
      for (int k = 0; k < 4 && round == 1; k++) memcpy(data[k].bytes + 128, data[k].bytes, 128);
      for (int i = 0; i < 32; i++) raw[i] = round < 2 ? -round : rand();
      raw[3] &= 0xef, raw[11] &= 0xef;
      for (int f = 0; f < ${kinds.length}; f++) {
        int n = rand() - rand();
        memset(out, 0x55, sizeof out);
        ours[f](&data[kinds[f] & 3], out[0], raw, n);
        expected[f](&data[kinds[f] & 3], out[1], raw, n);
        if (!memcmp(out[0], out[1], sizeof out[0])) continue;
        int at = 0;
        while (out[0][at] == out[1][at]) at++;
        printf("%d: in round %d, byte %d is %d and not %d\\n", f, round, at, out[0][at], out[1][at]);
      }
    }
  }`;

toolTest("each kind of AVX-512 computes what AVX2 does", AVX512_TOOLS, () =>
  inFolder(async (folder) => {
    const dice = new Dice(SEED), all = allCases(SEED).filter(canRun);
    const drawn: { subtarget: string; from: string; text: string }[] = [], objects: string[] = [];
    for (const [subtarget, { parts, attributes = "", ...options }] of Object.entries(SUBTARGETS)) {
      const own = all.filter(() => dice.oneIn(EVERY))
        .map((each, i) => ({ subtarget, from: each.from, text: define(each, drawn.length + i, dice) }));
      const ir = own.map(({ text }) => text).join("").replaceAll("PREFIX", "ours").replaceAll("ATTRIBUTES", attributes);
      const stem = join(folder, `ours${objects.length}`), features = parts.split(" ").map((part) => `+${part}`);
      const path = await machine.write(stem, ir, { ...options, features });
      const forGnu = parts.replace(/avx512(vbmi2|bitalg|vpopcntdq)/g, "avx512_$1").replaceAll(" ", "+");
      const allowed = `-march=generic64+fma+f16c+popcnt+lzcnt+bmi+bmi2+${forGnu}`;
      if (options.fileType !== "obj") await execute(["x86_64-linux-gnu-as", allowed, path, "-o", `${stem}.o`]);
      objects.push(`${stem}.o`);
      drawn.push(...own);
    }
    const tables = ["ours", "expected"].map((name) =>
      `@${name} = constant [${drawn.length} x ptr] [${drawn.map((_, i) => `ptr @${name}${i}`)}]\n`
    );
    const reference = drawn.map(({ text }, i) => `${text}declare void @ours${i}()\n`).join("")
      .replaceAll("PREFIX", "expected").replaceAll("ATTRIBUTES", "") + tables.join("");
    const asExpected = { cpu: "haswell", fileType: "obj", verify: false } as const;
    objects.push(await machine.write(join(folder, "expected"), reference, asExpected));
    const main = join(folder, "main.c");
    await Deno.writeTextFile(main, driver(drawn.map(({ from }) => from[0] === "i" ? 0 : Math.log2(bitsOf(from)) - 3)));
    const wrong = (await linkAndRunWithAvx512(main, ...objects, folder)).split("\n").filter(Boolean)
      .map((line) => `${line} (${drawn[parseInt(line)].subtarget})\n${drawn[parseInt(line)].text}`);
    assert(wrong.length === 0, `${wrong.length} runs differ:\n${wrong.slice(0, 4).join("")}`);
  }));
