/**
 * The families of `printf` and `scanf`, as IR. The C runtime's DLL has only one general function for each kind of
 * source or destination, and leaves the familiar names to headers and static libraries.
 *
 * @module
 */

/** Options of the general functions. */
const MAY_NOT_END_IN_ZERO = 1, COUNTS_WHAT_IS_CUT = 2, ROUNDS_TO_EVEN = 0x20, TAKES_SIZES = 1;
/** In a wide format, %s then means a wide string. Microsoft's names have this, and MinGW's own do not. */
const WIDE_PRINTING = 4, WIDE_SCANNING = 2;

/** One function, which comes both with `...` and with a `va_list`. */
interface Shape {
  readonly name: string;
  readonly general: string;
  readonly options?: number;
  /** Its parameters before the format. */
  readonly takes: string;
  /** The general function's arguments before the format, or else the number of a standard stream. */
  readonly passes: string | number;
}

const STREAM = "ptr %stream", BUFFER = "ptr %buffer", SIZED = "ptr %buffer, i64 %size";
const UNLIMITED = "ptr %buffer, i64 -1";

const SHAPES: readonly Shape[] = [
  ...["", "w"].flatMap((w): Shape[] => [
    { name: `${w}printf`, general: `vf${w}printf`, takes: "", passes: 1 },
    { name: `f${w}printf`, general: `vf${w}printf`, takes: STREAM, passes: STREAM },
    { name: `sn${w}printf`, general: `vs${w}printf`, takes: SIZED, passes: SIZED, options: COUNTS_WHAT_IS_CUT },
    { name: `_sn${w}printf`, general: `vs${w}printf`, takes: SIZED, passes: SIZED, options: MAY_NOT_END_IN_ZERO },
    {
      name: `_sc${w}printf`,
      general: `vs${w}printf`,
      takes: "",
      passes: "ptr null, i64 0",
      options: COUNTS_WHAT_IS_CUT,
    },
    { name: `${w}scanf`, general: `vf${w}scanf`, takes: "", passes: 0 },
    { name: `f${w}scanf`, general: `vf${w}scanf`, takes: STREAM, passes: STREAM },
    { name: `s${w}scanf`, general: `vs${w}scanf`, takes: BUFFER, passes: UNLIMITED },
  ]),
  { name: "sprintf", general: "vsprintf", takes: BUFFER, passes: UNLIMITED },
  { name: "_swprintf", general: "vswprintf", takes: BUFFER, passes: UNLIMITED },
];

/** Microsoft's forms that check their arguments. */
const CHECKED: readonly Shape[] = [
  { name: "printf_s", general: "vfprintf_s", takes: "", passes: 1 },
  { name: "fprintf_s", general: "vfprintf_s", takes: STREAM, passes: STREAM },
  { name: "sprintf_s", general: "vsprintf_s", takes: SIZED, passes: SIZED },
  { name: "swprintf_s", general: "vswprintf_s", takes: SIZED, passes: SIZED },
  { name: "_snprintf_s", general: "vsnprintf_s", takes: `${SIZED}, i64 %most`, passes: `${SIZED}, i64 %most` },
  { name: "scanf_s", general: "vfscanf", takes: "", passes: 0, options: TAKES_SIZES },
  { name: "fscanf_s", general: "vfscanf", takes: STREAM, passes: STREAM, options: TAKES_SIZES },
  { name: "sscanf_s", general: "vsscanf", takes: BUFFER, passes: UNLIMITED, options: TAKES_SIZES },
];

function optionsOf({ general, options = 0 }: Shape, prefix: string): number {
  const isMicrosofts = general.includes("w") && prefix !== "__mingw_";
  if (general.endsWith("scanf")) return options | (isMicrosofts ? WIDE_SCANNING : 0);
  return options | ROUNDS_TO_EVEN | (isMicrosofts ? WIDE_PRINTING : 0);
}

function definition(shape: Shape, prefix: string, isVariadic: boolean): string {
  const { general, takes, passes } = shape;
  const name = prefix + (isVariadic ? shape.name : shape.name.replace(/^_?/, "$&v"));
  const isStandard = typeof passes === "number";
  const operands = `i64 ${optionsOf(shape, prefix)}, ${isStandard ? STREAM : passes}, ptr %format, ptr null, ptr %list`;
  return [
    `define i32 @${name}(${takes && `${takes}, `}ptr %format, ${isVariadic ? "..." : "ptr %list"}) uwtable {`,
    ...isVariadic ? ["%at = alloca ptr", "call void @llvm.va_start.p0(ptr %at)", "%list = load ptr, ptr %at"] : [],
    ...prefix === "__mingw_" ? [`call void @seldag.check.${general.includes("w") ? "i16" : "i8"}(ptr %format)`] : [],
    ...isStandard ? [`%stream = call ptr @__acrt_iob_func(i32 ${passes})`] : [],
    `%count = call i32 @__stdio_common_${general}(${operands})`,
    "%result = call i32 @llvm.smax.i32(i32 %count, i32 -1)",
    "ret i32 %result",
    "}",
  ].join("\n");
}

function family(prefix: string): string[] {
  const sizedWide: Shape = { name: "swprintf", general: "vswprintf", takes: SIZED, passes: SIZED };
  const own = prefix === "" ? [...SHAPES, ...CHECKED, sizedWide] : [
    ...SHAPES.filter(({ name }) => !name.startsWith("_")),
    { ...sizedWide, takes: BUFFER, passes: UNLIMITED },
  ];
  return own.flatMap((shape) => [definition(shape, prefix, true), definition(shape, prefix, false)]);
}

const COMPLAINT = "Cannot print or scan a long double: the system's C runtime lacks MinGW's\n";

/** The linker refuses a format with `%L` that it can see. This stops a program that has made one. */
function formatCheck(letter: "i8" | "i16"): string {
  const staying = Array.from("0123456789.*-+ #'$", (each) => `${letter} ${each.charCodeAt(0)}, label %stays`);
  return `
@seldag.complaint = internal constant [${COMPLAINT.length + 1} x i8] c"${COMPLAINT.replace("\n", "\\0A")}\\00"
define void @seldag.check.${letter}(ptr %format) uwtable {
entry:
  br label %next
next:
  %at = phi ptr [ %format, %entry ], [ %after, %text ], [ %after, %other ], [ %after, %stays ]
  %within = phi i1 [ false, %entry ], [ %starts, %text ], [ false, %other ], [ true, %stays ]
  %after = getelementptr ${letter}, ptr %at, i64 1
  %letter = load ${letter}, ptr %at
  %ends = icmp eq ${letter} %letter, 0
  br i1 %ends, label %exit, label %choose
choose:
  br i1 %within, label %conversion, label %text
text:
  %starts = icmp eq ${letter} %letter, ${"%".charCodeAt(0)}
  br label %next
conversion:
  switch ${letter} %letter, label %other [ ${letter} ${"L".charCodeAt(0)}, label %fail ${staying.join(" ")} ]
stays:
  br label %next
other:
  br label %next
fail:
  %errors = call ptr @__acrt_iob_func(i32 2)
  call i32 @fputs(ptr @seldag.complaint, ptr %errors)
  call void @exit(i32 127)
  unreachable
exit:
  ret void
}`;
}

function allocating(prefix: string): string {
  return `
define i32 @${prefix}vasprintf(ptr %result, ptr %format, ptr %list) uwtable {${
    prefix && "\n  call void @seldag.check.i8(ptr %format)"
  }
  %count = call i32 @_vscprintf(ptr %format, ptr %list)
  %invalid = icmp slt i32 %count, 0
  br i1 %invalid, label %fail, label %allocate
allocate:
  %length = zext i32 %count to i64
  %size = add i64 %length, 1
  %buffer = call ptr @malloc(i64 %size)
  store ptr %buffer, ptr %result
  %fails = icmp eq ptr %buffer, null
  br i1 %fails, label %fail, label %print
print:
  call i32 @vsnprintf(ptr %buffer, i64 %size, ptr %format, ptr %list)
  ret i32 %count
fail:
  ret i32 -1
}

define i32 @${prefix}asprintf(ptr %result, ptr %format, ...) uwtable {
  %at = alloca ptr
  call void @llvm.va_start.p0(ptr %at)
  %list = load ptr, ptr %at
  %count = call i32 @${prefix}vasprintf(ptr %result, ptr %format, ptr %list)
  ret i32 %count
}`;
}

/** Each paragraph is a member of the runtime library. */
export function formatted(): string {
  return [
    ...["", "__mingw_", "__ms_"].flatMap(family),
    ...["", "__mingw_"].map(allocating),
    formatCheck("i8"),
    formatCheck("i16"),
  ].join("\n\n");
}
