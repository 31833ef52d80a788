/**
 * The `llvm.nvvm` intrinsics that are one instruction each, in the spellings of LLVM 14 to 22.
 *
 * A row is a name, an instruction and a signature. `(a|b=x)` in the name makes a row for each choice, and `$1` in the
 * other two is what the first such group chose: `a`, or `x`. An instruction's operands are the results and then the
 * arguments, unless it spells them out. `#2` is operand 2 as a number in the text, and must be a constant.
 *
 * @module
 */

export type Row = readonly [name: string, instruction: string, signature: string];

const ROUNDING = "(rn|rz|rm|rp)";
const WORD = "(i=s32|ui=u32|ll=s64|ull=u64)";
const INTEGER = "(s=s16|us=u16|i=s32|ui=u32|ll=s64|ull=u64)";
const HALF = "(f16|f16x2)";
const AXIS = "(x|y|z|w)";
const SHUFFLE = "(up|down|bfly|idx)";
const SREG = "read.ptx.sreg";

function numbers(count: number): string {
  return `(${Array.from({ length: count }, (_, i) => i).join("|")})`;
}

/** Their results depend on their arguments, and on which thread asks. */
export function pureRows(): readonly Row[] {
  return [
    [`${SREG}.(tid|ntid|ctaid|nctaid|clusterid|nclusterid).${AXIS}`, "mov.u32 {0}, %$1.$2", "i32"],
    [`${SREG}.cluster.(ctaid|nctaid).${AXIS}`, "mov.u32 {0}, %cluster_$1.$2", "i32"],
    [`${SREG}.cluster.(ctarank|nctarank)`, "mov.u32 {0}, %cluster_$1", "i32"],
    [
      `${SREG}.(laneid|nwarpid|nsmid|gridid|total_smem_size|dynamic_smem_size|aggr_smem_size)`,
      "mov.u32 {0}, %$1",
      "i32",
    ],
    [`${SREG}.lanemask.(eq|le|lt|ge|gt)`, "mov.u32 {0}, %lanemask_$1", "i32"],
    [`${SREG}.envreg${numbers(32)}`, "mov.b32 {0}, %envreg$1", "i32"],
    ["is_explicit_cluster", "mov.pred {0}, %is_explicit_cluster", "i1"],
    ["isspacep.(global|shared|const|local|shared.cluster=shared::cluster)", "isspacep.$1", "i1 p0"],
    ["mapa", "mapa.u64", "p0 p0 i32"],
    ["getctarank", "getctarank.u64", "i32 p0"],

    [`(add|mul|div).${ROUNDING}.(f=f32|ftz.f=ftz.f32|d=f64)`, "$1.$2.$3", "$3 $3 $3"],
    [`add.${ROUNDING}(|.ftz).sat.f`, "add.$1$2.sat.f32", "f32 f32 f32"],
    [`fma.${ROUNDING}.(f=f32|ftz.f=ftz.f32|sat.f=sat.f32|ftz.sat.f=ftz.sat.f32|d=f64)`, "fma.$1.$2", "$2 $2 $2 $2"],
    [`fma.rn(|.ftz)(|.sat|.relu).${HALF}`, "fma.rn$1$2.$3", "$3 $3 $3 $3"],
    ["fma.rn(|.relu).(bf16|bf16x2)", "fma.rn$1.$2", "$2 $2 $2 $2"],
    [`(rcp|sqrt).${ROUNDING}.(f=f32|ftz.f=ftz.f32|d=f64)`, "$1.$2.$3", "$3 $3"],
    ["sqrt.f", "sqrt.rn.ftz?.f32", "f32 f32"],
    ["div.(approx.f=approx|approx.ftz.f=approx.ftz|full|full.ftz)", "div.$1.f32", "f32 f32 f32"],
    ["(sin|cos|ex2|lg2|sqrt|rsqrt).approx(|.ftz).f", "$1.approx$2.f32", "f32 f32"],
    ["ex2.approx.(f32|ftz.f32|f16|f16x2|v2f16=f16x2|ftz.bf16|ftz.v2bf16=ftz.bf16x2)", "ex2.approx.$1", "$1 $1"],
    ["rsqrt.approx(|.ftz).d", "rsqrt.approx$1.f64", "f64 f64"],
    ["rcp.approx.ftz.(f=f32|d=f64)", "rcp.approx.ftz.$1", "$1 $1"],
    ["(floor=rmi|ceil=rpi|trunc=rzi|round=rni)(|.ftz).f", "cvt.$1$2.f32.f32", "f32 f32"],
    ["(floor=rmi|ceil=rpi|trunc=rzi|round=rni|saturate=sat).d", "cvt.$1.f64.f64", "f64 f64"],
    ["saturate(|.ftz).f", "cvt$1.sat.f32.f32", "f32 f32"],
    ["fabs(|.ftz).(f=f32|f32|f16|v2f16=f16x2)", "abs$1.$2", "$2 $2"],
    ["fabs.(d=f64|f64|bf16|v2bf16=bf16x2)", "abs.$1", "$1 $1"],
    ["(abs|neg).(bf16|bf16x2)", "$1.$2", "$2 $2"],
    ["f(min|max).d", "$1.f64", "f64 f64 f64"],
    ["f(min|max)(|.nan=.NaN)(|.xorsign.abs).(bf16|bf16x2)", "$1$2$3.$4", "$4 $4 $4"],
    ["f(min|max)(|.ftz)(|.nan=.NaN)(|.xorsign.abs).(f=f32|f16|f16x2)", "$1$2$3$4.$5", "$5 $5 $5"],

    [`f2${WORD}.${ROUNDING}(|.ftz)`, "cvt.$2i$3.$1.f32", "$1 f32"],
    [`d2${WORD}.${ROUNDING}`, "cvt.$2i.$1.f64", "$1 f64"],
    [`${WORD}2(f=f32|d=f64).${ROUNDING}`, "cvt.$3.$2.$1", "$2 $1"],
    [`d2f.${ROUNDING}(|.ftz)`, "cvt.$1$2.f32.f64", "f32 f64"],
    ["f2h.rn(|.ftz)", "cvt.rn$1.f16.f32", "i16 f32"],
    ["h2f", "cvt.f32.f16", "f32 i16"],
    ["f2(bf16|f16).(rn|rz)(|.relu)(|.satfinite)", "cvt.$2$3$4.$1.f32", "$1 f32"],
    ["ff2(bf16x2|f16x2).(rn|rz)(|.relu)(|.satfinite)", "cvt.$2$3$4.$1.f32", "$1 f32 f32"],
    ["f2tf32.(rna|rna.satfinite|rn|rz|rn.relu|rz.relu)", "cvt.$1.tf32.f32", "i32 f32"],
    ["ff.to.(e4m3x2|e5m2x2).rn(|.relu)", "cvt.rn.satfinite$2.$1.f32", "i16 f32 f32"],
    ["f16x2.to.(e4m3x2|e5m2x2).rn(|.relu)", "cvt.rn.satfinite$2.$1.f16x2", "i16 f16x2"],
    ["(e4m3x2|e5m2x2).to.f16x2.rn(|.relu)", "cvt.rn$2.f16x2.$1", "f16x2 i16"],
    ["lohi.i2d", "mov.b64 {0}, {{{1}, {2}}", "f64 i32 i32"],

    [`mulhi.${INTEGER}`, "mul.hi.$1", "$1 $1 $1"],
    ["mul24.(i=s32|ui=u32)", "mul24.lo.$1", "i32 i32 i32"],
    [`sad.${INTEGER}`, "sad.$1", "$1 $1 $1 $1"],
    ["idp4a.(s|u).(s|u)", "dp4a.$132.$232", "i32 i32 i32 i32"],
    ["prmt(|.f4e|.b4e)", "prmt.b32$1", "i32 i32 i32 i32"],
    ["prmt.(rc8|rc16|ecl|ecr)", "prmt.b32.$1 {0}, {1}, 0, {2}", "i32 i32 i32"],
    ["fns", "fns.b32", "i32 i32 i32 i32"],
    ["bmsk.(clamp|wrap)", "bmsk.$1.b32", "i32 i32 i32"],
    ["(sext=s32|zext=u32).(clamp|wrap)", "szext.$2.$1", "i32 i32 i32"],
    ["fsh(l|r).clamp.i32", "shf.$1.clamp.b32 {0}, {2}, {1}, {3}", "i32 i32 i32 i32"],
    ["clz.(i=32|ll=64)", "clz.b$1", "i32 i$1"],
    ["popc.(i=32|ll=64)", "popc.b$1", "i32 i$1"],
  ];
}

/** They wait for other threads, order memory, or read something that changes. */
export function effectRows(): readonly Row[] {
  return [
    [`${SREG}.(clock|smid|warpid|pm0|pm1|pm2|pm3|globaltimer.lo=globaltimer_lo)`, "mov.u32 {0}, %$1", "i32"],
    [`${SREG}.(clock64|globaltimer)`, "mov.u64 {0}, %$1", "i64"],

    ["barrier0", "bar.sync 0", "void"],
    ["(barrier.n=bar|bar.sync=bar|barrier.sync=barrier)", "$1.sync", "void i32"],
    ["(barrier=bar|barrier.sync.cnt=barrier)", "$1.sync", "void i32 i32"],
    ["barrier.cta.sync(.aligned=bar|=barrier).all", "$1.sync", "void i32"],
    ["barrier.cta.(sync|arrive)(.aligned=bar|=barrier).count", "$2.$1", "void i32 i32"],
    ["barrier.cta.red.(and|or)(.aligned=bar|=barrier).all", "$2.red.$1.pred", "i1 i32 i1"],
    ["barrier.cta.red.(and|or)(.aligned=bar|=barrier).count", "$2.red.$1.pred", "i1 i32 i32 i1"],
    ["barrier.cta.red.popc(.aligned=bar|=barrier).all", "$1.red.popc.u32", "i32 i32 i1"],
    ["barrier.cta.red.popc(.aligned=bar|=barrier).count", "$1.red.popc.u32", "i32 i32 i32 i1"],
    ["barrier.cluster.(arrive|arrive.relaxed|wait)(|.aligned)", "barrier.cluster.$1$2", "void"],
    ["bar.warp.sync", "bar.warp.sync", "void i32"],
    ["membar.(cta|gl|sys)", "membar.$1", "void"],
    ["fence.(sc.cluster|proxy.alias|proxy.async|proxy.async.global)", "fence.$1", "void"],

    [`shfl.sync.${SHUFFLE}.(i32|f32)`, "shfl.sync.$1.b32 {0}, {2}, {3}, {4}, {1}", "$2 i32 $2 i32 i32"],
    [`shfl.sync.${SHUFFLE}.(i32|f32)p`, "shfl.sync.$1.b32 {0}|{1}, {3}, {4}, {5}, {2}", "{$2,i1} i32 $2 i32 i32"],
    [`shfl.${SHUFFLE}.(i32|f32)`, "shfl.$1.b32", "$2 $2 i32 i32"],
    [`shfl.${SHUFFLE}.(i32|f32)p`, "shfl.$1.b32 {0}|{1}, {2}, {3}, {4}", "{$2,i1} $2 i32 i32"],
    ["vote.(all|any|uni).sync", "vote.sync.$1.pred {0}, {2}, {1}", "i1 i32 i1"],
    ["vote.ballot.sync", "vote.sync.ballot.b32 {0}, {2}, {1}", "i32 i32 i1"],
    ["vote.(all|any|uni)", "vote.$1.pred", "i1 i1"],
    ["vote.ballot", "vote.ballot.b32", "i32 i1"],
    ["match.any.sync.i(32|64)", "match.any.sync.b$1 {0}, {2}, {1}", "i32 i32 i$1"],
    ["match.all.sync.i(32|64)p", "match.all.sync.b$1 {0}|{1}, {3}, {2}", "{i32,i1} i32 i$1"],
    ["redux.sync.(add|min|max)", "redux.sync.$1.s32", "i32 i32 i32"],
    ["redux.sync.u(min|max)", "redux.sync.$1.u32", "i32 i32 i32"],
    ["redux.sync.(and|or|xor)", "redux.sync.$1.b32", "i32 i32 i32"],
    ["elect.sync", "elect.sync {0}|{1}, {2}", "{i32,i1} i32"],
    ["activemask", "activemask.b32", "i32"],

    ["cp.async.ca.shared.global.(4|8)", "cp.async.ca.shared.global [{0}], [{1}], $1", "void p3 p1"],
    ["cp.async.ca.shared.global.(4|8).s", "cp.async.ca.shared.global [{0}], [{1}], $1, {2}", "void p3 p1 i32"],
    ["cp.async.(ca|cg).shared.global.16", "cp.async.$1.shared.global [{0}], [{1}], 16", "void p3 p1"],
    ["cp.async.(ca|cg).shared.global.16.s", "cp.async.$1.shared.global [{0}], [{1}], 16, {2}", "void p3 p1 i32"],
    ["cp.async.(commit.group=commit_group|wait.all=wait_all)", "cp.async.$1", "void"],
    ["cp.async.wait.group", "cp.async.wait_group #0", "void i32"],
    ["prefetch.(L1|L2)", "prefetch.$1 [{0}]", "void p0"],
    ["prefetch.global.(L1|L2)", "prefetch.global.$1 [{0}]", "void p1"],
    ["griddepcontrol.(wait|launch.dependents=launch_dependents)", "griddepcontrol.$1", "void"],
    ["nanosleep", "nanosleep.u32", "void i32"],
    ["exit", "exit", "void"],
  ];
}
