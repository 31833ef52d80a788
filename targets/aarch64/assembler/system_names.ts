/**
 * The names of system registers, and of the operations on caches and translations.
 *
 * Each stands for five fields: op0, op1, CRn, CRm and op2. A table's row has all but the last for its key, and lists
 * names in the order of op2, with a dash for a gap. Operations all have 1 for op0, which their keys leave out.
 *
 * @module
 */

type Rows = Readonly<Record<string, string>>;

// deno-fmt-ignore
const REGISTERS: Rows = {
  "2 0 0 2": "mdccint_el1 - mdscr_el1", "2 0 1 0": "- - - - oslar_el1", "2 0 1 1": "- - - - oslsr_el1",
  "2 0 1 3": "- - - - osdlr_el1", "2 3 0 1": "mdccsr_el0", "2 3 0 4": "dbgdtr_el0", "2 3 0 5": "dbgdtrrx_el0",
  "3 0 0 0": "midr_el1 - - - - mpidr_el1 revidr_el1",
  "3 0 0 4": "id_aa64pfr0_el1 id_aa64pfr1_el1 id_aa64pfr2_el1 - id_aa64zfr0_el1 id_aa64smfr0_el1",
  "3 0 0 5": "id_aa64dfr0_el1 id_aa64dfr1_el1 - - id_aa64afr0_el1 id_aa64afr1_el1",
  "3 0 0 6": "id_aa64isar0_el1 id_aa64isar1_el1 id_aa64isar2_el1",
  "3 0 0 7": "id_aa64mmfr0_el1 id_aa64mmfr1_el1 id_aa64mmfr2_el1 id_aa64mmfr3_el1",
  "3 0 1 0": "sctlr_el1 actlr_el1 cpacr_el1", "3 0 1 2": "zcr_el1 - - - - - smcr_el1",
  "3 0 2 0": "ttbr0_el1 ttbr1_el1 tcr_el1 tcr2_el1",
  "3 0 2 1": "apiakeylo_el1 apiakeyhi_el1 apibkeylo_el1 apibkeyhi_el1",
  "3 0 2 2": "apdakeylo_el1 apdakeyhi_el1 apdbkeylo_el1 apdbkeyhi_el1", "3 0 2 3": "apgakeylo_el1 apgakeyhi_el1",
  "3 0 4 0": "spsr_el1 elr_el1", "3 0 4 1": "sp_el0", "3 0 4 2": "spsel - currentel pan uao", "3 0 4 3": "allint",
  "3 0 4 6": "icc_pmr_el1", "3 0 5 1": "afsr0_el1 afsr1_el1", "3 0 5 2": "esr_el1", "3 0 6 0": "far_el1",
  "3 0 7 4": "par_el1", "3 0 9 14": "- pmintenset_el1 pmintenclr_el1", "3 0 10 2": "mair_el1", "3 0 10 3": "amair_el1",
  "3 0 12 0": "vbar_el1", "3 0 12 1": "isr_el1 disr_el1", "3 0 12 8": "icc_iar0_el1 icc_eoir0_el1 - icc_bpr0_el1",
  "3 0 12 11": "- icc_dir_el1 - icc_rpr_el1 - icc_sgi1r_el1",
  "3 0 12 12": "icc_iar1_el1 icc_eoir1_el1 icc_hppir1_el1 icc_bpr1_el1 icc_ctlr_el1 icc_sre_el1 icc_igrpen0_el1 icc_igrpen1_el1",
  "3 0 13 0": "- contextidr_el1 - - tpidr_el1", "3 0 14 1": "cntkctl_el1",
  "3 1 0 0": "ccsidr_el1 clidr_el1 - - gmid_el1 - - aidr_el1", "3 2 0 0": "csselr_el1",
  "3 3 0 0": "- ctr_el0 - - - - - dczid_el0", "3 3 2 4": "rndr rndrrs", "3 3 2 5": "- gcspr_el0",
  "3 3 4 2": "nzcv daif svcr - - dit ssbs tco", "3 3 4 4": "fpcr fpsr",
  "3 3 9 12": "pmcr_el0 pmcntenset_el0 pmcntenclr_el0 pmovsclr_el0 - pmselr_el0 pmceid0_el0 pmceid1_el0",
  "3 3 9 13": "pmccntr_el0 pmxevtyper_el0 pmxevcntr_el0", "3 3 9 14": "pmuserenr_el0 - - pmovsset_el0",
  "3 3 13 0": "- - tpidr_el0 tpidrro_el0 - tpidr2_el0",
  "3 3 14 0": "cntfrq_el0 cntpct_el0 cntvct_el0 - - cntpctss_el0 cntvctss_el0",
  "3 3 14 2": "cntp_tval_el0 cntp_ctl_el0 cntp_cval_el0", "3 3 14 3": "cntv_tval_el0 cntv_ctl_el0 cntv_cval_el0",
  "3 3 14 15": "- - - - - - - pmccfiltr_el0", "3 4 0 0": "vpidr_el2 - - - - vmpidr_el2",
  "3 4 1 0": "sctlr_el2 actlr_el2", "3 4 1 1": "hcr_el2 mdcr_el2 cptr_el2 hstr_el2", "3 4 1 2": "zcr_el2 - hcrx_el2",
  "3 4 2 0": "ttbr0_el2 ttbr1_el2 tcr_el2", "3 4 2 1": "vttbr_el2 - vtcr_el2", "3 4 3 0": "dacr32_el2",
  "3 4 4 0": "spsr_el2 elr_el2", "3 4 4 1": "sp_el1", "3 4 5 0": "- ifsr32_el2", "3 4 5 2": "esr_el2",
  "3 4 5 3": "fpexc32_el2", "3 4 6 0": "far_el2 - - - hpfar_el2", "3 4 10 2": "mair_el2", "3 4 10 3": "amair_el2",
  "3 4 12 0": "vbar_el2", "3 4 12 9": "- - - - - icc_sre_el2", "3 4 13 0": "- contextidr_el2 tpidr_el2",
  "3 4 14 0": "- - - cntvoff_el2", "3 4 14 1": "cnthctl_el2",
  "3 4 14 2": "cnthp_tval_el2 cnthp_ctl_el2 cnthp_cval_el2", "3 6 1 0": "sctlr_el3 actlr_el3",
  "3 6 1 1": "scr_el3 - cptr_el3", "3 6 1 3": "- mdcr_el3", "3 6 2 0": "ttbr0_el3 - tcr_el3",
  "3 6 4 0": "spsr_el3 elr_el3", "3 6 4 1": "sp_el2", "3 6 5 2": "esr_el3", "3 6 6 0": "far_el3",
  "3 6 10 2": "mair_el3", "3 6 12 0": "vbar_el3 rvbar_el3", "3 6 12 12": "- - - - - icc_sre_el3",
  "3 6 13 0": "- - tpidr_el3", "3 7 14 2": "cntps_tval_el1 cntps_ctl_el1 cntps_cval_el1",
};

// deno-fmt-ignore
const OPERATIONS: Readonly<Record<string, Rows>> = {
  ic: { "0 7 1": "ialluis", "0 7 5": "iallu", "3 7 5": "- ivau" },
  dc: {
    "0 7 6": "- ivac isw", "0 7 10": "- - csw", "0 7 14": "- - cisw", "3 7 4": "- zva - gva gzva", "3 7 10": "- cvac",
    "3 7 11": "- cvau", "3 7 12": "- cvap", "3 7 13": "- cvadp", "3 7 14": "- civac",
  },
  at: {
    "0 7 8": "s1e1r s1e1w s1e0r s1e0w", "0 7 9": "s1e1rp s1e1wp",
    "4 7 8": "s1e2r s1e2w - - s12e1r s12e1w s12e0r s12e0w", "6 7 8": "s1e3r s1e3w",
  },
  tlbi: {
    "0 8 1": "vmalle1os vae1os aside1os vaae1os - vale1os - vaale1os",
    "0 8 2": "- rvae1is - rvaae1is - rvale1is - rvaale1is",
    "0 8 3": "vmalle1is vae1is aside1is vaae1is - vale1is - vaale1is",
    "0 8 5": "- rvae1os - rvaae1os - rvale1os - rvaale1os", "0 8 6": "- rvae1 - rvaae1 - rvale1 - rvaale1",
    "0 8 7": "vmalle1 vae1 aside1 vaae1 - vale1 - vaale1",
    "4 8 0": "- ipas2e1is ripas2e1is - - ipas2le1is ripas2le1is",
    "4 8 1": "alle2os vae2os - - alle1os vale2os vmalls12e1os", "4 8 2": "- rvae2is - - - rvale2is",
    "4 8 3": "alle2is vae2is - - alle1is vale2is vmalls12e1is",
    "4 8 4": "ipas2e1os ipas2e1 ripas2e1 ripas2e1os ipas2le1os ipas2le1 ripas2le1 ripas2le1os",
    "4 8 5": "- rvae2os - - - rvale2os", "4 8 6": "- rvae2 - - - rvale2",
    "4 8 7": "alle2 vae2 - - alle1 vale2 vmalls12e1", "6 8 1": "alle3os vae3os - - - vale3os",
    "6 8 3": "alle3is vae3is - - - vale3is", "6 8 7": "alle3 vae3 - - - vale3",
  },
};

const SPELLED_OUT = /^s([0-3])_([0-7])_c(\d|1[0-5])_c(\d|1[0-5])_([0-7])$/;

function packed([op0, op1, n, m, op2]: readonly number[]): number {
  return op0 << 14 | op1 << 11 | n << 7 | m << 3 | op2;
}

/** `first` goes before the fields of each key. */
function entriesOf(rows: Rows, ...first: number[]): [string, number][] {
  return Object.entries(rows).flatMap(([key, names]) =>
    names.split(" ").flatMap((name, op2): [string, number][] =>
      name === "-" ? [] : [[name, packed([...first, ...key.split(" ").map(Number), op2])]]
    )
  );
}

/** The registers that come in numbered runs: breakpoints, watchpoints and event counters. */
function numberedRegisters(): [string, number][] {
  const debugging = (n: number): [string, number][] =>
    ["bvr", "bcr", "wvr", "wcr"].map((kind, i) => [`dbg${kind}${n}_el1`, packed([2, 0, 0, n, 4 + i])]);
  const counting = (n: number): [string, number][] =>
    ["cntr", "typer"].map((kind, i) => [`pmev${kind}${n}_el0`, packed([3, 3, 14, 8 + 4 * i, 0]) + n]);
  return [...Array.from({ length: 16 }, (_, n) => debugging(n)), ...Array.from({ length: 31 }, (_, n) => counting(n))]
    .flat();
}

/** By name: the five fields, packed. */
export const SYSTEM_REGISTERS: ReadonlyMap<string, number> = new Map([...entriesOf(REGISTERS), ...numberedRegisters()]);

/** By mnemonic and name, as in `dc zva`. */
export const SYSTEM_OPERATIONS: ReadonlyMap<string, number> = new Map(
  Object.entries(OPERATIONS).flatMap(([kind, rows]) =>
    entriesOf(rows, 1).map(([name, fields]): [string, number] => [`${kind} ${name}`, fields])
  ),
);

/** Any register can also be spelled out, as `s3_3_c13_c0_2`. */
export function systemRegisterNamed(name: string): number | undefined {
  const fields = SPELLED_OUT.exec(name)?.slice(1).map(Number);
  return fields ? packed(fields) : SYSTEM_REGISTERS.get(name);
}
