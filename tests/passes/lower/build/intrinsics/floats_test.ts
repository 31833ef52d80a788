import { nativeTest } from "../../../../support/toolchain.ts";
import { checkFromC } from "../programs.ts";

const MASKS = [0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 96, 144, 264, 504, 516, 519, 60, 960, 341, 682, 1023];

nativeTest("is.fpclass tells every class apart", async (machine) => {
  const long = machine.name === "x86_64" ? "x86_fp80" : "fp128";
  const types = [["float", "float", "f"], ["double", "double", ""], [long, "long double", "l"]];
  const ir = types.map(([type], t) => {
    const name = `@llvm.is.fpclass.f${[32, 64, long === "fp128" ? 128 : 80][t]}`;
    return `declare i1 ${name}(${type}, i32)\n` + MASKS.map((mask) =>
      `define zeroext i1 @f${t}_${mask}(ptr %p) {
         %x = load ${type}, ptr %p
         %is = call i1 ${name}(${type} %x, i32 ${mask})
         ret i1 %is
       }`
    ).join("\n");
  });
  const checks = types.map(([, c, suffix], t) => {
    const limit = ["__FLT", "__DBL", "__LDBL"][t];
    return `{
      ${c} all[] = {
        __builtin_nans${suffix}("1"), -__builtin_nan${suffix}(""), -INFINITY, -${limit}_MAX__, -${limit}_DENORM_MIN__,
        -0.0, 0, ${limit}_MIN__ - ${limit}_DENORM_MIN__, ${limit}_MIN__, INFINITY
      };
      for (int i = 0; i < 10; i++) {${
      MASKS.map((mask) => `CHECK(f${t}_${mask}(all + i) == (${mask} >> i & 1));`).join("")
    }}
    }`;
  });
  const prelude = types.flatMap((_, t) => MASKS.map((mask) => `_Bool f${t}_${mask}(void *);`));
  await checkFromC(machine, ir.join("\n"), prelude.join(""), checks.join("\n"));
});

nativeTest("math intrinsics reach the right library function", (machine) =>
  checkFromC(
    machine,
    `declare <2 x float> @llvm.pow.v2f32(<2 x float>, <2 x float>)
     declare half @llvm.exp2.f16(half)
     declare double @llvm.powi.f64.i32(double, i32)
     declare { double, i32 } @llvm.frexp.f64.i32(double)
     declare double @llvm.ldexp.f64.i64(double, i64)
     declare i32 @llvm.lround.i32.f32(float)
     declare double @llvm.minimumnum.f64(double, double)
     define void @cube(ptr %p) {
       %x = load <2 x float>, ptr %p, align 4
       %y = call <2 x float> @llvm.pow.v2f32(<2 x float> %x, <2 x float> splat (float 3.0))
       store <2 x float> %y, ptr %p, align 4
       ret void
     }
     define float @half_power(float %x) {
       %narrow = fptrunc float %x to half
       %y = call half @llvm.exp2.f16(half %narrow)
       %wide = fpext half %y to float
       ret float %wide
     }
     define double @power(double %x, i32 %n) {
       %y = call double @llvm.powi.f64.i32(double %x, i32 %n)
       ret double %y
     }
     define double @rescale(double %x, i64 %n, ptr %exponent) {
       %parts = call { double, i32 } @llvm.frexp.f64.i32(double %x)
       %fraction = extractvalue { double, i32 } %parts, 0
       %e = extractvalue { double, i32 } %parts, 1
       store i32 %e, ptr %exponent
       %y = call double @llvm.ldexp.f64.i64(double %fraction, i64 %n)
       ret double %y
     }
     define i32 @nearest(float %x) {
       %y = call i32 @llvm.lround.i32.f32(float %x)
       ret i32 %y
     }
     define double @least(double %x, double %y) {
       %z = call double @llvm.minimumnum.f64(double %x, double %y)
       ret double %z
     }`,
    `void cube(float *); float half_power(float); int nearest(float);
     double power(double, int), rescale(double, long, int *), least(double, double);`,
    `float v[] = { 2, -3 }; int e;
     cube(v); CHECK(v[0] == 8 && v[1] == -27);
     CHECK(half_power(5) == 32); CHECK(power(2, -3) == 0.125); CHECK(nearest(-2.5f) == -3);
     CHECK(rescale(24, 2, &e) == 3 && e == 5); CHECK(isinf(rescale(24, 1l << 32, &e)));
     CHECK(least(NAN, 2) == 2 && least(2, NAN) == 2 && signbit(least(0.0, -0.0)))`,
  ));
