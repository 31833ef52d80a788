/**
 * Runs programs that need AVX-512, which qemu lacks: natively if the host has it, and otherwise under Bochs.
 *
 * A program is an ordinary static executable for Linux. Under Bochs, firmware of our own serves the few system calls
 * that the C library needs for one thread: output, memory and its protection, and reading one file.
 *
 * Bochs 2.7 has faults of its own, so run llc's code before blaming ours. It rejects a gather whose indices are in a
 * register above 15, and gets the masks of `vpmultishiftqb` wrong, and of `vpbroadcastb`, `vpexpandb` and `vpexpandw`
 * from memory. Its `vpsravq` does not shift by a count of exactly 64.
 */

import { assert, join } from "../../deps.ts";
import { execute, inFolder } from "../toolchain.ts";

const CC = "x86_64-linux-gnu-gcc";
const FLAGS = "avx512_vbmi2 avx512_vnni avx512_bitalg avx512_vpopcntdq avx512ifma gfni vaes vpclmulqdq sha_ni";
const HOST = Deno.build.os === "linux" ? Deno.readTextFileSync("/proc/cpuinfo") : "";
export const IS_NATIVE = FLAGS.split(" ").every((flag) => HOST.includes(` ${flag}`));

export const AVX512_TOOLS = [CC, ...IS_NATIVE ? [] : ["bochs"]];

const MEGABYTE = 1 << 20;
/** The stack grows down from `BOOT`, with the input above it. Mappings grow down from `OUTPUT`, towards the heap. */
const LAYOUT = { BOOT: 112 * MEGABYTE, OUTPUT: 88 * MEGABYTE, MEMORY: 128 * MEGABYTE };
const PAGE = 4096, SECTOR = 512, CYLINDER = 16 * 63 * SECTOR;

const roundUp = (bytes: number, unit: number) => Math.ceil(bytes / unit) * unit;

let firmware: Promise<Uint8Array> | undefined;

function buildFirmware() {
  return inFolder(async (folder) => {
    const [script, ...sources] = ["firmware.ld", "start.S", "kernel.c"].map((name) => join(import.meta.dirname!, name));
    const layout = Object.entries(LAYOUT).map(([name, address]) => `-D${name}=${address}ul`);
    const flags = "-O1 -w -ffreestanding -fno-pie -fno-stack-protector -mgeneral-regs-only -nostdlib -static";
    const rom = join(folder, "rom");
    await execute([CC, ...flags.split(" "), ...layout, "-Wl,--build-id=none", "-T", script, ...sources, "-o", rom]);
    return Deno.readFile(rom);
  });
}

/** An executable's segments as they lie in memory, from `start` on. */
function load(file: Uint8Array) {
  const view = new DataView(file.buffer), word = (at: number) => Number(view.getBigUint64(at, true));
  const [headers, count] = [word(32), view.getUint16(56, true)];
  const segments = Array.from({ length: count }, (_, index) => headers + 56 * index)
    .filter((at) => view.getUint32(at, true) === 1)
    .map((at) => ({ offset: word(at + 8), address: word(at + 16), stored: word(at + 32), bytes: word(at + 40) }));
  const [{ address: start }, last] = [segments[0], segments.at(-1)!];
  assert(start > 0, "The program must be linked with -static");
  const image = new Uint8Array(last.address + last.stored - start);
  for (const { offset, address, stored } of segments) {
    image.set(file.subarray(offset, offset + stored), address - start);
  }
  return { image, start, end: last.address + last.bytes, entry: word(24), headers: start + headers, count };
}

/** A page with the stack as Linux leaves it, a page with the kernel's `Boot`, the input, and the program. */
function diskFor({ image, start, end, entry, headers, count }: ReturnType<typeof load>, input: Uint8Array) {
  const [stack, name, data] = [LAYOUT.BOOT - PAGE, LAYOUT.BOOT - 16, LAYOUT.BOOT + PAGE];
  const imageAt = 2 * PAGE + roundUp(input.length, SECTOR);
  const disk = new Uint8Array(roundUp(imageAt + image.length, CYLINDER)), words = new BigUint64Array(disk.buffer);
  const auxiliary = { 3: headers, 4: 56, 5: count, 6: PAGE, 25: name };
  words.set([2, name, name, 0, 0, ...Object.entries(auxiliary).flat()].map(BigInt));
  disk[name - stack] = "x".charCodeAt(0);
  const boot = [stack, entry, roundUp(end, PAGE), data, data + input.length, start, start + image.length];
  words.set(boot.map(BigInt), PAGE / 8);
  disk.set(input, 2 * PAGE);
  disk.set(image, imageAt);
  return disk;
}

/** What a static program prints. It must exit with 0. `input` is a file, whose path is its one argument. */
export function runWithAvx512(program: string, input?: string) {
  return IS_NATIVE ? execute([program, ...input ? [input] : []]) : runUnderBochs(program, input);
}

export function runUnderBochs(program: string, input?: string, model = "tigerlake") {
  return inFolder(async (folder) => {
    const disk = diskFor(load(await Deno.readFile(program)), input ? await Deno.readFile(input) : new Uint8Array());
    await Deno.writeFile(join(folder, "disk"), disk);
    await Deno.writeFile(join(folder, "rom"), await (firmware ??= buildFirmware()));
    const settings = [
      `cpu: model=${model}, reset_on_triple_fault=0, ips=1000000`,
      `megs: ${LAYOUT.MEMORY / MEGABYTE}`,
      "romimage: file=rom",
      "vgaromimage: file=/usr/share/vgabios/vgabios.bin",
      "ata0-master: type=disk, path=disk, mode=flat",
      "display_library: term",
      "sound: driver=dummy",
      "speaker: enabled=0",
      "magic_break: enabled=1",
      "panic: action=fatal",
      "info: action=ignore",
    ];
    await Deno.writeTextFile(join(folder, "settings"), settings.join("\n") + "\n");
    await Deno.writeTextFile(join(folder, "commands"), `continue\nwritemem "output" ${LAYOUT.OUTPUT} rsi\nquit\n`);
    await execute(["bochs", "-f", "settings", "-rc", "commands"], { cwd: folder, env: { TERM: "dumb" } });
    const bytes = await Deno.readFile(join(folder, "output"));
    const output = new TextDecoder().decode(bytes.subarray(0, -1));
    assert(bytes.at(-1) === 0, `${program} ended with ${bytes.at(-1)} under Bochs\n${output.slice(-2000)}`);
    return output;
  });
}

/** Links C, assembly and objects, and runs them. It fits `Bench.run`. */
export async function linkAndRunWithAvx512(...given: [...inputs: string[], folder: string]) {
  const program = join(given.at(-1)!, "program");
  await execute([CC, "-O1", "-w", "-static", ...given.slice(0, -1), "-o", program, "-lm", "-latomic"]);
  return runWithAvx512(program);
}
