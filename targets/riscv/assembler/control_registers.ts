/**
 * The names of the control and status registers.
 *
 * @module
 */

/** By the number of the first: a run of names, with a dash for a gap. */
// deno-fmt-ignore
const RUNS: Readonly<Record<number, string>> = {
  0x001: "fflags frm fcsr - - - - vstart vxsat vxrm", 0x00f: "vcsr - ssp - - - seed",
  0x100: "sstatus - - - sie stvec scounteren - - - senvcfg", 0x140: "sscratch sepc scause stval sip", 0x14d: "stimecmp",
  0x180: "satp", 0x200: "vsstatus - - - vsie vstvec", 0x240: "vsscratch vsepc vscause vstval vsip", 0x280: "vsatp",
  0x300: "mstatus misa medeleg mideleg mie mtvec mcounteren - - - menvcfg", 0x320: "mcountinhibit",
  0x340: "mscratch mepc mcause mtval mip - - - - - mtinst mtval2",
  0x600: "hstatus - hedeleg hideleg hie htimedelta hcounteren hgeie - - henvcfg", 0x643: "htval hip hvip - - - - htinst",
  0x680: "hgatp", 0x747: "mseccfg", 0x7a0: "tselect tdata1 tdata2 tdata3", 0x7b0: "dcsr dpc dscratch0 dscratch1",
  0xb00: "mcycle - minstret", 0xc00: "cycle time instret", 0xc20: "vl vtype vlenb", 0xe12: "hgeip",
  0xf11: "mvendorid marchid mimpid mhartid mconfigptr",
};

/** The registers that are numbered: the number that the one called 0 would have, and the first and last that exist. */
const NUMBERED: Readonly<Record<string, readonly [number, number, number]>> = {
  hpmcounter: [0xc00, 3, 31],
  mhpmcounter: [0xb00, 3, 31],
  mhpmevent: [0x320, 3, 31],
  pmpcfg: [0x3a0, 0, 15],
  pmpaddr: [0x3b0, 0, 63],
};

export const CONTROL_REGISTERS: ReadonlyMap<string, number> = new Map([
  ...Object.entries(RUNS).flatMap(([first, names]) =>
    names.split(" ").map((name, i) => [name, Number(first) + i] as const).filter(([name]) => name !== "-")
  ),
  ...Object.entries(NUMBERED).flatMap(([name, [base, first, last]]) =>
    Array.from({ length: last - first + 1 }, (_, i) => [`${name}${first + i}`, base + first + i] as const)
  ),
]);
