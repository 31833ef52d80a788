/** Links code for Hexagon with ld.lld, and runs it under qemu-hexagon. */

import type { CompileOptions } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { type Board, objectOf } from "../../support/boards/board.ts";
import { execute } from "../../support/toolchain.ts";

export const TOOLS = ["clang-22", "ld.lld-22", "llvm-nm-22", "qemu-hexagon"];

export const BARE = "hexagon-unknown-none-elf";
export const MUSL = "hexagon-unknown-linux-musl";

/**
 * It finds the program header for the thread's data, and copies that to just below `ugp`. There is one module, whose
 * `__tls_get_addr` need only add an offset. Nothing throws, so the unwinder is only named.
 */
const START = `
  .globl _start, emit, __tls_get_addr, __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes
  .globl _Unwind_Resume, __gcc_personality_v0
_start:
  { r16 = ##__ehdr_start + 52; r17 = ##thread + 0x10000 }
  ugp = r17
  r18 = memuh(r16+#-8)
1:
  { r0 = memw(r16+#0); r1 = memw(r16+#8) }
  { p0 = cmp.eq(r0,#7); if (!p0.new) jump:t 2f }
  { r2 = memw(r16+#16); r3 = memw(r16+#20) }
  r4 = memw(r16+#28)
  { r0 = sub(r17,r3); r4 = neg(r4) }
  r0 = and(r0,r4)
  { memw(##thread_start) = r0; call memcpy }
2:
  { r16 = add(r16,#32); r18 = add(r18,#-1) }
  { p0 = cmp.eq(r18,#0); if (!p0.new) jump:t 1b }
  call main
  { r0 = #1; r1 = ##emitted; r6 = #64 }
  r2 = memw(##count)
  trap0(#1)
  { r0 = #0; r6 = #94 }
  trap0(#1)
emit:
  r1 = memw(##count)
  { memb(r1+##emitted) = r0; r1 = add(r1,#1) }
  { memw(##count) = r1; jumpr r31 }
__tls_get_addr:
  { r0 = memw(r0+#4); r1 = memw(##thread_start) }
  { r0 = add(r0,r1); jumpr r31 }
__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes:
  jump memcpy
_Unwind_Resume:
__gcc_personality_v0:
  .bss
  .p2align 8
thread: .zero 0x10000
thread_start: .zero 4
count: .zero 4
emitted: .zero 0x1000000
`;

let start: Promise<Uint8Array> | undefined;

export function hexagonBoard(options: CompileOptions): Board {
  const { cpu, relocationModel = "pic" } = options, isStatic = relocationModel !== "pic";
  const board: Board = {
    options,
    clangFlags: [isStatic ? "-fno-pic" : "-fPIC", ...cpu ? [`-mcpu=${cpu}`] : []],
    // ld.lld has no relocations for small data.
    llcFlags: ["-hexagon-small-data-threshold=0", `-relocation-model=${relocationModel}`],
    helpers: { __hexagon_sqrtf: "sqrtf" },
    tools: TOOLS,
    async run(objects, folder) {
      const [stem, program] = ["start", "program"].map((name) => join(folder, name));
      start ??= objectOf(board, START, stem).then((path) => Deno.readFile(path));
      await execute(["ld.lld-22", await objectOf(board, await start, stem), ...objects, "-o", program]);
      const signal = AbortSignal.timeout(60_000);
      // qemu 7 knows no later processor, and we use nothing that came after it.
      const args = ["-cpu", "v67", program];
      const ended = await new Deno.Command("qemu-hexagon", { args, cwd: folder, signal }).output();
      assert(ended.success, `It ended with ${ended.signal ?? ended.code}: ${new TextDecoder().decode(ended.stderr)}`);
      return ended.stdout;
    },
  };
  return board;
}
