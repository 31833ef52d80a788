/**
 * How a Windows program starts and ends, as IR. Each paragraph is a member of the runtime library.
 *
 * The linker defines `@seldag.start.LIST` and `@seldag.end.LIST` around each of the lists that it gathers or makes.
 *
 * @module
 */

/** The function that the loader calls. */
export const ENTRY = "seldag.start";
/** Binds the imports that the loader cannot. */
export const LATE_BINDER = "seldag.bind";

/** The functions that a program may start in. */
export const MAINS = ["main", "wmain", "WinMain", "wWinMain"] as const;
export type Main = typeof MAINS[number];

function callOf(main: Main): string {
  const isWide = main.startsWith("w");
  const width = isWide ? "wide" : "narrow";
  if (main.endsWith("WinMain")) {
    return `%line = call ptr @_get_${width}_winmain_command_line()
  %status = call i32 @${main}(ptr @__ImageBase, ptr null, ptr %line, i32 10) ; SW_SHOWDEFAULT`;
  }
  return `%count.at = call ptr @__p___argc()
  %count = load i32, ptr %count.at
  %arguments.at = call ptr @__p___${isWide ? "w" : ""}argv()
  %arguments = load ptr, ptr %arguments.at
  %environment = call ptr @_get_initial_${width}_environment()
  %status = call i32 @${main}(i32 %count, ptr %arguments, ptr %environment)`;
}

/** Windows starts the x87 at a double's precision, and the C runtime takes %n for an attack. MinGW wants neither. */
const FOR_MINGW = `call void asm sideeffect "fninit", ""()
  call i32 @_set_printf_count_output(i32 1)`;

export function startCode(main: Main, isMinGw: boolean): string {
  const width = main.startsWith("w") ? "wide" : "narrow";
  return `
define void @${ENTRY}() uwtable {
  call void @_set_app_type(i32 ${main.endsWith("WinMain") ? 2 : 1})
  call ptr @SetUnhandledExceptionFilter(ptr @seldag.unhandled)
  call i32 @_configure_${width}_argv(i32 1) ; without expanding wildcards
  call i32 @_initialize_${width}_environment()${isMinGw ? `\n  ${FOR_MINGW}` : ""}
  %failure = call i32 @_initterm_e(ptr @seldag.start.initializers, ptr @seldag.end.initializers)
  %fails = icmp ne i32 %failure, 0
  br i1 %fails, label %fail, label %run
fail:
  call void @_exit(i32 255)
  unreachable
run:
  call i32 @_crt_atexit(ptr @seldag.finish)
  call void @_initterm(ptr @seldag.start.constructors, ptr @seldag.end.constructors)
  ${callOf(main)}
  call void @exit(i32 %status)
  unreachable
}
define internal void @seldag.finish() uwtable {
  call void @_initterm(ptr @seldag.start.destructors, ptr @seldag.end.destructors)
  ret void
}
define internal i32 @seldag.unhandled(ptr %pointers) uwtable {
  %record = load ptr, ptr %pointers
  %code = load i32, ptr %record
  switch i32 %code, label %signal [ i32 u0xE06D7363, label %msvc  i32 u0x20474343, label %gcc ]
msvc:
  call void @terminate()
  unreachable
gcc:
  ret i32 -1 ; the throw resumes, and terminates the program itself
signal:
  %action = call i32 @_seh_filter_exe(i32 %code, ptr %pointers)
  ret i32 %action
}
`;
}

/** MinGW's `main` calls `__main` for the constructors, which have run by then. */
export const EXITS = `
define void @__main() { ret void }

@__dso_handle = constant i8 0

@_fltused = constant i32 0

@seldag.exits = internal global ptr null
@seldag.exits.lock = internal global ptr null
define i32 @__cxa_atexit(ptr %function, ptr %argument, ptr %image) uwtable {
  call void @AcquireSRWLockExclusive(ptr @seldag.exits.lock)
  call void @seldag.push(ptr @seldag.exits, ptr %function, ptr %argument)
  call void @ReleaseSRWLockExclusive(ptr @seldag.exits.lock)
  %failure = call i32 @_crt_atexit(ptr @seldag.exit)
  ret i32 %failure
}
define internal void @seldag.exit() uwtable {
  call void @seldag.pop(ptr @seldag.exits)
  ret void
}

define void @seldag.push(ptr %stack, ptr %function, ptr %argument) uwtable {
  %node = call ptr @malloc(i64 24)
  %fails = icmp eq ptr %node, null
  br i1 %fails, label %fail, label %link
fail:
  call void @abort()
  unreachable
link:
  %next = load ptr, ptr %stack
  %one = insertvalue [3 x ptr] poison, ptr %next, 0
  %two = insertvalue [3 x ptr] %one, ptr %function, 1
  %all = insertvalue [3 x ptr] %two, ptr %argument, 2
  store [3 x ptr] %all, ptr %node
  store ptr %node, ptr %stack
  ret void
}
define void @seldag.pop(ptr %stack) uwtable {
  %node = load ptr, ptr %stack
  %all = load [3 x ptr], ptr %node
  %next = extractvalue [3 x ptr] %all, 0
  %function = extractvalue [3 x ptr] %all, 1
  %argument = extractvalue [3 x ptr] %all, 2
  store ptr %next, ptr %stack
  call void @free(ptr %node)
  call void %function(ptr %argument)
  ret void
}
`;

/**
 * The loader only fills a table of addresses, each from one named DLL. This does the rest, before any initializer.
 * It searches the DLLs for each of the `searches`, and then adds an import's address to each of the `pointers`.
 */
export const LATE_BINDING = `
@seldag.bind.first = constant ptr @${LATE_BINDER}, section ".CRT$XIAA"
define i32 @${LATE_BINDER}() uwtable {
entry:
  br label %searches
searches:
  %search = phi ptr [ @seldag.start.searches, %entry ], [ %search.next, %find ]
  %search.next = getelementptr [3 x i32], ptr %search, i64 1
  %searched = icmp eq ptr %search, @seldag.end.searches
  br i1 %searched, label %pointers, label %find
find:
  %slot = call ptr @seldag.field(ptr %search, i64 0)
  %name = call ptr @seldag.field(ptr %search, i64 1)
  %complaint = call ptr @seldag.field(ptr %search, i64 2)
  %found = call i64 @seldag.search(ptr %name, ptr %complaint)
  call void @seldag.patch(ptr %slot, i64 %found)
  br label %searches
pointers:
  %pointer = phi ptr [ @seldag.start.pointers, %searches ], [ %pointer.next, %add ]
  %pointer.next = getelementptr [2 x i32], ptr %pointer, i64 1
  %done = icmp eq ptr %pointer, @seldag.end.pointers
  br i1 %done, label %exit, label %add
add:
  %place = call ptr @seldag.field(ptr %pointer, i64 0)
  %source = call ptr @seldag.field(ptr %pointer, i64 1)
  %address = load i64, ptr %source
  call void @seldag.patch(ptr %place, i64 %address)
  br label %pointers
exit:
  ret i32 0
}
define internal ptr @seldag.field(ptr %record, i64 %index) {
  %at = getelementptr i32, ptr %record, i64 %index
  %offset = load i32, ptr %at
  %address = getelementptr i8, ptr @__ImageBase, i32 %offset
  ret ptr %address
}
define internal void @seldag.patch(ptr %place, i64 %addend) uwtable {
  %before = alloca i32
  call i32 @VirtualProtect(ptr %place, i64 8, i32 4, ptr %before) ; PAGE_READWRITE
  %old = load i64, ptr %place, align 1
  %new = add i64 %old, %addend
  store i64 %new, ptr %place, align 1
  %protection = load i32, ptr %before
  call i32 @VirtualProtect(ptr %place, i64 8, i32 %protection, ptr %before)
  ret void
}
define internal i64 @seldag.search(ptr %name, ptr %complaint) uwtable {
entry:
  br label %libraries
libraries:
  %library = phi ptr [ @seldag.start.libraries, %entry ], [ %next, %load ], [ %next, %look ]
  %next = getelementptr i32, ptr %library, i64 1
  %done = icmp eq ptr %library, @seldag.end.libraries
  br i1 %done, label %missing, label %load
load:
  %file = call ptr @seldag.field(ptr %library, i64 0)
  %handle = call ptr @LoadLibraryA(ptr %file)
  %absent = icmp eq ptr %handle, null
  br i1 %absent, label %libraries, label %look
look:
  %address = call i64 @GetProcAddress(ptr %handle, ptr %name)
  %lacks = icmp eq i64 %address, 0
  br i1 %lacks, label %libraries, label %found
found:
  ret i64 %address
missing:
  %errors = call ptr @__acrt_iob_func(i32 2)
  call i32 @fputs(ptr %complaint, ptr %errors)
  call void @exit(i32 127)
  unreachable
}
`;
