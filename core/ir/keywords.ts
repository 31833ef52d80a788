/**
 * Vocabulary that the readers and the printer share.
 *
 * @module
 */

/** The function attributes of LLVM 14 to 22 that are written without quotes. */
export const FUNCTION_KEYWORDS: ReadonlySet<string> = new Set(
  `alignstack allockind allocsize alwaysinline argmemonly builtin cold convergent coro_elide_safe
  coro_only_destroy_when_complete disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable
  inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable memory minsize mustprogress naked nobuiltin
  nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat noinline nomerge
  nonlazybind noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind
  null_pointer_is_valid optdebug optforfuzzing optnone optsize presplitcoroutine readnone readonly returns_twice
  safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag
  sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type
  shadowcallstack skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp uwtable
  vscale_range willreturn writeonly`.split(/\s+/),
);

/** What follows a parameter's attribute, or why nothing is kept of it. */
export type AttributeSyntax = "keyword" | "type" | "alignment" | "ignored" | "unsupported";

export const PARAMETER_SYNTAX: ReadonlyMap<string, AttributeSyntax> = new Map(
  Object.entries<string>({
    keyword: "signext zeroext noext inreg nest noalias nocapture nofree nonnull noundef readnone readonly writeonly " +
      "returned immarg swiftself swiftasync swifterror allocalign allocptr writable dead_on_unwind",
    type: "byval byref sret elementtype",
    alignment: "align alignstack",
    ignored: "dereferenceable dereferenceable_or_null range captures initializes nofpclass dead_on_return",
    unsupported: "inalloca preallocated",
  }).flatMap(([syntax, words]) => words.split(" ").map((word) => [word, syntax as AttributeSyntax])),
);
