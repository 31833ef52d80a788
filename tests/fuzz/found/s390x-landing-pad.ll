; The unwinder overwrites r6 and r7, which calls preserve.
; Compile: deno run -A mod.ts -O2 -mtriple=s390x-linux-gnu -filetype=asm -verify-machineinstrs FILE
; Run: deno task fuzz FILE
; Setup: {"machine":"s390x","options":{"triple":"s390x-linux-gnu","optLevel":2,"fileType":"asm"}}
; Before: 0000000000005d000000000000000039a737aed03461000000000000001dffffffff000000000000004ca60dec000000000000009b3a00000082ffffffffffffff6c00a0183a2aec0c00000000000078e0ff5f45bd0bffffff26fffffffffffff9e200000000000000af38ded0559df51e90affe762d4af1b100000000ceffffffffffccfffffff93b4ddbff70ce163576ad1253ecf09600000000000000ffffffffffff820000e55f1d32dcffffffffffffff6700000000ddfffffffff772e0
; After: 0000000000005d000000000000000039a737aed03461000000000000001dffffffff000000000000004ca60dec000000000000009b3a00000082ffffffffffffff6c00a0183a2aec0c00000000000078e0ff5f45bd0bffffff26fffffffffffff9e200000000000000af38ded0559df51e90affe762d4af1b100000000ceffffffffffccfffffff93b4ddbff70ce163576ad1253ecf09600000000000000ffffffffffff820000e55f1d32dcffffffffffffff6700000000ddfffffffff772e0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000201
; State: 0
target datalayout = "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"
target triple = "s390x-unknown-linux-gnu"

define void @f0(ptr %buffer) personality ptr @__gxx_personality_v0 {
entry:
  %v50 = load i64, ptr %buffer, align 1
  %v51 = and i64 %v50, 3
  br label %b52

b52:                                              ; preds = %b124, %entry
  %v53 = phi i64 [ %v51, %entry ], [ %v178, %b124 ]
  %v132.stored = load <16 x i8>, ptr %buffer, align 1
  %v132 = trunc <16 x i8> %v132.stored to <16 x i1>
  %v135 = load i32, ptr %buffer, align 1
  invoke void @may_throw(i32 zeroext %v135)
          to label %b136 unwind label %b127

b136:                                             ; preds = %b52
  %v138 = load i32, ptr %buffer, align 1
  invoke void @may_throw(i32 zeroext %v138)
          to label %b124 unwind label %b127

b127:                                             ; preds = %b136, %b52
  %p140 = landingpad { ptr, i32 }
          catch ptr null
  %p141 = extractvalue { ptr, i32 } %p140, 0
  call void @caught(ptr %p141)
  br label %b124

b124:                                             ; preds = %b136, %b127
  %p177 = getelementptr i8, ptr %buffer, i64 247
  store <16 x i1> %v132, ptr %p177, align 1
  %v178 = add nsw i64 %v53, -1
  %v179 = icmp sgt i64 %v53, 1
  br i1 %v179, label %b52, label %b56

b56:                                              ; preds = %b124
  ret void
}

declare i64 @mix(i64, i32 zeroext)

declare void @may_throw(i32 zeroext)

declare i32 @__gxx_personality_v0(...)

declare void @caught(ptr)
