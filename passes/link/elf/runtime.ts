/**
 * What a C toolchain links in from its start files and from `libc_nonshared.a`, since no shared library has it.
 *
 * @module
 */

import type { ElfLinking } from "../../../core/object/elf.ts";
import type { ImageKind } from "../../../core/object/image.ts";

export const ENTRY = "_start";

/** It is weak, so that a program may bring its own. */
export function startModule({ start }: ElfLinking): string {
  const lines = [
    `.section .text.${ENTRY},\\22ax\\22,@progbits`,
    `.weak ${ENTRY}`,
    `.type ${ENTRY},@function`,
    ".p2align 2",
    `${ENTRY}:`,
    ".cfi_startproc",
    ...start.split("\n"),
    ".cfi_endproc",
    `.size ${ENTRY}, .-${ENTRY}`,
  ];
  return lines.map((line) => `module asm "${line}"`).join("\n");
}

/** The C library knows each image's handlers by this address. */
const HANDLE = "@__dso_handle = hidden constant ptr @__dso_handle";

/** A library's exit handlers run when it is unloaded, after those of its destructors that have no priority. */
const FINALIZER = `
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65534, ptr @finalize, ptr null }]
declare void @__cxa_finalize(ptr)
define internal void @finalize() {
  tail call void @__cxa_finalize(ptr @__dso_handle)
  ret void
}`;

/** A function that hands its handlers to another, and then `more` and the image's handle. */
function registering(name: string, callee: string, handlers: string, more = ""): [string, string] {
  return [
    name,
    `@__dso_handle = external hidden constant ptr
declare signext i32 @${callee}(${handlers}, ${more && "ptr, "}ptr)
define hidden signext i32 @${name}(${handlers}) {
  %status = tail call signext i32 @${callee}(${handlers}, ${more}ptr @__dso_handle)
  ret i32 %status
}`,
  ];
}

const FORK_HANDLERS = "ptr %prepare, ptr %parent, ptr %child";

const MEMBERS: ReadonlyMap<string, string> = new Map([
  registering("atexit", "__cxa_atexit", "ptr %handler", "ptr null, "),
  registering("at_quick_exit", "__cxa_at_quick_exit", "ptr %handler"),
  registering("pthread_atfork", "__register_atfork", FORK_HANDLERS),
  registering("__pthread_atfork", "__register_atfork", FORK_HANDLERS),
  [
    "__stack_chk_fail_local",
    `declare void @__stack_chk_fail()
define hidden void @__stack_chk_fail_local() {
  call void @__stack_chk_fail()
  unreachable
}`,
  ],
]);

export function runtimeModule(name: string, kind: ImageKind): string | undefined {
  if (name === "__dso_handle") return kind === "shared" ? HANDLE + FINALIZER : HANDLE;
  return MEMBERS.get(name);
}
