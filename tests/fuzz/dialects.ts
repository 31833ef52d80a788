/** Other ways to write a module of random programs, which leave their meaning as it is. */

const DEFINITION = /^define [^]*?^}$/gm;
const PAD = /^(\S+):\n((?:.* = phi .*\n)*)\s*(%\S+) = landingpad \{ptr, i32\} (cleanup|catch ptr null)$/gm;

/** What is thrown is the number itself. */
const THROWING = `
  define void @may_throw(i32 zeroext %n) {
    %state = call i64 @mix(i64 0, i32 %n)  %bit = and i64 %state, 2  %throws = icmp ne i64 %bit, 0
    br i1 %throws, label %throw, label %return
  throw:
    %byte = and i32 %n, 255  %thrown = inttoptr i32 %byte to ptr
    call void @llvm.wasm.throw(i32 0, ptr %thrown)
    unreachable
  return:
    ret void
  }
  define void @caught(ptr %thrown) { %n = ptrtoint ptr %thrown to i32  call i64 @mix(i64 1, i32 %n)  ret void }
  declare i64 @mix(i64, i32)`;

/** Each landing pad becomes a funclet, which is left at once. The pad's block keeps its name for the sake of phis. */
function funcletsIn(definition: string) {
  const rewritten = definition.replace(
    PAD,
    (_, label, phis, pair, clause) =>
      `${label}.pad:\n${phis}` + (clause === "cleanup" ? `${pair} = cleanuppad within none []` : `
      ${pair}.switch = catchswitch within none [label %${label}.catch] unwind to caller
    ${label}.catch:
      ${pair}.pad = catchpad within ${pair}.switch [ptr null]
      ${pair}.thrown = call ptr @llvm.wasm.get.exception(token ${pair}.pad)
      catchret from ${pair}.pad to label %${label}
    ${label}:
      ${pair} = insertvalue {ptr, i32} zeroinitializer, ptr ${pair}.thrown, 0`),
  );
  return rewritten.replace(/unwind label %\S+/g, "$&.pad").replace(
    /resume \{ptr, i32\} (\S+)/g,
    "cleanupret from $1 unwind to caller",
  );
}

/** For WebAssembly's exceptions. It defines the functions that throw and catch. */
export function withFunclets(source: string) {
  return source.replace(DEFINITION, funcletsIn).replaceAll("__gxx_personality_v0", "__gxx_wasm_personality_v0")
    .replace(/^declare .*@(may_throw|caught|mix)\(.*$/gm, "") + THROWING;
}

/** Each function has a root, and traps if it returns while another's record heads the chain. */
export function withRoots(source: string) {
  const rooted = (definition: string) =>
    definition.replace(
      /( personality \S+ \S+)? \{\nentry:/,
      ` gc "shadow-stack"$&
      %root = alloca ptr  call void @llvm.gcroot(ptr %root, ptr null)
      %record = load ptr, ptr @llvm_gc_root_chain`,
    )
      .replace(/^\s*(musttail |%\S+ = musttail )[^]*?ret |^\s*ret /gm, "  call void @check_chain(ptr %record)\n$&");
  return `${source.replace(DEFINITION, rooted)}
    @llvm_gc_root_chain = external global ptr
    define internal void @check_chain(ptr %record) nounwind noinline {
      %head = load ptr, ptr @llvm_gc_root_chain  %isRight = icmp eq ptr %head, %record
      br i1 %isRight, label %right, label %wrong
    wrong:
      call void @llvm.trap()  unreachable
    right:
      ret void
    }`;
}
