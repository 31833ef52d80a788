/** A thread overflows a stack that has one guard page, and other memory right below it. */

import { assert } from "../deps.ts";
import { everyMachine } from "../support/toolchain.ts";

/** The allocas of each function. */
const FRAMES = [
  ...[1000, 2500, 4080, 4088, 4096, 9000, 70000].map((bytes) => [`[${bytes} x i8]`]),
  ["i8, align 16384"],
  ["i8, i32 %size"],
  ["i8, i32 %size, align 8192"],
  ...[1000, 3000].map((bytes) => [`[${bytes} x i8]`, "i8, i32 %size"]),
];

// qemu hangs on a signal while SPARC's stack pointer is in the guard, with gcc's code too.
everyMachine({ also: ["i386"], except: ["sparc64"] })(
  "no frame or dynamic alloca steps over a guard page",
  async (machine) => {
    const ir = "@escaped = global ptr null\n" + FRAMES.map((allocas, i) =>
      `define void @recurse${i}(i32 %size) {
      ${allocas.map((each, k) => `%space${k} = alloca ${each}  store volatile ptr %space${k}, ptr @escaped`).join("\n")}
      call void @recurse${i}(i32 %size)
      ret void
    }`
    ).join("\n");
    const c = `#include <pthread.h>
    #include <setjmp.h>
    #include <signal.h>
    #include <stdio.h>
    #include <sys/mman.h>
    #include <unistd.h>
    #define PAGE getpagesize()
    enum { HALF = 1 << 19 };
    void ${FRAMES.map((_, i) => `recurse${i}(int)`)};
    void (*functions[])(int) = { ${FRAMES.map((_, i) => `recurse${i}`)} };
    char *guard, *fault, spare[1 << 17];
    sigjmp_buf back;
    void caught(int signal, siginfo_t *info, void *context) { fault = info->si_addr; siglongjmp(back, 1); }
    void overflow(int i, int shift) {
      volatile char padding[shift + 1];
      padding[0] = 0;
      if (!sigsetjmp(back, 1)) functions[i](20000 + shift);
      if (fault < guard || fault >= guard + PAGE) printf("%d missed the guard at shift %d\\n", i, shift);
    }
    void *work(void *unused) {
      sigaltstack(&(stack_t){ .ss_sp = spare, .ss_size = sizeof spare }, 0);
      for (int i = 0; i < ${FRAMES.length}; i++) for (int shift = 0; shift < 4200; shift += 16) overflow(i, shift);
      puts("done");
    }
    int main() {
      char *memory = mmap(0, 2 * HALF, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      mprotect(memory, HALF / 2, PROT_NONE);
      mprotect(guard = memory + HALF - PAGE, PAGE, PROT_NONE);
      sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = caught, .sa_flags = SA_SIGINFO | SA_ONSTACK }, 0);
      pthread_attr_t attributes;
      pthread_t thread;
      pthread_attr_init(&attributes);
      pthread_attr_setstack(&attributes, memory + HALF, HALF);
      pthread_create(&thread, &attributes, work, 0);
      pthread_join(thread, 0);
    }`;
    assert.equal(await machine.run(ir, { c }), "done\n");
  },
);
