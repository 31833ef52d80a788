/**
 * What thread-local variables and local statics need of the runtime library, as IR. Each paragraph is a member.
 *
 * The loader calls each function in `.CRT$XL*` as a thread comes and goes. Its second argument is 2 for a thread's
 * start, 3 for its end, and 0 for the end of the process.
 *
 * @module
 */

export const THREADS = `
@_tls_index = global i32 0

@seldag.thread.exits = internal thread_local global ptr null
@seldag.thread.callback = constant ptr @seldag.thread.end, section ".CRT$XLD"
@seldag.thread.initializer = constant ptr @seldag.thread.watch, section ".CRT$XIC"
define internal i32 @seldag.thread.watch() uwtable {
  call void @_register_thread_local_exe_atexit_callback(ptr @seldag.thread.end)
  ret i32 0
}
define i32 @__cxa_thread_atexit(ptr %function, ptr %argument, ptr %image) uwtable {
  call void @seldag.push(ptr @seldag.thread.exits, ptr %function, ptr %argument)
  ret i32 0
}
define internal void @seldag.thread.end(ptr %image, i32 %reason, ptr %reserved) uwtable {
  switch i32 %reason, label %exit [ i32 0, label %test  i32 3, label %test ]
test:
  %first = load ptr, ptr @seldag.thread.exits
  %done = icmp eq ptr %first, null
  br i1 %done, label %exit, label %run
run:
  call void @seldag.pop(ptr @seldag.thread.exits)
  br label %test
exit:
  ret void
}

define i32 @__tlregdtor(ptr %function) uwtable {
  %failure = call i32 @__cxa_thread_atexit(ptr %function, ptr null, ptr null)
  ret i32 %failure
}

@__tls_guard = thread_local global i8 0
@seldag.construct.thread = constant ptr @__dyn_tls_init, section ".CRT$XLC"
@seldag.construct.main = constant ptr @__dyn_tls_on_demand_init, section ".CRT$XCZ"
define void @__dyn_tls_init(ptr %image, i32 %reason, ptr %reserved) uwtable {
  %starts = icmp eq i32 %reason, 2
  br i1 %starts, label %run, label %exit
run:
  call void @__dyn_tls_on_demand_init()
  br label %exit
exit:
  ret void
}
define void @__dyn_tls_on_demand_init() uwtable {
  %done = load i1, ptr @__tls_guard
  br i1 %done, label %exit, label %run
run:
  store i8 1, ptr @__tls_guard
  call void @_initterm(ptr @seldag.start.threadConstructors, ptr @seldag.end.threadConstructors)
  br label %exit
exit:
  ret void
}

; A static's guard is 0 at first, -1 while some thread constructs it, and then the epoch in which that ended.
@_Init_thread_epoch = thread_local global i32 -2147483648
@seldag.epoch = internal global i32 -2147483648
@seldag.statics.lock = internal global ptr null
@seldag.statics.change = internal global ptr null
define void @_Init_thread_header(ptr %guard) uwtable {
  call void @AcquireSRWLockExclusive(ptr @seldag.statics.lock)
  br label %test
test:
  %state = load i32, ptr %guard
  switch i32 %state, label %made [ i32 0, label %claim  i32 -1, label %wait ]
wait:
  call i32 @SleepConditionVariableSRW(ptr @seldag.statics.change, ptr @seldag.statics.lock, i32 -1, i32 0)
  br label %test
claim:
  store i32 -1, ptr %guard
  br label %exit
made:
  %epoch = load i32, ptr @seldag.epoch
  store i32 %epoch, ptr @_Init_thread_epoch
  br label %exit
exit:
  call void @ReleaseSRWLockExclusive(ptr @seldag.statics.lock)
  ret void
}
define void @_Init_thread_footer(ptr %guard) uwtable {
  call void @AcquireSRWLockExclusive(ptr @seldag.statics.lock)
  %last = load i32, ptr @seldag.epoch
  %epoch = add i32 %last, 1
  store i32 %epoch, ptr @seldag.epoch
  store i32 %epoch, ptr @_Init_thread_epoch
  store i32 %epoch, ptr %guard
  call void @ReleaseSRWLockExclusive(ptr @seldag.statics.lock)
  call void @WakeAllConditionVariable(ptr @seldag.statics.change)
  ret void
}
define void @_Init_thread_abort(ptr %guard) uwtable {
  call void @AcquireSRWLockExclusive(ptr @seldag.statics.lock)
  store i32 0, ptr %guard
  call void @ReleaseSRWLockExclusive(ptr @seldag.statics.lock)
  call void @WakeAllConditionVariable(ptr @seldag.statics.change)
  ret void
}
`;
