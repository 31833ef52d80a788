/**
 * All that IR can ask for besides its instructions, and what becomes of each request.
 *
 * A name that LLVM 22 owns is refused unless it is listed as honoured or as informative. A name that LLVM does not own
 * is a front end's, and means nothing to a code generator. Names are separated by commas, and a last `*` matches any ending.
 *
 * @module
 */

import { type Position, refuse } from "../support/refusal.ts";
import { FUNCTION_KEYWORDS } from "./keywords.ts";
import type { FunctionAttributes } from "./module.ts";

interface Requests {
  /** The names that change the code or the object, as asked. */
  readonly honoured: string;
  /** The names that change the object, as asked, if its format lists them. Otherwise they are refused. */
  readonly byFormat?: string;
  /** The names that are honoured on any target with registers and frames. Otherwise they are refused. */
  readonly native?: string;
  /** The names that are honoured if the target lists them. Otherwise they are refused. */
  readonly byTarget?: string;
  /**
   * The names that state a fact, permit or hint at an optimization, or speak to another tool. Ignoring them is always
   * right.
   */
  readonly informative: string;
  /** The names that LLVM owns, and that stop the compile. */
  readonly refused: string;
}

/** Attributes that change how a function is called, so that declarations and calls are refused as well. */
const OF_CALLEES = `cmse_nonsecure_call, long-call, aarch64_pstate_sm_enabled, aarch64_in_*,
  aarch64_out_*, aarch64_inout_*, aarch64_preserves_*, aarch64_za_state_agnostic`;

export const REQUESTS = {
  /** On a definition. */
  attribute: {
    honoured:
      `align, cold, minsize, naked, nobuiltin, nocf_check, noimplicitfloat, nomerge, nonlazybind, noredzone, noreturn, nounwind,
      optnone, optsize, returns_twice, ssp, sspreq, sspstrong, strictfp, uwtable,
      denormal-fp-math, denormal-fp-math-f32, disable-tail-calls, dontcall-error, dontcall-warn, frame-pointer,
      no-builtins, no-builtin-*, no-jump-tables, probe-stack, sign-return-address-key, stack-probe-size, stack-protector-buffer-size,
      no_callee_saved_registers, no_caller_saved_registers,
      target-cpu, target-features, trap-func-name, wasm-export-name, wasm-import-module, wasm-import-name,
      nvvm.blocksareclusters, nvvm.cluster_dim, nvvm.maxclusterrank, nvvm.maxnreg, nvvm.maxntid, nvvm.minctasm,
      nvvm.reqntid`,
    native: `alignstack, instrument-function-entry, instrument-function-entry-inlined, instrument-function-exit,
      instrument-function-exit-inlined, stackrealign`,
    byTarget:
      `backchain, branch-target-enforcement, fentry-call, guarded-control-stack, interrupt, mnop-mcount, mrecord-mcount,
      packed-stack, patchable-function, patchable-function-entry, patchable-function-prefix, sign-return-address,
      signal, use-soft-float, zero-call-used-regs`,
    informative: `allockind, allocsize, alwaysinline, argmemonly, builtin, convergent, coro_elide_safe,
      coro_only_destroy_when_complete, disable_sanitizer_instrumentation, hot, inaccessiblemem_or_argmemonly,
      inaccessiblememonly, inlinehint, jumptable, memory, mustprogress, nocallback, nocreateundeforpoison,
      nodivergencesource, noduplicate, nofree, noinline, noprofile, norecurse, nosanitize_bounds, nosanitize_coverage,
      nosync, null_pointer_is_valid, optdebug, optforfuzzing, presplitcoroutine, readnone, readonly, sanitize_address,
      sanitize_alloc_token, sanitize_hwaddress, sanitize_memory, sanitize_numerical_stability, sanitize_realtime,
      sanitize_realtime_blocking, sanitize_thread, sanitize_type, skipprofile, speculatable, vscale_range, willreturn,
      writeonly,
      alloc-family, alloc-variant-zeroed, approx-func-fp-math, less-precise-fpmad, min-legal-vector-width,
      modular-format, no-infs-fp-math, no-inline-line-tables, no-nans-fp-math, no-realign-stack,
      no-signed-zeros-fp-math, no-stack-arg-probe, no-trapping-math, nooutline, prefer-vector-width,
      profile-sample-accurate, reciprocal-estimates, thunk, tune-cpu, unsafe-fp-math,
      use-sample-profile, warn-stack-size, xray-ignore-loops, xray-log-args, xray-skip-entry, xray-skip-exit`,
    refused: `${[...FUNCTION_KEYWORDS]}, ${OF_CALLEES},
      aarch64_*, aarch64-jump-table-hardening, branch-protection-pauth-lr,
      cmse_*, function-instrument, hw-shadow-stack, implicit-section-name,
      indirect-tls-seg-refs, loader-replaceable, marked_for_windows_hot_patching, micromips, mips16,
      ptrauth-*, save-fp,
      split-stack, xray-*`,
  },
  /** On a call, or on the function that it names. */
  callAttribute: { honoured: "no_callee_saved_registers", informative: "", refused: OF_CALLEES },
  moduleFlag: {
    honoured:
      `Code Model, Dwarf Version, Large Data Threshold, PIE Level, RtLibUseGOT, min_enum_size, stack-protector-guard, stack-protector-guard-offset,
      stack-protector-guard-reg, stack-protector-guard-symbol, target-abi, wchar_size`,
    byFormat: "Objective-C Image Info Section",
    native: "override-stack-alignment",
    byTarget: `branch-target-enforcement, cf-protection-branch, cf-protection-return, guarded-control-stack,
      sign-return-address, sign-return-address-all, sign-return-address-with-bkey`,
    informative: `CG Profile, CodeView, CodeViewGHash, DWARF64, Debug Info Version,
      MaxTLSAlign, NumRegisterParameters, PIC Level, ProfileSummary, SDK Version, SemanticInterposition, SkipRaxSetup,
      SmallDataLimit, direct-access-external-data, frame-pointer, riscv-isa, s390x-visible-vector-ABI, uwtable`,
    refused: `aarch64-elf-pauthabi-*, branch-protection-pauth-lr, cfguard,
      darwin.target_variant.triple, eh-asynch, ehcontguard, function_return_thunk_extern,
      indirect_branch_cs_prefix, kcfi, kcfi-*, ptrauth*`,
  },
  namedMetadata: {
    honoured: "llvm.dbg.cu, llvm.module.flags, llvm.named.register.*, nvvm.annotations, wasm.custom_sections",
    byFormat: "llvm.commandline, llvm.dependent-libraries, llvm.linker.options",
    informative: `llvm.asan.globals, llvm.debugify, llvm.embedded.objects, llvm.errno.tbaa, llvm.gcov, llvm.ident,
      llvm.ldc.*, llvm.mir.debugify, llvm.printf.fmts, llvm.tysan.globals`,
    refused: "llvm.*",
  },
  /** Metadata on an instruction or a global. */
  attachment: {
    honoured: "dbg, invariant.load, prof, unpredictable",
    byFormat: "associated, exclude, func_sanitize",
    informative: `DIAssignID, alias.scope, align, alloc_token, annotation, callback, callee_type, callees, callsite,
      captures, coro.outside.frame, dereferenceable, dereferenceable_or_null, fpmath, heapallocsite, invariant.group,
      irr_loop, llvm.access.group, llvm.loop, llvm.mem.parallel_loop_access, llvm.preserve.access.index, make.implicit,
      memprof, mmra, noalias, noalias.addrspace, nofree, nonnull, nontemporal, nosanitize, noundef, range,
      section_prefix, srcloc, tbaa, tbaa.struct, type, vcall_visibility`,
    refused: "absolute_symbol, implicit.ref, kcfi_type, pcsections",
  },
  /** A variable that the module defines. */
  variable: {
    honoured: "llvm.compiler.used, llvm.global_ctors, llvm.global_dtors, llvm.used",
    byFormat: "llvm.cmdline, llvm.embedded.*",
    informative: "llvm.global.annotations",
    refused: "llvm.*",
  },
} as const satisfies Record<string, Requests>;

export type RequestKind = keyof typeof REQUESTS;
export type Handling = keyof Requests;

/** The first that lists a name decides. */
const TREATMENTS: readonly Handling[] = ["honoured", "byFormat", "native", "byTarget", "informative", "refused"];

export function namesOf(kind: RequestKind, treatment: Handling): string[] {
  const { [treatment]: list = "" }: Requests = REQUESTS[kind];
  return list === "" ? [] : list.split(/,\s*/);
}

interface Index {
  readonly names: Map<string, Handling>;
  readonly prefixes: (readonly [string, Handling])[];
}

const indices: Partial<Record<RequestKind, Index>> = {};

function indexOf(kind: RequestKind): Index {
  const index: Index = { names: new Map(), prefixes: [] };
  for (const treatment of TREATMENTS) {
    for (const name of namesOf(kind, treatment)) {
      if (name.endsWith("*")) index.prefixes.push([name.slice(0, -1), treatment]);
      else if (!index.names.has(name)) index.names.set(name, treatment);
    }
  }
  return index;
}

/** A front end's own name counts as informative. */
export function treatmentOf(kind: RequestKind, name: string): Handling {
  const { names, prefixes } = indices[kind] ??= indexOf(kind);
  return names.get(name) ?? prefixes.find(([prefix]) => name.startsWith(prefix))?.[1] ?? "informative";
}

/** Refuses a kind of metadata on an instruction or a global, if it asks for code that we do not make. */
export function checkAttachment(kind: string, position: Position): void {
  if (treatmentOf("attachment", kind) === "refused") {
    refuse(`Cannot compile the metadata "!${kind}": not supported`, position);
  }
}

/** Of a variable's attributes, only those that choose its section affect the object. */
export function checkVariableAttributes(attributes: FunctionAttributes, position: Position): void {
  for (const key of attributes.keys()) {
    if (key.endsWith("-section")) refuse(`Cannot compile the attribute "${key}": not supported`, position);
  }
}
