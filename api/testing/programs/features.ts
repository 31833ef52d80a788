/**
 * What a random program may ask of its target and its surroundings.
 *
 * @module
 */

/** What programs may use beyond arithmetic, local variables, control flow and calls to `@mix`. Each is off by default. */
export interface ProgramFeatures {
  /** The float types; `float` and `double` by default. */
  readonly floats?: readonly ("half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128")[];
  /** The buffer is aligned to 16 bytes, and accesses say how aligned they are. */
  readonly alignment?: boolean;
  /** Atomic accesses. They need `alignment`. */
  readonly atomics?: boolean;
  /** Atomic accesses of 128 bits. They need `atomics`. */
  readonly wideAtomics?: boolean;
  /** What may become a call to the C library or the compiler's runtime, such as `memmove`, `fma` and `frem`. */
  readonly library?: boolean;
  /** Constrained floats and fixed-point arithmetic. They need `library`. */
  readonly rareIntrinsics?: boolean;
  /** Calls to functions of their own, with any signature that has no vector. */
  readonly functions?: boolean;
  /** Most of those may be inlined. Otherwise all are `noinline`. */
  readonly inlining?: boolean;
  /** Vectors in the signatures of the `functions`. */
  readonly vectorArguments?: boolean;
  /** The calling conventions that the `functions` may have besides `ccc` and `fastcc`. */
  readonly conventions?: readonly string[];
  /** Variadic functions of their own, which use `va_arg` and `va_copy`. */
  readonly variadics?: boolean;
  /** An `alloca` whose size is computed. */
  readonly dynamicAllocas?: boolean;
  /** The address spaces that loads and stores may go through. A pointer must mean the same in each as it does in space 0. */
  readonly addressSpaces?: readonly number[];
  /** `asm goto` whose text is empty, so that it always falls through. */
  readonly assemblyJumps?: boolean;
  /** No `indirectbr`, and no local variable that is aligned to more than 8 bytes. */
  readonly isConfined?: boolean;
  /** Counted loops over arrays in the buffer, and unrolled ones, which may be vectorized. */
  readonly arrayLoops?: boolean;
  /** Global variables. */
  readonly globals?: boolean;
  /** Thread-local variables. */
  readonly threadLocals?: boolean;
  /**
   * Invokes, under C++'s personality. `void @may_throw(i32 zeroext %n)` throws `n & 255` if bit 1 of `mix(0, n)` is set,
   * and `void @caught(ptr)` ends that exception and passes what was thrown to `mix(1, _)`.
   */
  readonly exceptions?: boolean;
}
