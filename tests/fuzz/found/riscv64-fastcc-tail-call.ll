; A tail call from `ccc` to `fastcc` must avoid the PLT too.
; Compile: deno run -A mod.ts -O2 -mtriple=riscv64-linux-gnu -mattr=+d -filetype=asm -verify-machineinstrs FILE
; Run: deno task fuzz FILE
; Setup: {"machine":"riscv64","options":{"triple":"riscv64-linux-gnu","features":["+d"],"optLevel":2,"fileType":"asm"}}
; Before: 27cc48152fc4fa03ffffffffffff004cd0502a11000000009bfe0000000000000000e92daabdffffffffff92000000dd2ad1ffffffffffffffff273873c20000f8d10af76c0000000000000005534e59d0b085fced440000fffffffff300000000000000000000f9000000000000000007df06749d7d68000057efe400eb084b030affffff5e98136d43f247afab6820ffffff97ec7342902be7d291b2dbb60000000000000000000000005e45ae7d33ffff5086229f1082255fbcffffffffff
; After: 27cc48152fc4fa03ffffffffffff004cd0502a11000000009bfe0000000000000000e92daabdffffffffff92000000dd2ad1ffffffffffffffff273873c20000f8d10af76c0000000000000005534e59d0b085fced440000fffffffff300000000000000000000f9000000000000000007df06749d7d68000057efe400eb084b030affffff5e98136d43f247afab6820ffffff97ec7342902be7d291b2dbb60000000000000000000000005e45ae7d33ffff5086229f1082255fbcffffffffff00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000027cc4815
; State: 11069864159
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
target triple = "riscv64-unknown-linux-gnu"

define void @f0(ptr %buffer) personality ptr @__gxx_personality_v0 {
entry:
  %v2 = load i8, ptr %buffer, align 1
  %v9 = load i32, ptr %buffer, align 1
  invoke void @may_throw(i32 zeroext %v9)
          to label %b30 unwind label %b28

b30:                                              ; preds = %entry
  %v32 = load i32, ptr %buffer, align 1
  invoke void @may_throw(i32 zeroext %v32)
          to label %b33 unwind label %b28

b33:                                              ; preds = %b30
  br label %b26

b28:                                              ; preds = %b30, %entry
  %p35 = landingpad { ptr, i32 }
          catch ptr null
  %p36 = extractvalue { ptr, i32 } %p35, 0
  call void @caught(ptr %p36)
  %p120 = call { i32, i32 } @f0.g51(ptr nonnull %buffer, i8 zeroext %v2, i32 zeroext -162593652, i8 signext 15, i32 signext %v9, i8 signext 15, i8 zeroext %v2, i32 zeroext %v9, i8 15, i8 %v2, i8 15, i32 %v9, i8 15, i8 zeroext %v2, i32 signext %v9)
  %v122 = extractvalue { i32, i32 } %p120, 1
  %p125 = getelementptr i8, ptr %buffer, i64 279
  store i32 %v122, ptr %p125, align 1
  br label %b26

b26:                                              ; preds = %b28, %b33
  ret void
}

define fastcc { i32, i32 } @f0.g98(ptr %buffer, i8 signext %v87, i32 zeroext %v88, i32 zeroext %v89, i32 zeroext %v90, i32 %v91, i32 zeroext %v92, i32 %v93, i8 signext %v94, i32 zeroext %v95, i8 signext %v96, i32 zeroext %v97) #0 {
entry:
  %p108 = insertvalue { i32, i32 } poison, i32 %v97, 0
  %p109 = insertvalue { i32, i32 } %p108, i32 %v95, 1
  ret { i32, i32 } %p109
}

define internal { i32, i32 } @f0.g51(ptr %buffer, i8 zeroext %v37, i32 zeroext %v38, i8 signext %v39, i32 signext %v40, i8 signext %v41, i8 zeroext %v42, i32 zeroext %v43, i8 %v44, i8 %v45, i8 %v46, i32 %v47, i8 %v48, i8 zeroext %v49, i32 signext %v50) #0 {
entry:
  %p119 = tail call fastcc { i32, i32 } @f0.g98(ptr %buffer, i8 signext %v48, i32 zeroext %v50, i32 zeroext %v47, i32 zeroext %v50, i32 %v50, i32 zeroext %v38, i32 1, i8 signext 0, i32 zeroext %v47, i8 signext %v49, i32 zeroext 0)
  ret { i32, i32 } %p119
}

declare i64 @mix(i64, i32 zeroext)

declare void @may_throw(i32 zeroext)

declare i32 @__gxx_personality_v0(...)

declare void @caught(ptr)

attributes #0 = { noinline }
