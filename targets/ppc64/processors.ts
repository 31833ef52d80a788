/**
 * The processors and features that llc 22 lists for this architecture. All code is for POWER8, which the later
 * processors run too.
 *
 * @module
 */

import type { ProcessorNames } from "../kit/mod.ts";

const EARLIER =
  `440 450 601 602 603 603e 603ev 604 604e 620 7400 7450 750 970 a2 e500 e500mc e5500 g3 g4 g4+ g5 ppc ppc32
  ppc64 pwr3 pwr4 pwr5 pwr5x pwr6 pwr6x pwr7`;

/** The features whose instructions we take for granted. */
const NEEDED =
  `64bit 64bit-support allow-unaligned-fp-access altivec direct-move fcpsgn fpcvt fprnd fpu fsqrt hard-float
  isa-v206-instructions isa-v207-instructions isel ldbrx mfocrf partword-atomics popcntd power8-altivec power8-vector vsx`;

/** The features that ask for other code than ours. */
const FOREIGN = "aix booke e500 efpu2 longcall msync ppc4xx ppc6xx rop-protect spe";

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: `${EARLIER} future generic ppc64le pwr8 pwr9 pwr10 pwr11`,
  features: `${NEEDED} ${FOREIGN} 64bitregs aix-shared-lib-tls-model-opt aix-small-local-dynamic-tls
    aix-small-local-exec-tls bpermd cmpb crbits crypto extdiv fast-MFLR float128 fre fres frsqrte frsqrtes
    fuse-add-logical fuse-addi-load fuse-addis-load fuse-arith-add fuse-back2back fuse-cmp fuse-logical fuse-logical-add
    fuse-sha3 fuse-store fuse-wideimm fuse-zeromove fusion htm icbt invariant-function-descriptors
    isa-future-instructions isa-v30-instructions isa-v31-instructions lfiwax mma modern-aix-as paired-vector-memops
    pcrelative-memops power10-vector power9-altivec power9-vector ppc-postra-sched ppc-prera-sched
    predictable-select-expensive prefix-instrs privileged quadword-atomics recipprec secure-plt slow-popcntd stfiwx
    two-const-nr vectors-use-two-units`,
};

function anyOf(names: string): string {
  return `(${names.replaceAll("+", "\\+").split(/\s+/).join("|")})`;
}

export const REFUSED_PROCESSORS = new RegExp(`^${anyOf(EARLIER)}$`);
export const REFUSED_FEATURES = new RegExp(`^(-${anyOf(NEEDED)}|\\+${anyOf(FOREIGN)})$`);
