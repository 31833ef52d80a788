/** Our atomics share their objects with clang's, which are inline wherever the processor allows. */

import type { CompileOptions } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "../support/toolchain.ts";

interface Setting {
  machine: string;
  /** The widths that are tried, the widest first. */
  bits: number[];
  options?: CompileOptions;
  clang?: string[];
  /** The widest load writes nothing. */
  readsOnly?: boolean;
  callsLibrary?: boolean;
}

const SETTINGS: Record<string, Setting> = {
  "x86-64 with cx16": { machine: "x86_64", bits: [128], options: { cpu: "x86-64-v2" }, clang: ["-mcx16"] },
  "x86-64 with AVX": {
    machine: "x86_64",
    bits: [128],
    options: { cpu: "sandybridge" },
    clang: ["-mcx16"],
    readsOnly: true,
  },
  "AArch64": { machine: "aarch64", bits: [128], clang: ["-mno-outline-atomics"] },
  "AArch64 with LSE2": {
    machine: "aarch64",
    bits: [128],
    options: { features: ["+v8.4a"] },
    clang: ["-march=armv8.4-a"],
    // qemu before 8.1 makes two loads of an `ldp`, which this processor makes in one.
    emulatorTears: true,
    readsOnly: true,
  },
  "ARM": { machine: "arm", bits: [64, 8], clang: ["-march=armv7-a"], readsOnly: true },
  "SystemZ": { machine: "s390x", bits: [128, 16], readsOnly: true },
  "RISC-V": { machine: "riscv64", bits: [16, 8] },
  "RISC-V without A": {
    machine: "riscv64",
    bits: [64, 8],
    options: { features: ["+m", "+d", "+c"] },
    clang: ["-march=rv64imfdc"],
    callsLibrary: true,
  },
};

const UPDATES = { xchg: "v", add: "old + v", nand: "~(old & v)", umin: "old < v ? old : v" };

function irFor(bits: number) {
  const type = `i${bits}`;
  const align = `align ${bits / 8}`;
  const updates = Object.keys(UPDATES).map((name) =>
    `define zeroext ${type} @${name}${bits}(ptr %p, ${type} zeroext %v) {
       %old = atomicrmw ${name} ptr %p, ${type} %v acq_rel, ${align}
       ret ${type} %old
     }`
  );
  // The last frame is realigned and dynamic, so it has a base pointer.
  return `${updates.join("\n")}
    define zeroext ${type} @load${bits}(ptr %p) {
      %v = load atomic ${type}, ptr %p seq_cst, ${align}
      ret ${type} %v
    }
    define void @store${bits}(ptr %p, ${type} zeroext %v) {
      store atomic ${type} %v, ptr %p release, ${align}
      ret void
    }
    define zeroext i1 @exchange${bits}(ptr %p, ptr %expected, ${type} zeroext %v, i32 %size) {
      %kept = alloca ptr, align 64
      %dynamic = alloca i8, i32 %size
      store volatile i8 0, ptr %dynamic
      store volatile ptr %expected, ptr %kept
      %old = load ${type}, ptr %expected
      %pair = cmpxchg ptr %p, ${type} %old, ${type} %v seq_cst acquire, ${align}
      %found = extractvalue { ${type}, i1 } %pair, 0
      %where = load volatile ptr, ptr %kept
      store ${type} %found, ptr %where
      %done = extractvalue { ${type}, i1 } %pair, 1
      ret i1 %done
    }`;
}

function cFor(bits: number, readsOnly: boolean, mayTear: boolean) {
  return `
    typedef ${bits === 128 ? "unsigned __int128" : `uint${bits}_t`} T${bits};
    #define T T${bits}
    T ${Object.keys(UPDATES).map((name) => `${name}${bits}(T *, T)`).join(", ")}, load${bits}(const T *);
    void store${bits}(T *, T);
    _Bool exchange${bits}(T *, T *, T, int);
    _Alignas(16) T cells${bits}[2];
    const _Alignas(16) T fixed${bits} = 77;
    // Both halves change at each step, so a torn access shows.
    #define STEP (((T) 1 << ${bits / 2}) + 1)
    void *theirs${bits}(void *unused) {
      for (int i = 0; i < ROUNDS; i++) __atomic_fetch_add(cells${bits} + 1, STEP, __ATOMIC_SEQ_CST);
      return unused;
    }
    void test${bits}(void) {
      T *p = cells${bits} + 1, high = (T) 5 << ${bits - 3};
      T samples[] = { 0, 3, high, high + 3, -1 };
      for (int i = 0; i < 5; i++) for (int j = 0; j < 5; j++) {
        T old = samples[i], v = samples[j], expected = v;
        ${
    Object.entries(UPDATES).map(([name, update]) =>
      `*p = old; CHECK(${name}${bits}(p, v) == old && *p == (T) (${update}));`
    ).join("\n")
  }
        store${bits}(p, old);
        CHECK(*p == old && load${bits}(p) == old && *p == old);
        CHECK(exchange${bits}(p, &expected, 9, 8) == (i == j) && expected == old && *p == (i == j ? 9 : old));
      }
      ${readsOnly ? `CHECK(load${bits}(&fixed${bits}) == 77);` : ""}
      *p = 0;
      pthread_t thread;
      pthread_create(&thread, 0, theirs${bits}, 0);
      for (int i = 0; i < ROUNDS; i++) {
        add${bits}(p, STEP);
        ${bits >= 64 && !mayTear ? `CHECK(load${bits}(p) % STEP == 0);` : ""}
      }
      pthread_join(thread, 0);
      CHECK(*p == (T) (2 * ROUNDS * STEP) && cells${bits}[0] == 0);
    }
    #undef T
    #undef STEP`;
}

for (
  const [name, { machine: machineName, bits, options, clang = [], readsOnly, callsLibrary, emulatorTears }] of Object
    .entries(SETTINGS)
) {
  const { machine, programs: [cc, ...emulator] } = machineFor(machineName);
  toolTest(
    `atomics give the right values, and lose none of clang's updates (${name})`,
    ["clang-22", cc, ...emulator],
    () =>
      inFolder(async (folder) => {
        const [source, theirs, program] = ["theirs.c", "theirs.o", "program"].map((file) => join(folder, file));
        await Deno.writeTextFile(
          source,
          `#include <pthread.h>
         #include <stdint.h>
         #include <stdio.h>
         #define ROUNDS 100001
         #define CHECK(condition) if (!(condition)) puts(#condition)
         ${bits.map((each, i) => cFor(each, i === 0 && readsOnly === true, emulatorTears === true)).join("\n")}
         int main(void) { ${bits.map((each) => `test${each}();`).join(" ")} }`,
        );
        await execute(["clang-22", `--target=${machine.triple}`, ...clang, "-O1", "-w", "-c", source, "-o", theirs]);
        // Without the library, any call to it fails to link.
        const libraries = callsLibrary ? ["-pthread", "-latomic"] : ["-pthread"];
        const ir = bits.map(irFor).join("\n");
        for (const [optLevel, fileType] of [[2, machine.fileTypes.at(-1)], [0, "asm"]] as const) {
          const ours = await machine.write(join(folder, "ours"), ir, { ...options, optLevel, fileType });
          await execute([cc, "-static", theirs, ours, ...libraries, "-o", program]);
          assert.equal(await execute([...emulator, program]), "");
        }
      }),
  );
}
