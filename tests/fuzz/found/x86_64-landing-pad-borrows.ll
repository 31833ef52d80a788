; The moves into a landing pad borrow the register that holds the exception.
; Compile: deno run -A mod.ts -O2 -mtriple=x86_64-linux-gnu -filetype=asm -verify-machineinstrs FILE
; Run: deno task fuzz FILE
; Setup: {"machine":"x86_64","options":{"triple":"x86_64-linux-gnu","optLevel":2,"fileType":"asm"}}
; Before: 54000000000000a9d332000000d18f1de400006bfff9ffffffffffff8a8cd000000000f89bceffffff1cf200000000000028128daa11333c071a830816ff94c0617c9200000000ffff5bffffe6f2ffffffffffffff07dfa132ac590332fcffffffffffffffff6fffffffffffff2bffffffda9aa4ffffffffffffffff1a3d4f741500000000000000258c000000002e00000000000000000061ffffffffffff2847000000ffffffffffffd1fa0000ffffff1528000020ffffffffffffffed2fd4
; After: 54000000000000a9d332000000d18f1de400006bfff9ffffffffffff8a8cd000000000f89bceffffff1cf200000000000028128daa11333c071a830816ff94c0617c9200000000ffff5bffffe6f2ffffffffffffff07dfa132ac590332fcffffffffffffffff6fffffffffffff2bffffffda9aa4ffffffffffffffff1a3d4f741500000000000000258c000000002e00000000000000000061ffffffffffff2847000000ffffffffffffd1fa0000ffffff1528000020ffffffffffffffed2fd400000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000540000b4ffffffffffff560000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000054000000000000a901ffffffffffffffffff54000000000000a90154000000000000a9ff54000000000000a901
; State: 6571
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f0(ptr %buffer) personality ptr @__gxx_personality_v0 {
entry:
  %v30.stored = load i72, ptr %buffer, align 1
  %v30 = trunc i72 %v30.stored to i65
  %v31 = call range(i65 0, 66) i65 @llvm.ctpop.i65(i65 %v30)
  %v32 = sub i65 %v31, %v30
  %v36 = load i24, ptr %buffer, align 1
  %v72 = load i32, ptr %buffer, align 1
  invoke void @may_throw(i32 zeroext %v72)
          to label %b73 unwind label %b52

b73:                                              ; preds = %entry
  %p100 = invoke { i24, i24, i24 } @f0.g75(ptr nonnull %buffer, i65 %v32)
          to label %b99 unwind label %b52

b99:                                              ; preds = %b73
  %v105 = invoke i64 @mix(i64 4095, i32 zeroext 128)
          to label %b37 unwind label %b52

b52:                                              ; preds = %b99, %b73, %entry
  %v53 = phi i65 [ -1073741825, %entry ], [ %v30, %b73 ], [ %v32, %b99 ]
  %v62 = phi i65 [ %v30, %entry ], [ %v32, %b73 ], [ %v30, %b99 ]
  %v63 = phi i65 [ %v30, %entry ], [ %v30, %b73 ], [ -1, %b99 ]
  %v64 = phi i65 [ 10, %entry ], [ %v32, %b73 ], [ %v30, %b99 ]
  %v65 = phi i65 [ %v30, %entry ], [ 0, %b73 ], [ %v30, %b99 ]
  %v66 = phi i65 [ 4095, %entry ], [ 256, %b73 ], [ %v30, %b99 ]
  %p110 = landingpad { ptr, i32 }
          catch ptr null
  br label %b37

b37:                                              ; preds = %b99, %b52
  %v38 = phi i65 [ %v53, %b52 ], [ %v32, %b99 ]
  %v47 = phi i65 [ %v62, %b52 ], [ %v30, %b99 ]
  %v48 = phi i65 [ %v63, %b52 ], [ -1, %b99 ]
  %v49 = phi i65 [ %v64, %b52 ], [ %v30, %b99 ]
  %v50 = phi i65 [ %v65, %b52 ], [ %v30, %b99 ]
  %v51 = phi i65 [ %v66, %b52 ], [ %v30, %b99 ]
  %p119 = getelementptr i8, ptr %buffer, i64 319
  store i24 %v36, ptr %p119, align 1
  %v120 = zext i65 %v38 to i72
  %p121 = getelementptr i8, ptr %buffer, i64 322
  store i72 %v120, ptr %p121, align 2
  %v138 = zext i65 %v47 to i72
  %p139 = getelementptr i8, ptr %buffer, i64 403
  store i72 %v138, ptr %p139, align 1
  %v140 = sext i65 %v48 to i72
  %p141 = getelementptr i8, ptr %buffer, i64 412
  store i72 %v140, ptr %p141, align 4
  %v142 = zext i65 %v49 to i72
  %p143 = getelementptr i8, ptr %buffer, i64 421
  store i72 %v142, ptr %p143, align 1
  %v144 = sext i65 %v50 to i72
  %p145 = getelementptr i8, ptr %buffer, i64 430
  store i72 %v144, ptr %p145, align 2
  %v146 = zext i65 %v51 to i72
  %p147 = getelementptr i8, ptr %buffer, i64 439
  store i72 %v146, ptr %p147, align 1
  ret void
}

define { i24, i24, i24 } @f0.g78(ptr %buffer, i128 %v76, <8 x i32> %v77) #0 {
entry:
  %v80 = load i24, ptr %buffer, align 1
  %p85 = insertvalue { i24, i24, i24 } poison, i24 %v80, 0
  %p86 = insertvalue { i24, i24, i24 } %p85, i24 128, 1
  %p87 = insertvalue { i24, i24, i24 } %p86, i24 %v80, 2
  ret { i24, i24, i24 } %p87
}

define { i24, i24, i24 } @f0.g75(ptr %buffer, i65 %v74) #0 {
entry:
  %v89 = load i128, ptr %buffer, align 1
  %v95 = load <8 x i32>, ptr %buffer, align 1
  %p98 = tail call { i24, i24, i24 } @f0.g78(ptr nonnull %buffer, i128 %v89, <8 x i32> %v95)
  ret { i24, i24, i24 } %p98
}

declare i64 @mix(i64, i32 zeroext)

declare i65 @llvm.ctpop.i65(i65) #1

declare void @may_throw(i32 zeroext)

declare i32 @__gxx_personality_v0(...)

attributes #0 = { noinline }
attributes #1 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
