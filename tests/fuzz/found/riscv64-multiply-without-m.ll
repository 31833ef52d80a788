; Without the M extension, RV64's runtime has no helper that multiplies 32 bits.
; Compile: deno run -A mod.ts -O2 -mtriple=riscv64-linux-gnu -mattr=+d -filetype=asm -frame-pointer=all -verify-machineinstrs FILE
; Run: deno task fuzz FILE
; Setup: {"machine":"riscv64","options":{"triple":"riscv64-linux-gnu","features":["+d"],"optLevel":2,"fileType":"asm","framePointer":"all"}}
; Before: 71a7a75ea607ffffffffffc9ffffffffffffff6bf6a93ee70edff244ff750000000000000000080054a40000000000000000f3b31d42b65f5fe0757e00000000000000ffffffffffffff4bffffffffffba1d000000009fd5000000000000f1fc70f60300000000000000fbffffffffffff7cffffff7aee0b7d673c8f58ffffffffffffd3ae1fffb854a2419a00008b9252cc00370000000000000000416d546effff800f8f007200c59f5934000000000000ad91
; After: 71a7a75ea607ffffffffffc9ffffffffffffff6bf6a93ee70edff244ff750000000000000000080054a40000000000000000f3b31d42b65f5fe0757e00000000000000ffffffffffffff4bffffffffffba1d000000009fd5000000000000f1fc70f60300000000000000fbffffffffffff7cffffff7aee0b7d673c8f58ffffffffffffd3ae1fffb854a2419a00008b9252cc00370000000000000000416d546effff800f8f007200c59f5934000000000000ad91
; State: 0
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
target triple = "riscv64-unknown-linux-gnu"

define void @f0(ptr %buffer) {
entry:
  %v13 = load fp128, ptr %buffer, align 1
  %v15 = load i32, ptr %buffer, align 1
  %v20 = mul i32 %v15, %v15
  %0 = lshr i32 %v20, 1
  %v24 = and i32 %0, 3
  %v25 = add nuw nsw i32 %v24, 1
  %1 = zext nneg i32 %v25 to i64
  %p26 = alloca fp128, i64 %1, align 16
  %2 = zext nneg i32 %v24 to i64
  %p27 = getelementptr fp128, ptr %p26, i64 %2
  store volatile fp128 %v13, ptr %p27, align 1
  ret void
}

declare i64 @mix(i64, i32 zeroext)
