import { openSource } from "../../../../api/sources.ts";
import { compile, CompileCache, unwrap } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { graphOf, read } from "./graphs.ts";

const SOURCE = `@g = global i32 0, !dbg !12
declare void @llvm.dbg.addr(metadata, metadata, metadata)
define i32 @f(i32 %x, ptr %p) !dbg !3 {
    #dbg_value(i32 %x, !5, !DIExpression(), !6)
    #dbg_value(!DIArgList(i32 %y, i32 2), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_mul, DW_OP_stack_value), !6)
  %y = shl i32 %x, 1, !dbg !8
  call void @llvm.dbg.addr(metadata ptr %p, metadata !5, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 8)), !dbg !6
    #dbg_value(i32 poison, !5, !DIExpression(), !6)
  ret i32 %y, !dbg !DILocation(scope: !3, line: 9)
}
define i32 @other(i32 %x) !dbg !14 {
    #dbg_value(i32 %x, !15, !DIExpression(), !16)
  ret i32 %x, !dbg !16
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !20)
!1 = !DIFile(filename: "a).c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 3, isLocal: true, isOptimized: true, unit: !0, type: !17)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "x", arg: 1, scope: !3, file: !1, line: 3, type: !11, flags: DIFlagArtificial | DIFlagObjectPointer)
!6 = !DILocation(line: 3, column: 7, scope: !3)
!7 = distinct !DISubprogram(name: "operator=", file: !1, line: 1, spFlags: DISPFlagDefinition, unit: !0, type: !17)
!8 = !DILocation(line: 1, column: 12, scope: !10, inlinedAt: !9, atomGroup: 1, atomRank: 2)
!9 = distinct !DILocation(line: 5, scope: !3)
!10 = distinct !DILexicalBlock(scope: !7, file: !1, line: 1)
!11 = !DIDerivedType(tag: DW_TAG_typedef, name: "number", baseType: !4)
!12 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression())
!13 = distinct !DIGlobalVariable(name: "g", scope: !0, file: !1, type: !18)
!14 = distinct !DISubprogram(name: "other", file: !1, line: 20, spFlags: DISPFlagDefinition, unit: !0, type: !17)
!15 = !DILocalVariable(name: "z", arg: 1, scope: !14, type: !18)
!16 = !DILocation(line: 21, scope: !14)
!17 = !DISubroutineType(types: !21)
!18 = !DICompositeType(tag: DW_TAG_structure_type, name: "Box", size: 32, elements: !22)
!19 = !DIDerivedType(tag: DW_TAG_member, name: "inside", scope: !18, baseType: !4, size: 32)
!20 = !{!12}
!21 = !{!4}
!22 = !{!19}
`;

function edited(from, to) {
  assert(SOURCE.includes(from), from);
  return SOURCE.replace(from, to);
}

const bodyOf = (source) => (read(source).globals[2] as { readBody }).readBody();

Deno.test("records, intrinsics and locations are read beside the instructions", () => {
  const { debug, blocks: [{ instructions: [shift, exit] }], parameters: [x, p] } = bodyOf(SOURCE);
  assert.deepEqual(debug.records.map(({ values, expression, before }) => [values[0], expression, before]), [
    [x, [], shift.position],
    [shift.result, [0x1005n, 0n, 0x1005n, 1n, 0x1en, 0x9fn], shift.position],
    [p, [6n, 0x1000n, 0n, 8n], exit.position],
    [undefined, [], exit.position],
  ]);
  const { line, column, scope, inlinedAt } = debug.locations.get(shift.position);
  assert.deepEqual([line, column, scope.fields.scope.fields.name, inlinedAt.line], [1, 12, "operator=", 5]);
  assert.equal(inlinedAt.scope, debug.subprogram);
  assert.equal(debug.locations.get(exit.position).line, 9);
  assert.equal(debug.subprogram.fields.spFlags, 4 | 8 | 16);
  const { flags, type } = debug.records[0].variable.fields;
  assert.equal(flags, 0x440);
  assert.deepEqual(type.fields.baseType.fields, { tag: 0x24, name: "int", size: 32n, encoding: 5 });
});

Deno.test("how metadata is laid out makes no difference", () => {
  const layouts = [
    SOURCE.replaceAll("\n", "\r\n"),
    SOURCE.replaceAll("\n", " "),
    SOURCE.replaceAll(", ", " ,\n"),
    SOURCE.replaceAll(")\n!", ") ; a (comment) = 1\n!"),
    SOURCE.replace(/^(declare.*\n)([^]*!9 = .*)\n/m, "$2 $1"),
    SOURCE.replace(/!(\d+)/g, "!$1000000"),
    `${SOURCE.slice(SOURCE.indexOf("!llvm.dbg.cu"))}${SOURCE.slice(0, SOURCE.indexOf("!llvm.dbg.cu"))}`,
  ];
  const nodesOf = (source) => graphOf(read(source)).nodes;
  for (const source of layouts) assert.deepEqual(nodesOf(source), nodesOf(SOURCE), source);
});

Deno.test("a file that is written in place is listed", () => {
  const { debug } = read(edited("scope: !7, file: !1", 'scope: !7, file: !DIFile(filename: "b.h", directory: "")'));
  assert.deepEqual(debug!.files.map(({ fields }) => fields.filename), ["a).c", "b.h"]);
});

Deno.test("metadata of another version, or of a unit that emits nothing, is ignored", () => {
  for (const [from, to] of [["i32 3}", "i32 2}"], ["Debug Info", "Other"], ["FullDebug", "NoDebug"]]) {
    assert.doesNotMatch(unwrap(compile(edited(from, to))), /\.loc|\.debug_/);
  }
  assert.match(unwrap(compile(SOURCE)), /\.debug_info/);
});

Deno.test("malformed metadata is refused at its line", () => {
  const faults = [
    ["scope: !7, file", "scope: !10, file", /"scope" from this DILexicalBlock leads back/, "!10 ="],
    ['"number", baseType: !4', '"number", baseType: !11', /"baseType" from this DIDerivedType leads back/, "!11 ="],
    ["line: 5, scope: !3", "line: 5, scope: !3, inlinedAt: !8", /"inlinedAt" .* leads back/, "!8 ="],
    ["line: 5, scope: !3", "line: 5, scope: !99", /"!99" is not defined/, "!9 ="],
    ["line: 5, scope: !3", "line: 5, scope: !14", /another function's scope/, "!9 ="],
    ["line: 5, scope: !3", "line: 5, scope: !4", /DIBasicType is used as a scope/, "!4 ="],
    ["line: 5, scope: !3", "line: 5", /needs a scope/, "!9 ="],
    ["line: 5, scope: !3", 'line: "5", scope: !3', /Expected a number/, "!9 ="],
    ["1, !dbg !8", "1, !dbg !4", /must be a DILocation/, "  %y ="],
    ["!22 = ", "!4000000000 = !{}\n!22 = ", /too large/, "!llvm.dbg.cu"],
    ["DW_ATE_signed", "DW_ATE_odd", /"DW_ATE_odd" is not a known name/, "!4 ="],
    ["size: 32, encoding", "weight: 32, encoding", /field "weight"/, "!4 ="],
    ["!DIBasicType", "!DIOddType", /"!DIOddType" is not supported/, "!4 ="],
    ["elements: !22", "elements: !19", /must be a tuple/, "!18 ="],
    ["scope: !7, file: !1", "scope: !7, file: !4", /must be a DIFile/, "!10 ="],
    [", unit: !0", "", /needs a unit/, "!3 ="],
    ["i32 %x, !5", "i32 %w, !5", /"%w" is not defined/, "    #dbg_value(i32 %w"],
    ["i32 %x, !5", "i32 %x, !4", /must be a DILocalVariable/, "    #dbg_value(i32 %x"],
    ["i32 %x, !5", "i32 %x, !15", /different functions/, "    #dbg_value(i32 %x"],
    ["i32 %y, i32 2)", "i32 %y)", /more values/, "    #dbg_value(!DIArgList"],
    ["fragment, 0, 8", "fragment, 0", /lacks an operand/, "  call"],
    ["8)), !dbg !6", "8))", /needs a "!dbg"/, "  call"],
    ["#dbg_value(i32 poison", "#dbg_odd(i32 poison", /no debug record/, "    #dbg_odd"],
  ] as const;
  for (const [from, to, message, start] of faults) {
    const source = edited(from, to);
    const result = compile(source);
    assert(result._tag === "Left", to);
    assert.match(result.left.message, message);
    assert.equal(result.left.line, source.split("\n").findIndex((line) => line.startsWith(start)) + 1, to);
  }
});

Deno.test("any mention of a node, turned to any other, is compiled or refused", () => {
  const mentions = [...SOURCE.matchAll(/(?<!\n)!\d+/g)];
  const step = Number(Deno.env.get("STEP") ?? 5);
  for (let trial = 0; trial < mentions.length * 23; trial += step) {
    const { 0: mention, index } = mentions[trial % mentions.length];
    const source = `${SOURCE.slice(0, index)}!${Math.floor(trial / mentions.length)}${
      SOURCE.slice(index + mention.length)
    }`;
    const result = compile(source);
    assert(result._tag === "Right" || result.left.line > 0 && !/internal/i.test(result.left.message), source);
  }
});

Deno.test("long chains of scopes, types and inlined calls are read without recursion", () => {
  const length = 20_000;
  const chain = (first, last, node) =>
    Array.from({ length }, (_, i) => `!${first + i} = ${node(`!${i + 1 < length ? first + i + 1 : last}`)}\n`).join("");
  const source = SOURCE.replace("scope: !10, inlinedAt: !9", "scope: !100000, inlinedAt: !200000")
    .replace('"number", baseType: !4', '"number", baseType: !300000') +
    chain(100_000, 7, (next) => `distinct !DILexicalBlock(scope: ${next})`) +
    chain(200_000, 9, (next) => `distinct !DILocation(line: 1, scope: !7, inlinedAt: ${next})`) +
    chain(300_000, 4, (next) => `!DIDerivedType(tag: DW_TAG_const_type, baseType: ${next})`);
  const { debug } = bodyOf(source);
  let depth = 0;
  for (let [at] = debug.locations.values(); at.inlinedAt; at = at.inlinedAt) depth++;
  assert.equal(depth, length + 1);
  assert.equal(debug.records[0].variable.fields.type.fields.baseType.id, 300_000);
});

Deno.test("metadata counts for little in the measure of work", () => {
  const source = SOURCE +
    Array.from({ length: 5000 }, (_, i) => `!${100 + i} = !DILocation(line: 1, scope: !3)\n`).join("");
  const opened = openSource(source);
  const module = read(source);
  assert(opened.size < source.length / 4);
  assert(opened.sizeOf(module.globals[3] as never, module) < 200);
});

Deno.test("the cache compiles again just the functions whose debug information an edit reaches", () => {
  const edits = [
    ["line: 3, column: 7", "line: 3, column: 8", 1],
    ["line: 5, scope", "line: 6, scope", 1],
    ['name: "x"', 'name: "longer"', 1],
    ['"operator="', '"renamed"', 1],
    ["scope: !7, file: !1, line: 1", "scope: !7, file: !1, line: 2", 1],
    ["DW_OP_mul", "DW_OP_plus", 1],
    ["i32 %y, i32 2", "i32 %y, i32 3", 1],
    ['"number", baseType: !4', '"number", baseType: !18', 1],
    ["scope: !14, type: !18", "scope: !14, type: !4", 1],
    ["line: 21", "line: 22", 1],
    ["DW_ATE_signed", "DW_ATE_unsigned", 2],
    ["FullDebug", "LineTablesOnly", 2],
    ["a).c", "b.c", 2],
    ['"inside"', '"within"', 0],
    ['name: "g"', 'name: "h"', 0],
    [/!16\b/g, "!160", 0],
    [/!11\b/g, "!110", 1],
  ] as const;
  for (const fileType of ["asm", "obj"] as const) {
    for (const [from, to, misses] of edits) {
      const cache = new CompileCache();
      unwrap(compile(SOURCE, { cache, fileType }));
      const source = SOURCE.replace(from, to);
      assert.deepEqual(unwrap(compile(source, { cache, fileType })), unwrap(compile(source, { fileType })), to);
      assert.equal(cache.misses - 2, misses, to);
    }
  }
});
