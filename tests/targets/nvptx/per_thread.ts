import type { Device } from "../../support/ptx/harness.ts";

/** A kernel whose `code` computes the i32 `%r` from the thread's index `%t`, and perhaps from the address `%p`. */
export function kernel(code: string, name = "k") {
  return `define ptx_kernel void @${name}(ptr %out, ptr %p) {
    entry:
      %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      ${code}
      %own = getelementptr i32, ptr %out, i32 %t
      store i32 %r, ptr %own
      ret void
    }\n`;
}

/** Joins the parts, and declares each intrinsic as it is first called. */
export function moduleOf(...parts: string[]) {
  const text = parts.join("\n"), declarations = new Map<string, string>();
  for (const [, result, name, list] of text.matchAll(/call (\{.*?\}|\w+) (@llvm\.[\w.]+)\((.*)\)/g)) {
    declarations.set(name, `declare ${result} ${name}(${list.replace(/ [^ ,]+(,|$)/g, "$1")})`);
  }
  return [text, ...declarations.values()].join("\n");
}

/** Each thread's `%r`. */
export function resultsOf(device: Device, name: string, threads: number, memory: ArrayBufferView = new Int32Array(1)) {
  const out = new Int32Array(threads);
  device.launch(name, { block: threads }, device.share(out), device.share(memory));
  return [...out];
}

export const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, i) => make(i));
