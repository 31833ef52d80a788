/**
 * How memory is touched.
 *
 * @module
 */

export type Ordering = "none" | "unordered" | "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst";

/** What an atomic update does to memory. */
export type AtomicOperation =
  | "xchg"
  | "add"
  | "sub"
  | "and"
  | "nand"
  | "or"
  | "xor"
  | "max"
  | "min"
  | "umax"
  | "umin"
  | "fadd"
  | "fsub"
  | "fmax"
  | "fmin"
  | "fmaximum"
  | "fminimum"
  | "uinc_wrap"
  | "udec_wrap"
  | "usub_cond"
  | "usub_sat";

/** The atomic orderings, from the weakest. Bitcode numbers them so, from 1. */
export const ORDERINGS: readonly Ordering[] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/** In the order of their numbers in bitcode. */
export const ATOMIC_OPERATIONS = `xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin uinc_wrap udec_wrap
  usub_cond usub_sat fmaximum fminimum`.split(/\s+/) as readonly AtomicOperation[];

/** How a load, a store or an atomic operation touches memory. Accesses are interned, so `===` compares them. */
export interface Access {
  readonly align: number;
  readonly volatile: boolean;
  readonly ordering: Ordering;
  /** The `syncscope`; empty for the whole system. */
  readonly scope: string;
  readonly addressSpace: number;
  /** A plain load of memory that no thread writes while the program runs, so any cache will do. */
  readonly invariant: boolean;
  /** An invariant load that cannot trap, so it may run where it did not before. */
  readonly speculable?: boolean;
}

const ordinary: Access[] = [];
const special = new Map<string, Access>();

/** An access that is neither volatile nor atomic, in the default address space. */
export function plainAccess(align: number): Access {
  return ordinary[Math.clz32(align)] ??= {
    align,
    volatile: false,
    ordering: "none",
    scope: "",
    addressSpace: 0,
    invariant: false,
    speculable: false,
  };
}

/** The one object that stands for all equal accesses. */
export function internAccess(access: Access): Access {
  const { align, volatile, ordering, scope, addressSpace, invariant } = access;
  const speculable = invariant && access.speculable === true;
  if (isPlain(access) && addressSpace === 0 && !invariant) return plainAccess(align);
  const key = `${align} ${volatile} ${ordering} ${addressSpace} ${invariant} ${speculable} ${scope}`;
  if (!special.has(key)) {
    // The scope is a slice of the module's text, which it would keep alive; a copy does not.
    const copy = Array.from(scope).join("");
    special.set(key, { align, volatile, ordering, scope: copy, addressSpace, invariant, speculable });
  }
  return special.get(key)!;
}

/** Whether the access may be merged, narrowed, repeated or dropped. */
export function isPlain(access: Access): boolean {
  return !access.volatile && access.ordering === "none";
}

/** Whether the access acquires or releases, and so orders those around it. */
export function synchronizes({ ordering }: Access): boolean {
  return ordering !== "none" && ordering !== "unordered" && ordering !== "monotonic";
}

/** The same access, `offset` bytes further on. */
export function accessAt(access: Access, offset: number): Access {
  const align = offset & -offset;
  return align <= 0 || align >= access.align ? access : internAccess({ ...access, align });
}
