import { checkReports, PROGRAM_TOOLS, PROGRAMS } from "../../support/boards/programs.ts";
import { assertAssemblesAlike, MC_TOOLS } from "../../support/assembler.ts";
import { toolTest } from "../../support/toolchain.ts";
import { MSP430 } from "./simulator.ts";

// Soft floats of both widths leave no room for the program.
for (const name of PROGRAMS.filter((each) => each !== "floats")) {
  toolTest(
    `${name}.c reports in the simulator what it does on the host`,
    [...MSP430.tools, ...PROGRAM_TOOLS],
    () => checkReports(MSP430, name, [{ optLevel: 0 }, { optLevel: 2, fileType: "obj" }]),
  );
}

toolTest("the MSP430's assembly gives llvm-mc's bytes and relocations", MC_TOOLS, () =>
  assertAssemblesAlike(
    `.text
    start: dint
    nop
    bis #(1 << 4) | 8, r2
    mov.b #0x5a, &0x120 + 1
    1: mov @r12+, r14
    mov r14, table + 2(r13)
    cmp #start, -2(sp)
    jnz 1b
    jmp outside
    add outside, r4
    push #8
    rra.b 3(r5)
    call @r6
    reti`,
    "msp430",
  ));
