import { optimized } from "../support.ts";

const PRELUDE = `
@g = global [4 x i32] zeroinitializer, align 16
@h = global i32 0, align 4
@table = constant [2 x i32] [i32 5, i32 6]
declare void @unknown()
declare void @take(ptr)
declare void @look(ptr captures(none)) memory(argmem: read, inaccessiblemem: write) nounwind willreturn
declare i32 @measure(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare void @pass(ptr byval([8 x i64]) align 8)
declare void @leave() memory(none)
declare i32 @setjmp(ptr) returns_twice
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare noalias ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPv(ptr) nobuiltin nounwind
declare i32 @personality(...)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"Pair", !2, i64 0, !2, i64 4}
!5 = !{!"Outer", !3, i64 0, !4, i64 4}
!6 = !{!"another root"}
!7 = !{!"float", !6, i64 0}
!10 = !{!1, !1, i64 0}
!11 = !{!2, !2, i64 0}
!12 = !{!3, !3, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!15 = !{!5, !2, i64 8}
!16 = !{!7, !7, i64 0}
!17 = !{!"short", !1, i64 0}
!18 = !{i64 0, i64 4, !11, i64 4, i64 2, !{!17, !17, i64 0}}
`;

/** The tags that a body may name, as in `!tbaa $int`. */
const TAGS = { char: 10, int: 11, float: 12, first: 13, second: 14, nested: 15, foreign: 16, mixed: 18 };

/** A module around a body, whose instructions may be separated by bars. */
export function moduleOf(body, header = "") {
  const lines = body.replaceAll("|", "\n").replace(/\$(\w+)/g, (_, name) => `!${TAGS[name]}`);
  const parameters = "ptr %p, ptr %q, ptr noalias %r, i32 %x, i64 %n, i1 %c, ptr align 4 dereferenceable(8) %s";
  return `define i32 @f(${parameters}) ${header} personality ptr @personality {\nentry:\n${lines}\n}${PRELUDE}`;
}

export function after(pass, body, header = "") {
  return optimized(moduleOf(body, header), [pass]);
}

/** How many instructions with the opcode lie in loops. */
export function countInLoops({ body, flow }, opcode) {
  const inLoops = body.blocks.filter((_, block) => flow.loopDepth[block] > 0);
  return inLoops.flatMap(({ instructions }) => instructions).filter((each) => each.opcode === opcode).length;
}
