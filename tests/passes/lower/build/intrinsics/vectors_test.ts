import { everyMachineTest, nativeTest } from "../../../../support/toolchain.ts";
import { checkFromC } from "../programs.ts";

nativeTest("masked accesses touch only the lanes that are on", (machine) =>
  checkFromC(
    machine,
    `declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
     declare void @llvm.masked.compressstore.v4i32(<4 x i32>, ptr, <4 x i1>)
     declare <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr>, <2 x i1>, <2 x i32>)
     declare void @llvm.masked.store.v2i32.p0(<2 x i32>, ptr, <2 x i1>)
     define void @pack(ptr %from, ptr %to, i4 %loaded, i4 %stored) {
       %load = bitcast i4 %loaded to <4 x i1>
       %store = bitcast i4 %stored to <4 x i1>
       %x = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %from, i32 4, <4 x i1> %load, <4 x i32> splat (i32 -1))
       call void @llvm.masked.compressstore.v4i32(<4 x i32> %x, ptr %to, <4 x i1> %store)
       ret void
     }
     define void @follow(ptr %from, ptr %to) {
       %pointers = load <2 x ptr>, ptr %from, align 8
       %on = icmp ne <2 x ptr> %pointers, zeroinitializer
       %x = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> align 4 %pointers, <2 x i1> %on, <2 x i32> poison)
       call void @llvm.masked.store.v2i32.p0(<2 x i32> %x, ptr align 4 %to, <2 x i1> %on)
       ret void
     }`,
    "void pack(int *, int *, int, int), follow(int **, int *);",
    `int from[] = { 1, 2, 3, 4 }, to[4] = { 0 };
     pack(from, to, 6, 13); CHECK(to[0] == -1 && to[1] == 3 && to[2] == -1 && to[3] == 0);
     pack(0, 0, 0, 0);
     follow((int *[]) { 0, from + 3 }, to); CHECK(to[0] == -1 && to[1] == 4)`,
  ));

everyMachineTest("a float reduction keeps the order of its lanes", (machine) =>
  checkFromC(
    machine,
    `declare float @llvm.vector.reduce.fadd.v4f32(float, <4 x float>)
     define float @sum(float %start, ptr %p) {
       %x = load <4 x float>, ptr %p, align 4
       %sum = call float @llvm.vector.reduce.fadd.v4f32(float %start, <4 x float> %x)
       ret float %sum
     }`,
    "float sum(float, float *);",
    "CHECK(sum(1e30f, (float[]) { 1, -1e30f, 2, 3 }) == 5)",
  ));
