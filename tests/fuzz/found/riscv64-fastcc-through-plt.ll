; `fastcc` passes an argument in t3, which the PLT overwrites.
; Compile: deno run -A mod.ts -O2 -mtriple=riscv64-linux-gnu -mattr=+d -filetype=asm -frame-pointer=all -verify-machineinstrs FILE
; Run: deno task fuzz FILE
; Setup: {"machine":"riscv64","options":{"triple":"riscv64-linux-gnu","features":["+d"],"optLevel":2,"fileType":"asm","framePointer":"all"}}
; Before: 235effffffffff0fffffffffffffff00000000000000000000000000005c0000000000000000bf63c4b8b61bffffff32a4c7f6bfd3b2af000000665f6fbb49587b000cff000000000000c767ffffffffffffffff00000000000000797effff7d000000000000a10000000000007acc28c10a7ef48349ffffffffffff0c843aae757142470b8b807f850000000000257c000000000000ffffffeb46000000ff54d8aaa6cbbd94ffffff1358ed9b0000f8ffffabe100000000000000000000b5
; After: 235effffffffff0fffffffffffffff00000000000000000000000000005c0000000000000000bf63c4b8b61bffffff32a4c7f6bfd3b2af000000665f6fbb49587b000cff000000000000c767ffffffffffffffff00000000000000797effff7d000000000000a10000000000007acc28c10a7ef48349ffffffffffff0c843aae757142470b8b807f850000000000257c000000000000ffffffeb46000000ff54d8aaa6cbbd94ffffff1358ed9b0000f8ffffabe100000000000000000000b5000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000235effffffffff0fffffffffffffff
; State: 0
define void @f0(ptr %buffer) personality ptr @__gxx_personality_v0 {
entry:
  %v6.stored = load <4 x i40>, ptr %buffer, align 1
  %v6 = trunc <4 x i40> %v6.stored to <4 x i33>
  invoke fastcc void @f0.g56(ptr %buffer, <4 x i33> splat (i33 16), <4 x i33> %v6, <4 x i33> %v6) to label %b63 unwind label %b3
b63:
  br label %b1
b3:
  %p64 = landingpad {ptr, i32} catch ptr null
  %p65 = extractvalue {ptr, i32} %p64, 0
  call void @caught(ptr %p65)
  br label %b1
b1:
  ret void
}
define fastcc void @f0.g56(ptr %buffer, <4 x i33> %v53, <4 x i33> %v54, <4 x i33> %v55) noinline {
entry:
  %v61 = sext <4 x i33> %v55 to <4 x i40>
  %p62 = getelementptr i8, ptr %buffer, i64 260
  store <4 x i40> %v61, ptr %p62, align 4
  ret void
}

declare i64 @mix(i64, i32 zeroext)
declare i32 @__gxx_personality_v0(...)
declare void @caught(ptr)
