/**
 * The functions with which a program registers handlers. The C library would keep a handler past the program's
 * disposal, and call it when its code is gone. These tie each one to the program's _handle_, by which it is run or
 * forgotten in time.
 *
 * The library cannot forget a thread-local variable's destructor. So it gets a record in its place, which the program
 * also lists. Whichever comes first, the thread's end or disposal, takes the destructor out, and the second frees the
 * record.
 *
 * @module
 */

import type { Image } from "./loader.ts";
import { loadSupport } from "./support.ts";

const RECORD =
  "%Record = type { ptr, ptr, ptr, i64, i32 } ; The next, a destructor, its object, the thread, a release.";

/** What the C library may call after every program has gone. */
const RESIDENT = `${RECORD}
declare void @free(ptr)
declare i64 @pthread_self()
define void @settle(ptr %record) {
  %destructor.at = getelementptr %Record, ptr %record, i32 0, i32 1
  %object.at = getelementptr %Record, ptr %record, i32 0, i32 2
  %thread.at = getelementptr %Record, ptr %record, i32 0, i32 3
  %release.at = getelementptr %Record, ptr %record, i32 0, i32 4
  %destructor = atomicrmw xchg ptr %destructor.at, ptr null seq_cst
  %object = load ptr, ptr %object.at
  %thread = load i64, ptr %thread.at
  %released = atomicrmw xchg ptr %release.at, i32 1 seq_cst
  %isSecond = icmp ne i32 %released, 0
  br i1 %isSecond, label %release, label %decide
release:
  call void @free(ptr %record)
  br label %decide
decide:
  %self = call i64 @pthread_self()
  %isOwn = icmp eq i64 %self, %thread
  %isArmed = icmp ne ptr %destructor, null
  %runs = and i1 %isOwn, %isArmed
  br i1 %runs, label %run, label %done
run:
  call void %destructor(ptr %object)
  br label %done
done:
  ret void
}`;

const PER_PROGRAM = `${RECORD}
@handle = external global i8
@records = internal global ptr null
declare void @settle(ptr)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare i64 @pthread_self()
declare i32 @__cxa_atexit(ptr, ptr, ptr)
declare i32 @__cxa_at_quick_exit(ptr, ptr)
declare i32 @__register_atfork(ptr, ptr, ptr, ptr)
declare i32 @__cxa_thread_atexit_impl(ptr, ptr, ptr)

define i32 @atExit(ptr %handler, ptr %argument) {
  %failed = call i32 @__cxa_atexit(ptr %handler, ptr %argument, ptr @handle)
  ret i32 %failed
}
define i32 @atQuickExit(ptr %handler) {
  %failed = call i32 @__cxa_at_quick_exit(ptr %handler, ptr @handle)
  ret i32 %failed
}
define i32 @atFork(ptr %prepare, ptr %parent, ptr %child) {
  %failed = call i32 @__register_atfork(ptr %prepare, ptr %parent, ptr %child, ptr @handle)
  ret i32 %failed
}

; The library gives every exit handler the status after its argument, but this kind wants it first.
define internal void @withStatusFirst(ptr %kept, i32 %status) {
  %pair = load [2 x ptr], ptr %kept
  call void @free(ptr %kept)
  %handler = extractvalue [2 x ptr] %pair, 0
  %argument = extractvalue [2 x ptr] %pair, 1
  call void %handler(i32 %status, ptr %argument)
  ret void
}
define i32 @onExit(ptr %handler, ptr %argument) {
  %kept = call ptr @calloc(i64 2, i64 8)
  %half = insertvalue [2 x ptr] poison, ptr %handler, 0
  %pair = insertvalue [2 x ptr] %half, ptr %argument, 1
  store [2 x ptr] %pair, ptr %kept
  %failed = call i32 @atExit(ptr @withStatusFirst, ptr %kept)
  ret i32 %failed
}

define i32 @atThreadExit(ptr %destructor, ptr %object) {
  %record = call ptr @calloc(i64 5, i64 8)
  %thread = call i64 @pthread_self()
  %withDestructor = insertvalue %Record zeroinitializer, ptr %destructor, 1
  %withObject = insertvalue %Record %withDestructor, ptr %object, 2
  %whole = insertvalue %Record %withObject, i64 %thread, 3
  store %Record %whole, ptr %record
  %next = atomicrmw xchg ptr @records, ptr %record seq_cst
  store ptr %next, ptr %record
  %failed = call i32 @__cxa_thread_atexit_impl(ptr @settle, ptr %record, ptr @settle)
  ret i32 %failed
}
define void @settleAll() {
  br label %look
look:
  %record = load ptr, ptr @records
  %isEmpty = icmp eq ptr %record, null
  br i1 %isEmpty, label %done, label %pop
pop:
  %next = load ptr, ptr %record
  store ptr %next, ptr @records
  call void @settle(ptr %record)
  br label %look
done:
  ret void
}`;

/** By the library's name, our function. Those that take a handle of the caller's ignore it. */
const STAND_INS: ReadonlyMap<string, string> = new Map([
  ["atexit", "atExit"],
  ["__cxa_atexit", "atExit"],
  ["on_exit", "onExit"],
  ["at_quick_exit", "atQuickExit"],
  ["pthread_atfork", "atFork"],
  ["__cxa_thread_atexit", "atThreadExit"],
  ["__cxa_thread_atexit_impl", "atThreadExit"],
]);

let resident: Image | undefined;

/** One program's. They are compiled only if it registers something. */
export class Handlers implements Disposable {
  #image: Image | undefined;

  constructor(readonly handle: number) {}

  /** `undefined` unless the library's function of this name registers a handler. */
  addressOf(name: string): number | undefined {
    const own = STAND_INS.get(name);
    if (own === undefined) return undefined;
    resident ??= loadSupport(RESIDENT);
    this.#image ??= loadSupport(PER_PROGRAM, { handle: this.handle, settle: resident.addressOf("settle")! });
    return this.#image.addressOf(own);
  }

  /** A function that destroys this thread's variables, and forgets those of other threads. */
  get threadCleanup(): number | undefined {
    return this.#image?.addressOf("settleAll");
  }

  [Symbol.dispose](): void {
    this.#image?.free();
  }
}
