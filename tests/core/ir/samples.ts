import type { Module } from "../../../core/ir/module.ts";
import { parseModule } from "../../../core/ir/parse/module.ts";
import { printModule } from "../../../core/ir/print.ts";
import { verifyBody, verifyModule } from "../../../core/ir/verify.ts";
import { E } from "../../../core/support/deps.ts";
import { type CompileError, locate } from "../../../core/support/diagnostic.ts";
import { attempt } from "../../../core/support/refusal.ts";
import { assert } from "../../deps.ts";

/** Parses and verifies everything, bodies included. */
export function read(source: string): Module {
  const module = parseModule(source, () => "e-i64:64");
  verifyModule(module);
  for (const fn of module.globals) if (fn.kind === "function" && fn.readBody) verifyBody(fn, fn.readBody());
  return module;
}

export function reprint(source: string): string {
  return printModule(read(source));
}

export function errorIn(source: string): CompileError | undefined {
  const outcome = attempt(() => read(source));
  return E.isLeft(outcome) ? locate(outcome.left, source, "in.ll") : undefined;
}

export function assertRefused(source: string, message: RegExp, line = 1): void {
  const error = errorIn(source);
  assert.ok(error, `Accepted: ${source.slice(0, 200)}`);
  assert.match(error.message, message);
  assert.equal(error.line, line, error.message);
}

export const GLOBALS = String.raw`
source_filename = "globals.c"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl \22marker\22"
%pair = type { i8, %inner }
%inner = type <{ i16, [2 x double] }>
%hidden = type opaque
$shared = comdat any
@text = private unnamed_addr constant [6 x i8] c"a;{\22\\\00", align 1 ; a " in a comment {
@0 = internal global %pair { i8 -1, %inner <{ i16 7, [2 x double] [double 1.5, double 0x7FF8000000000001] }> }
@"odd name" = weak hidden thread_local(initialexec) global ptr @later, section ".tdata.x"
@shared = linkonce_odr dso_local global <4 x i32> splat (i32 3), comdat, align 32
@outside = external addrspace(1) global %hidden
@imported = external dllimport global i32
@exported = dllexport global i32 0
@floats = constant { half, bfloat, float, x86_fp80, fp128 } { half 0xH3C00, bfloat 1.0, float -2.5e-1,
  x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000 }
@wide = global i128 -170141183460469231731687303715884105728
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr @later to i64), i64 ptrtoint (ptr @wide to i64)) to i32)
@field = global ptr getelementptr inbounds nuw inrange(-1, 8) (%pair, ptr @0, i64 0, i32 1)
@later = common global [3 x i32] zeroinitializer
@other = alias i32, getelementptr (i32, ptr @later, i64 1)
@chosen = ifunc void (), ptr @resolve
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 9, ptr @resolve, ptr null }]
define internal ptr @resolve() #0 section ".init" align 64 { ret ptr null }
attributes #0 = { nounwind uwtable(sync) memory(argmem: read) alignstack=16 "frame-pointer"="all" }
!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 1, !"name", !"text"}
`;

export const COMPUTATIONS = `
define <2 x i64> @compute(i32 signext %a, i32, ptr noundef captures(none) %p, <4 x float> %v) {
  %2 = add nuw nsw i32 %a, %0
  %3 = lshr exact i32 %2, 3
  %or = or disjoint i32 %3, -1
  %less = icmp samesign ult i32 %or, 7
  %wide = zext nneg i32 %or to i64
  %sum = fadd fast <4 x float> %v, <float 1.0, float poison, float 0.5, float undef>
  %neg = fneg nnan <4 x float> %sum
  %lanes = fcmp une <4 x float> %neg, zeroinitializer
  %picked = select <4 x i1> %lanes, <4 x float> %v, <4 x float> %neg
  %lane = extractelement <4 x float> %picked, i64 %wide
  %put = insertelement <4 x float> %v, float %lane, i32 0
  %half = shufflevector <4 x float> %put, <4 x float> poison, <2 x i32> <i32 5, i32 poison>
  %ints = fptosi <2 x float> %half to <2 x i64>
  %many = getelementptr nusw { i8, [4 x i16] }, ptr %p, <2 x i64> %ints, i32 1, i64 2
  %pair = insertvalue { i1, { i64 } } poison, i64 %wide, 1, 0
  %back = extractvalue { i1, { i64 } } %pair, 1, 0
  %fixed = freeze i64 %back
  %result = ptrtoaddr <2 x ptr> %many to <2 x i64>
  ret <2 x i64> %result
}
define void @touch(ptr %p, i64 %n) {
  %slot = alloca [4 x i32], i64 %n, align 64
  %one = alloca i64
  %x = load volatile i32, ptr %slot
  store atomic i32 %x, ptr %p syncscope("singlethread") release, align 4
  %old = cmpxchg weak ptr %p, i32 0, i32 %x release acquire
  %was = atomicrmw volatile fadd ptr %one, double 1.0 monotonic, align 8
  fence seq_cst
  %next = va_arg ptr %p, double
  ret void
}
`;

export const CONTROL = `
@labels = constant [1 x ptr] [ptr blockaddress(@jump, %"far away")]
declare i32 @printf(ptr, ...)
declare i32 @personality(...)
declare fastcc zeroext i8 @take(ptr byval({ i64, i64 }) align 8, ptr inreg)
declare void @llvm.assume(i1)
define i32 @thunk(ptr %onward, ...) {
  %r = musttail call i32 (ptr, ...) %onward(ptr %onward, ...)
  ret i32 %r
}

define i32 @jump(i32 %n, ptr %to) {
entry:
  call void @llvm.assume(i1 true) [ "align"(ptr %to, i64 8) ]
  switch i32 %n, label %loop [ i32 1, label %done i32 2, label %done ]
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %indirect, !prof !0
indirect:
  indirectbr ptr %to, [label %"far away"]
"far away":
  call void asm sideeffect "nop", "~{memory}"()
  unreachable
done:
  %same = phi ptr [ null, %entry ], [ null, %entry ]
  %count = tail call range(i32 0, 9) i32 (ptr, ...) @printf(ptr dereferenceable(1) %same, double 2.0) nounwind
  ret i32 %count
}
define i8 @guarded(ptr %p) personality ptr @personality {
  %byte = invoke fastcc i8 @take(ptr %p, ptr %p) to label %fine unwind label %pad
fine:
  %kept = phi i8 [ %byte, %0 ]
  ret i8 %byte
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}
!0 = !{!"branch_weights", !"expected", i32 -1, i32 1}
`;

export const TYPED_POINTERS = `
%node = type { %node*, void (%node)*, [2 x %node]* }
@head = global %node zeroinitializer
@bytes = global i8* bitcast (%node* @head to i8*)
declare void @use(i8* nocapture readonly) argmemonly
define %node* @follow(%node* %n) {
  %link = getelementptr inbounds %node, %node* %n, i64 0, i32 0
  %next = load %node*, %node** %link, align 8
  call void bitcast (void (i8*)* @use to void (%node*)*)(%node* %next)
  ret %node* %next
}
`;

export const DEBUG_INFO = `
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.experimental.noalias.scope.decl(metadata)
define i32 @twice(i32 %x) !dbg !2 {
    #dbg_value(i32 %x, !9, !DIExpression(DW_OP_deref), !4)
  call void @llvm.dbg.value(metadata i32 %x, metadata !9, metadata !DIExpression()), !dbg !4
  call void @llvm.experimental.noalias.scope.decl(metadata !9)
  %y = shl i32 %x, 1, !dbg !4
  ret i32 %y, !dbg !DILocation(line: 9, scope: !2)
}
!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = !DIFile(filename: "b).h", directory: "/include")
!2 = distinct !DISubprogram(name: "twice", scope: !0, file: !0, line: 3, flags: DIFlagA | DIFlagB)
!3 = !DILexicalBlockFile(scope: !2, file: !1, discriminator: 0)
!4 = !DILocation(line: 5, column: 12, scope: !3)
`;

export const SAMPLES = { GLOBALS, COMPUTATIONS, CONTROL, TYPED_POINTERS, DEBUG_INFO };
