/**
 * The atomic operations that are calls, as IR. Each paragraph is a member of the runtime library.
 *
 * Those on 16 aligned bytes use the instruction, as other code may on the same memory. Windows runs on no processor
 * that lacks it. Those of any other size share one lock.
 *
 * @module
 */

const CX16 = 'uwtable "target-features"="+cx16"';

function locked(signature: string, body: string, result = "void"): string {
  return `define ${signature} uwtable {
  call void @AcquireSRWLockExclusive(ptr @seldag.atomics.lock)
  ${body}
  call void @ReleaseSRWLockExclusive(ptr @seldag.atomics.lock)
  ret ${result}
}`;
}

function copy(to: string, from: string): string {
  return `call ptr @memmove(ptr %${to}, ptr %${from}, i64 %size)`;
}

/** The new value may lie where the old one is to go. */
const EXCHANGE = `%spare = alloca i8, i64 %size
  ${copy("spare", "at")}
  ${copy("at", "value")}
  ${copy("found", "spare")}`;

const COMPARE_EXCHANGE = `%order = call i32 @memcmp(ptr %at, ptr %expected, i64 %size)
  %equal = icmp eq i32 %order, 0
  %to = select i1 %equal, ptr %at, ptr %expected
  %from = select i1 %equal, ptr %value, ptr %at
  ${copy("to", "from")}`;

export const ATOMICS = `
@seldag.atomics.lock = internal global ptr null
${locked("void @__atomic_load(i64 %size, ptr %at, ptr %found)", copy("found", "at"))}
${locked("void @__atomic_store(i64 %size, ptr %at, ptr %value)", copy("at", "value"))}
${locked("void @__atomic_exchange(i64 %size, ptr %at, ptr %value, ptr %found)", EXCHANGE)}
${
  locked(
    "zeroext i1 @__atomic_compare_exchange(i64 %size, ptr %at, ptr %expected, ptr %value)",
    COMPARE_EXCHANGE,
    "i1 %equal",
  )
}

define i128 @__atomic_load_16(ptr %at) ${CX16} {
  %found = load atomic i128, ptr %at seq_cst, align 16
  ret i128 %found
}

define void @__atomic_store_16(ptr %at, i128 %value) ${CX16} {
  store atomic i128 %value, ptr %at seq_cst, align 16
  ret void
}

define zeroext i1 @__atomic_compare_exchange_16(ptr %at, ptr %expected, i128 %value) ${CX16} {
  %wanted = load i128, ptr %expected
  %pair = cmpxchg ptr %at, i128 %wanted, i128 %value seq_cst seq_cst
  %found = extractvalue { i128, i1 } %pair, 0
  %equal = extractvalue { i128, i1 } %pair, 1
  store i128 %found, ptr %expected
  ret i1 %equal
}
`;
