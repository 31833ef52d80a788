/**
 * The instructions of Power ISA 2.07 that we know, each as its fixed bits and a letter for each operand's field.
 * `fields.ts` has the letters.
 *
 * @module
 */

export interface Opcode {
  readonly bits: number;
  readonly fields: string;
}

/** A primary opcode, the fields, what the extended opcodes are multiplied by, and each mnemonic with its own. */
type Row = readonly [primary: number, fields: string, scale: number, mnemonics: string];

/** These have no extended opcode, so each number is a primary one. */
const IMMEDIATE: readonly (readonly [fields: string, mnemonics: string])[] = [
  ["tai", "tdi 2 twi 3 mulli 7 subfic 8 addic 12 addic. 13 addi 14"],
  ["taI", "addis 15"],
  ["atu", "ori 24 oris 25 xori 26 xoris 27 andi. 28 andis. 29"],
  ["flau", "cmpli 10"],
  ["flai", "cmpi 11"],
  [
    "tia",
    `lwz 32 lwzu 33 lbz 34 lbzu 35 stw 36 stwu 37 stb 38 stbu 39 lhz 40 lhzu 41 lha 42 lhau 43 sth 44 sthu 45 lfs 48
    lfsu 49 lfd 50 lfdu 51 stfs 52 stfsu 53 stfd 54 stfdu 55`,
  ],
  ["tqa", "lq 56"],
];

/** With a dot, these also set a field of the condition register. Their lowest bit says so. */
const RECORDING: readonly Row[] = [
  [20, "atbce", 0, "rlwimi 0"],
  [21, "atbce", 0, "rlwinm 0"],
  [23, "atbce", 0, "rlwnm 0"],
  [30, "atsm", 4, "rldicl 0 rldicr 1 rldic 2 rldimi 3"],
  [30, "atbm", 2, "rldcl 8 rldcr 9"],
  [
    31,
    "tab",
    2,
    `subfc 8 mulhdu 9 addc 10 mulhwu 11 subf 40 mulhd 73 mulhw 75 subfe 136 adde 138 mulld 233 mullw 235 add 266
    divdeu 393 divweu 395 divde 425 divwe 427 divdu 457 divwu 459 divd 489 divw 491 subfo 552 mulldo 745 mullwo 747 addo 778`,
  ],
  [31, "ta", 2, "neg 104 subfze 200 addze 202 subfme 232 addme 234"],
  [
    31,
    "atb",
    2,
    `slw 24 sld 27 and 28 andc 60 nor 124 eqv 284 xor 316 orc 412 or 444 nand 476 srw 536 srd 539 sraw 792
    srad 794 srawi 824`,
  ],
  [31, "at", 2, "cntlzw 26 cntlzd 58 extsh 922 extsb 954 extsw 986"],
  [31, "ats", 4, "sradi 413"],
  [59, "tab", 2, "fdivs 18 fsubs 20 fadds 21"],
  [59, "tac", 2, "fmuls 25"],
  [59, "tacb", 2, "fmsubs 28 fmadds 29 fnmsubs 30 fnmadds 31"],
  [59, "tb", 2, "fsqrts 22 fres 24 frsqrtes 26 fcfids 846 fcfidus 974"],
  [63, "tab", 2, "fcpsgn 8 fdiv 18 fsub 20 fadd 21"],
  [63, "tac", 2, "fmul 25"],
  [63, "tacb", 2, "fsel 23 fmsub 28 fmadd 29 fnmsub 30 fnmadd 31"],
  [
    63,
    "tb",
    2,
    `frsp 12 fctiw 14 fctiwz 15 fsqrt 22 fre 24 frsqrte 26 fneg 40 fmr 72 fnabs 136 fctiwu 142 fctiwuz 143 fabs 264
    frin 392 friz 424 frip 456 frim 488 fctid 814 fctidz 815 fcfid 846 fctidu 942 fctiduz 943 fcfidu 974`,
  ],
  [63, "t", 2, "mffs 583"],
  [63, "Fb", 2, "mtfsf 711"],
];

/** The comparisons of vectors, which with a dot also set cr6. Their bit 10 says so. */
const RECORDING_VECTORS: readonly Row[] = [
  [
    4,
    "tab",
    1,
    `vcmpequb 6 vcmpequh 70 vcmpequw 134 vcmpeqfp 198 vcmpequd 199 vcmpgefp 454 vcmpgtub 518 vcmpgtuh 582
    vcmpgtuw 646 vcmpgtfp 710 vcmpgtud 711 vcmpgtsb 774 vcmpgtsh 838 vcmpgtsw 902 vcmpbfp 966 vcmpgtsd 967`,
  ],
  [60, "TAB", 8, "xvcmpeqsp 67 xvcmpgtsp 75 xvcmpgesp 83 xvcmpeqdp 99 xvcmpgtdp 107 xvcmpgedp 115"],
];

const SCALAR: readonly Row[] = [
  [16, "taK", 1, "bc 0 bcl 1"],
  [17, "", 1, "sc 2"],
  [18, "J", 1, "b 0 bl 1"],
  [19, "ta", 1, "bclr 32 bclrl 33 bcctr 1056 bcctrl 1057"],
  [19, "fg", 2, "mcrf 0"],
  [19, "", 2, "isync 150"],
  [19, "tab", 2, "crnor 33 crandc 129 crxor 193 crnand 225 crand 257 creqv 289 crorc 417 cror 449"],
  [31, "flab", 2, "cmp 0 cmpl 32"],
  [31, "tabc", 2, "isel 15"],
  [
    31,
    "tab",
    2,
    `tw 4 td 68 lwarx 20 ldx 21 lwzx 23 lbarx 52 ldux 53 lwzux 55 ldarx 84 lbzx 87 lharx 116 lbzux 119 stdx 149
    stwx 151 stdux 181 stwux 183 stbx 215 stbux 247 lqarx 276 lhzx 279 lhzux 311 lwax 341 lhax 343 lwaux 373 lhaux 375
    sthx 407 sthux 439 ldbrx 532 lwbrx 534 lfsx 535 lfdx 599 stdbrx 660 stwbrx 662 stfsx 663 stfdx 727 lhbrx 790
    lfiwax 855 lfiwzx 887 sthbrx 918 stfiwx 983`,
  ],
  [31, "tab", 1, "stwcx. 301 stqcx. 365 stdcx. 429 stbcx. 1389 sthcx. 1453"],
  [31, "atb", 2, "bpermd 252 cmpb 508"],
  [31, "at", 2, "popcntb 122 popcntw 378 popcntd 506"],
  [31, "ab", 2, "dcbst 54 dcbf 86 dcbtst 246 dcbt 278 icbi 982 dcbz 1014"],
  [31, "t", 2, "mfcr 19 mfmsr 83"],
  [31, "tM", 2, "mfocrf 524307"],
  [31, "Mt", 2, "mtcrf 144 mtocrf 524432"],
  [31, "tR", 2, "mfspr 339"],
  [31, "Rt", 2, "mtspr 467"],
  [31, "L", 2, "sync 598"],
  [31, "", 2, "eieio 854"],
  [58, "tda", 1, "ld 0 ldu 1 lwa 2"],
  [62, "tda", 1, "std 0 stdu 1 stq 2"],
  [63, "t", 2, "mtfsb1 38 mtfsb0 70"],
  [63, "fab", 2, "fcmpu 0 fcmpo 32"],
];

const ALTIVEC: readonly Row[] = [
  [
    4,
    "tab",
    1,
    `vaddubm 0 vadduhm 64 vadduwm 128 vaddudm 192 vadduqm 256 vaddcuw 384 vaddubs 512 vadduhs 576 vadduws 640
    vaddsbs 768 vaddshs 832 vaddsws 896 vsububm 1024 vsubuhm 1088 vsubuwm 1152 vsubudm 1216 vsubuqm 1280 vsubcuw 1408
    vsububs 1536 vsubuhs 1600 vsubuws 1664 vsubsbs 1792 vsubshs 1856 vsubsws 1920
    vmaxub 2 vmaxuh 66 vmaxuw 130 vmaxud 194 vmaxsb 258 vmaxsh 322 vmaxsw 386 vmaxsd 450 vminub 514 vminuh 578 vminuw 642
    vminud 706 vminsb 770 vminsh 834 vminsw 898 vminsd 962 vavgub 1026 vavguh 1090 vavguw 1154 vavgsb 1282 vavgsh 1346
    vavgsw 1410
    vrlb 4 vrlh 68 vrlw 132 vrld 196 vslb 260 vslh 324 vslw 388 vsl 452 vsrb 516 vsrh 580 vsrw 644 vsr 708 vsrab 772
    vsrah 836 vsraw 900 vsrad 964 vand 1028 vandc 1092 vor 1156 vxor 1220 vnor 1284 vorc 1348 vnand 1412 vsld 1476
    veqv 1668 vsrd 1732
    vmuloub 8 vmulouh 72 vmulouw 136 vmuluwm 137 vmulosb 264 vmulosh 328 vmulosw 392 vmuleub 520 vmuleuh 584 vmuleuw 648
    vmulesb 776 vmulesh 840 vmulesw 904 vpmsumb 1032 vpmsumh 1096 vpmsumw 1160 vpmsumd 1224 vcipher 1288 vcipherlast 1289
    vncipher 1352 vncipherlast 1353 vsum4ubs 1544 vsum4shs 1608 vsum2sws 1672 vsum4sbs 1800 vsumsws 1928
    vaddfp 10 vsubfp 74 vmaxfp 1034 vminfp 1098
    vmrghb 12 vmrghh 76 vmrghw 140 vmrglb 268 vmrglh 332 vmrglw 396 vslo 1036 vsro 1100 vbpermq 1356 vmrgow 1676 vmrgew 1932
    vpkuhum 14 vpkuwum 78 vpkuhus 142 vpkuwus 206 vpkshus 270 vpkswus 334 vpkshss 398 vpkswss 462 vpkpx 782 vpkudum 1102
    vpkudus 1230 vpksdus 1358 vpksdss 1486`,
  ],
  [
    4,
    "tb",
    1,
    `vrefp 266 vrsqrtefp 330 vexptefp 394 vlogefp 458 vrfin 522 vrfiz 586 vrfip 650 vrfim 714 vupkhsb 526 vupkhsh 590
    vupklsb 654 vupklsh 718 vupkhpx 846 vupklpx 974 vgbbd 1292 vupkhsw 1614 vupklsw 1742 vclzb 1794 vclzh 1858 vclzw 1922
    vclzd 1986 vpopcntb 1795 vpopcnth 1859 vpopcntw 1923 vpopcntd 1987`,
  ],
  [4, "ta", 1, "vsbox 1480"],
  [4, "tba", 1, "vspltb 524 vsplth 588 vspltw 652 vcfux 778 vcfsx 842 vctuxs 906 vctsxs 970"],
  [4, "tv", 1, "vspltisb 780 vspltish 844 vspltisw 908"],
  [
    4,
    "tabc",
    1,
    `vmhaddshs 32 vmhraddshs 33 vmladduhm 34 vmsumubm 36 vmsummbm 37 vmsumuhm 38 vmsumuhs 39 vmsumshm 40
    vmsumshs 41 vsel 42 vperm 43 vpermxor 45`,
  ],
  [4, "tabh", 1, "vsldoi 44"],
  [4, "tacb", 1, "vmaddfp 46 vnmsubfp 47"],
  [4, "taxy", 1, "vshasigmaw 1666 vshasigmad 1730"],
  [31, "tab", 2, "lvsl 6 lvebx 7 lvsr 38 lvehx 39 lvewx 71 lvx 103 stvebx 135 stvehx 167 stvewx 199 stvx 231"],
];

const VSX: readonly Row[] = [
  [
    31,
    "Tab",
    2,
    "lxsiwzx 12 lxsiwax 76 stxsiwx 140 lxvdsx 332 lxsdx 588 stxsdx 716 lxvw4x 780 lxvd2x 844 stxvw4x 908 stxvd2x 972",
  ],
  [31, "aT", 2, "mfvsrd 51 mfvsrwz 115"],
  [31, "Ta", 2, "mtvsrd 179 mtvsrwa 211 mtvsrwz 243"],
  [60, "TABC", 16, "xxsel 3"],
  [60, "TABw", 8, "xxsldwi 2 xxpermdi 10"],
  [
    60,
    "TAB",
    8,
    `xxmrghw 18 xxmrglw 50 xsadddp 32 xssubdp 40 xsmuldp 48 xsdivdp 56 xvaddsp 64 xvmaddasp 65 xvsubsp 72 xvmulsp 80
    xvmsubasp 81 xvdivsp 88 xvadddp 96 xvmaddadp 97 xvsubdp 104 xvmuldp 112 xvmsubadp 113 xvdivdp 120 xxland 130
    xxlandc 138 xxlor 146 xxlxor 154 xsmaxdp 160 xxlnor 162 xsmindp 168 xxlorc 170 xxlnand 178 xxleqv 186 xvmaxsp 192
    xvnmaddasp 193 xvminsp 200 xvcpsgnsp 208 xvnmsubasp 209 xvmaxdp 224 xvnmaddadp 225 xvmindp 232 xvcpsgndp 240
    xvnmsubadp 241`,
  ],
  [
    60,
    "TB",
    4,
    `xssqrtdp 75 xsrdpic 107 xvcvspuxws 136 xvrspi 137 xvrsqrtesp 138 xvsqrtsp 139 xvcvspsxws 152 xvrspiz 153 xvresp 154
    xvcvuxwsp 168 xvrspip 169 xvrspic 171 xvcvsxwsp 184 xvrspim 185 xvcvdpuxws 200 xvrdpi 201 xvrsqrtedp 202 xvsqrtdp 203
    xvcvdpsxws 216 xvrdpiz 217 xvredp 218 xvcvuxwdp 232 xvrdpip 233 xvrdpic 235 xvcvsxwdp 248 xvrdpim 249 xscvdpspn 267
    xscvspdpn 331 xvcvdpsp 393 xvabssp 409 xvcvuxdsp 424 xvcvsxdsp 440 xvnegsp 441 xvcvdpuxds 456 xvcvspdp 457
    xvcvdpsxds 472 xvabsdp 473 xvcvuxddp 488 xvcvsxddp 504 xvnegdp 505`,
  ],
];

function numbered(mnemonics: string): [string, number][] {
  return Array.from(mnemonics.matchAll(/(\S+)\s+(\d+)/g), ([, name, number]) => [name, Number(number)]);
}

function opcodesOf(rows: readonly Row[], suffix = "", extra = 0): [string, Opcode][] {
  return rows.flatMap(([primary, fields, scale, mnemonics]) =>
    numbered(mnemonics).map(([name, number]): [string, Opcode] => [
      name + suffix,
      { bits: primary << 26 | number * scale | extra, fields },
    ])
  );
}

export function listOpcodes(): ReadonlyMap<string, Opcode> {
  const immediates = IMMEDIATE.flatMap(([fields, mnemonics]) =>
    numbered(mnemonics).map(([name, primary]): Row => [primary, fields, 0, `${name} 0`])
  );
  return new Map([
    ...opcodesOf([...immediates, ...RECORDING, ...RECORDING_VECTORS, ...SCALAR, ...ALTIVEC, ...VSX]),
    ...opcodesOf(RECORDING, ".", 1),
    ...opcodesOf(RECORDING_VECTORS, ".", 1 << 10),
  ]);
}
