/**
 * The processors and features that llc 22 lists for this architecture.
 *
 * @module
 */

import type { ProcessorNames } from "../../core/target/features.ts";

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: `arch10 arch11 arch12 arch13 arch14 arch15 arch8 arch9 generic z10 z13 z14 z15 z16 z17 z196 zEC12`,
  features: `backchain bear-enhancement concurrent-functions deflate-conversion dfp-packed-conversion
    dfp-zoned-conversion distinct-ops enhanced-dat-2 enhanced-sort execution-hint fast-serialization
    fp-extension guarded-storage high-word insert-reference-bits-multiple interlocked-access1
    load-and-trap load-and-zero-rightmost-byte load-store-on-cond load-store-on-cond-2
    message-security-assist-extension12 message-security-assist-extension3
    message-security-assist-extension4 message-security-assist-extension5
    message-security-assist-extension7 message-security-assist-extension8
    message-security-assist-extension9 miscellaneous-extensions miscellaneous-extensions-2
    miscellaneous-extensions-3 miscellaneous-extensions-4 nnp-assist population-count
    processor-activity-instrumentation processor-assist reset-dat-protection
    reset-reference-bits-multiple soft-float test-pending-external-interruption transactional-execution
    unaligned-symbols vector vector-enhancements-1 vector-enhancements-2 vector-enhancements-3
    vector-packed-decimal vector-packed-decimal-enhancement vector-packed-decimal-enhancement-2
    vector-packed-decimal-enhancement-3`,
};
