import { assert } from "../deps.ts";
import { everyMachineTest, nativeTest } from "../support/toolchain.ts";

everyMachineTest("a call to sqrt sets errno for a negative operand alone", async (machine) => {
  const ir = `declare double @sqrt(double)
    define double @root(double %x) {
      %r = call double @sqrt(double %x)
      ret double %r
    }`;
  const c = `#include <errno.h>
    #include <math.h>
    #include <stdio.h>
    double root(double), values[] = {6.25, -0.0, NAN, -1};
    int main() {
      for (int i = 0; i < 4; i++) {
        errno = 0;
        double r = root(values[i]);
        printf("%g %d ", isnan(r) ? NAN : r, errno == EDOM);
      }
    }`;
  assert.equal(await machine.run(ir, { c }), "2.5 0 -0 0 nan 0 nan 1 ");
});

nativeTest("two roots of one value share an instruction, and both set errno", async (machine) => {
  const ir = `declare double @sqrt(double)
    define double @twice(double %x, ptr %errno) {
      %a = call double @sqrt(double %x)
      store i32 0, ptr %errno
      %b = call double @sqrt(double %x)
      %sum = fadd double %a, %b
      ret double %sum
    }`;
  const c = `#include <errno.h>
    #include <stdio.h>
    double twice(double, int *);
    int main() {
      printf("%g ", twice(6.25, &errno));
      twice(-1, &errno);
      printf("%d", errno == EDOM);
    }`;
  assert.equal(machine.compile(ir).match(/\t(fsqrt|sqrtsd)\b/g)?.length, 1);
  assert.equal(await machine.run(ir, { c }), "5 1");
});
