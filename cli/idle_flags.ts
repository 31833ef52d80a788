/**
 * The flags of llc that seldag takes and has no use for, and those that it must turn down.
 *
 * A flag is idle if it only tunes, permits or checks the work of LLVM's own passes. One that changes the ABI or the
 * output is taken only with the values that describe what seldag does anyway. In a list, `*` matches any text.
 *
 * @module
 */

/** These may stand alone, or have a value after `=`. */
const SWITCHES = `enable-tbaa enable-scoped-noalias basic-aa* combiner-* fast-isel* global-isel* optimize-regalloc
  enable-ipra enable-misched enable-post-misched misched* post-RA-scheduler sched-* disable-sched-* disable-post-ra
  enable-aa-sched-mi enable-pipeliner pipeliner-* enable-shrink-wrap* enable-tail-merge tail-merge-* tail-dup-*
  disable-tail-duplicate disable-early-taildup disable-branch-fold disable-block-placement branch-fold-placement
  enable-ext-tsp-* ext-tsp-* precise-rotation-cost force-precise-rotation-cost force-loop-cold-block
  disable-machine-* disable-postra-machine-* machine-sink-* machine-combiner-* disable-copyprop disable-peephole
  disable-adv-copy-opt disable-ssc no-stack-coloring no-stack-slot-sharing disable-early-ifcvt disable-ifcvt-* ifcvt-*
  disable-select-optimize disable-lsr lsr-* enable-lsr-* disable-cgp* cgp-* addr-sink-* disable-complex-addr-modes
  disable-constant-hoisting consthoist-* disable-mergeicmps disable-partial-libcall-inlining disable-type-promotion
  disable-simplify-libcalls enable-global-merge global-merge-* enable-machine-outliner machine-outliner-*
  enable-linkonceodr-outlining split-machine-functions enable-split-machine-functions greedy-* join-* terminal-rule
  enable-local-reassign enable-deferred-spilling enable-subreg-liveness consider-local-interval-cost regalloc-*
  exhaustive-register-search early-live-intervals twoaddr-* phi-elim-* jump-is-expensive enable-new-pm
  enable-unsafe-fp-math enable-no-infs-fp-math enable-no-nans-fp-math enable-no-signed-zeros-fp-math
  enable-no-trapping-fp-math enable-approx-func-fp-math enable-fp-mad
  disable-verify verify-* enable-legalize-types-checking compile-twice discard-value-names opaque-pointers
  preserve-*-uselistorder experimental-debug-variable-locations debug-entry-values emit-call-site-info
  non-global-value-max-name-size no-integrated-as preserve-as-comments dwarf-directory generate-arange-section
  no-trap-after-noreturn no-warn no-deprecated-warn color use-registers-for-* pass-remarks pass-remarks-missed
  pass-remarks-analysis x86-cmov-converter* x86-early-ifcvt x86-machine-combiner x86-disable-avoid-SFB
  disable-x86-lea-opt disable-x86-domain-reassignment fixup-byte-word-insts no-x86-call-frame-opt
  x86-experimental-pref-* aarch64-enable-* aarch64-load-store-* aarch64-early-ifcvt arm-global-merge
  arm-load-store-opt arm-promote-constant* riscv-enable-* disable-nvptx-load-store-vectorizer nvptx-sched4reg
  aarch64-use-aa riscv-use-aa stack-symbol-ordering mc-relax-all incremental-linker-compatible argext-abi-check
  no-type-check wasm-enable-eh instcombine-* enable-gvn-* enable-load-pre polly*`;

/** These need a value, which may be the next argument. */
const VALUED = `mtune regalloc pre-RA-sched debugger-tune debug-pass split-spill-mode stress-regalloc I recip
  min-jump-table-entries max-jump-table-size jump-table-density optsize-jump-table-density switch-peel-threshold
  max-store-* max-loads-per-memcmp* memcmp-num-loads-per-block inline-threshold binutils-version time-compilations
  threads pass-remarks-filter pass-remarks-format arm-implicit-it emit-dwarf-unwind`;

/** What each flag asks for, and the values with which it asks for nothing. A row without any of those takes `false`. */
const DEMANDS: readonly (readonly [flags: string, what: string, harmless?: string])[] = [
  ["emulated-tls", "emulated thread-local storage"],
  ["enable-tlsdesc", "thread-local descriptors on request"],
  ["tls-size", "another reach for thread-local variables", "0 12 24"],
  ["exception-model", "another kind of exception handling", "default dwarf wasm"],
  ["thread-model", "another model of threads", "posix single"],
  ["meabi", "another EABI", "default 5 gnu"],
  ["stackrealign", 'realigning the stack in every function: give them the attribute "stackrealign"'],
  ["disable-tail-calls", 'keeping every tail call a call: give functions the attribute "disable-tail-calls"'],
  ["trap-func", 'calling a function to trap: give the calls the attribute "trap-func-name"', ""],
  ["trap-unreachable", "a trap for each `unreachable`"],
  ["denormal-fp-math denormal-fp-math-f32", "flushing denormals: give functions the attribute of that name", "ieee"],
  ["enable-sign-dependent-rounding-fp-math", "other rounding modes: use the constrained intrinsics"],
  ["use-ctors", "constructors in .ctors"],
  ["nozero-initialized-in-bss", "zeroed variables outside .bss"],
  ["unique-section-names", "sections that share a name", "true 1"],
  ["separate-named-sections", "a section for each global that names one"],
  ["basic-block-sections", "sections for blocks", "none"],
  ["basic-block-address-map stack-size-section call-graph-section", "a section that describes the code"],
  ["align-all-functions align-all-blocks align-all-nofallthru-blocks align-loops", "more alignment of code", "0"],
  ["x86-branches-within-32B-boundaries x86-align-branch*", "padding before branches"],
  ["x86-relax-relocations relax-elf-relocations", "the older relocations for the GOT", "true 1"],
  ["x86-speculative-load-hardening x86-slh-* x86-seses-* x86-lvi-*", "speculation hardening"],
  ["xray-*", "XRay"],
  ["enable-implicit-null-checks", "null checks by faulting"],
  ["crel", "compact relocations"],
  ["split-dwarf-file split-dwarf-output", "split debug information", ""],
  ["dwarf64", "64-bit DWARF"],
  ["strict-dwarf", "leaving out what the version of DWARF lacks"],
  ["force-dwarf-frame-section generate-type-units", "more debug sections"],
  ["compress-debug-sections", "compressed debug sections", "none"],
  ["show-mc-encoding asm-show-inst", "encodings in comments"],
  ["fatal-warnings", "failing on a warning"],
  ["pass-remarks-output", "a file of LLVM's remarks", ""],
  ["x", "another language than IR", "ir"],
  ["run-pass start-after start-before stop-before passes print-before", "LLVM's own passes: see -stop-after", ""],
  ["load-pass-plugin", "a plugin for LLVM: see -load", ""],
  ["time-trace", "a trace of LLVM's passes: see -time-passes"],
  ["gsframe", "an SFrame section"],
  ["fdpic", "the FDPIC ABI"],
  ["aarch64-neon-syntax", "Apple's spelling of NEON", "generic"],
  ["arm-add-build-attributes riscv-add-build-attributes", "more build attributes"],
  ["enable-jmc-instrument", "instrumentation for a debugger"],
  ["nvptx-short-ptr", "32-bit pointers"],
  ["wasm-use-legacy-eh", "the older instructions for exceptions"],
  ["wasm-enable-sjlj", "`setjmp` and `longjmp` by way of exceptions"],
  ["enable-emscripten-*", "Emscripten's exceptions and jumps"],
];

/** How to read a flag that seldag does not act on. */
export interface IdleFlag {
  /** Without `=`, its value is the next argument. */
  readonly needsValue: boolean;
  /** What the flag asks for that seldag lacks, if it has this value. */
  readonly demand: (value: string) => string | undefined;
}

function lists(list: string, name: string): boolean {
  return new RegExp(`^(${list.replaceAll("*", ".*").replace(/\s+/g, "|")})$`).test(name);
}

/** `undefined` for a flag that is not known. */
export function idleFlag(name: string): IdleFlag | undefined {
  const row = DEMANDS.find(([flags]) => lists(flags, name));
  if (row) {
    const [, what, harmless = "false 0"] = row;
    return {
      needsValue: !/\b(true|false)\b/.test(harmless),
      demand: (value) => harmless.split(" ").includes(value) ? undefined : what,
    };
  }
  const needsValue = lists(VALUED, name);
  return needsValue || lists(SWITCHES, name) ? { needsValue, demand: () => undefined } : undefined;
}
