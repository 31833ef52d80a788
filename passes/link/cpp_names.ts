/**
 * Tells the C++ library's names from a program's own, by the Itanium ABI's mangling.
 *
 * @module
 */

/** The C++ library has too many names to list. Most lie in its namespaces, and the rest are operators and types. */
export const CPP_LIBRARY =
  /^_Z(T[VISTC]|T[hv][n\d_]+|GV|GTt)?(N[KV]*[RO]?)?(S[tabsiod]|9__gnu_cxx|10__cxxabiv1|1\d__gnu_)|^_Z(n[wa]m|d[la]Pv)|^_ZT[IS](PK?)?([a-z]|D\w+)$/;
