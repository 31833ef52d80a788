/**
 * Which field of debug metadata each number of a record is. Newer versions of LLVM only add fields at the end.
 *
 * @module
 */

import type { DebugKind } from "../../debug/node.ts";
import type { FieldName } from "../../debug/schema.ts";

export interface Layout {
  readonly kind: DebugKind;
  /** Those after the record's first number, which holds marks. `_` is one that is unused, or that is read apart. */
  readonly names: readonly (FieldName | "_")[];
  /** The mark that says that `size` and `offset` are metadata, as from LLVM 21 on, and not numbers. */
  readonly extentMark: number;
}

const BOUNDS = "count lowerBound upperBound stride";
const TYPE = "tag name file line scope baseType size align offset flags";

const WRITTEN: readonly (readonly [code: number, kind: DebugKind, names: string, extentMark?: number])[] = [
  [3, "tuple", "_"],
  [5, "tuple", "_"],
  [7, "DILocation", "line column _ inlinedAt isImplicitCode atomGroup atomRank"],
  [13, "DISubrange", BOUNDS],
  [14, "DIEnumerator", "_ name"],
  [15, "DIBasicType", "tag name size align encoding flags num_extra_inhabitants dataSize", 2],
  [16, "DIFile", "filename directory checksumkind checksum source"],
  [17, "DIDerivedType", `${TYPE} extraData dwarfAddressSpace annotations`, 2],
  [
    18,
    "DICompositeType",
    `${TYPE} elements runtimeLang vtableHolder templateParams identifier discriminator dataLocation associated allocated
    rank annotations num_extra_inhabitants specification enumKind bitStride`,
    4,
  ],
  [19, "DISubroutineType", "flags types cc"],
  [
    20,
    "DICompileUnit",
    `_ file producer isOptimized commandLine runtimeVersion splitDebugFilename emissionKind enums retainedTypes _ globals
    imports dwoId macros splitDebugInlining debugInfoForProfiling nameTableKind rangesBaseAddress sysroot sdk
    sourceLanguageVersion`,
  ],
  [
    21,
    "DISubprogram",
    `scope name linkageName file line type scopeLine containingType spFlags virtualIndex flags unit templateParams
    declaration retainedNodes thisAdjustment thrownTypes annotations targetFuncName keyInstructions`,
  ],
  [22, "DILexicalBlock", "scope file line column"],
  [23, "DILexicalBlockFile", "scope file discriminator"],
  [24, "DINamespace", "scope name"],
  [25, "DITemplateTypeParameter", "name type defaulted"],
  [26, "DITemplateValueParameter", "tag name type defaulted value"],
  [
    27,
    "DIGlobalVariable",
    "scope name linkageName file line type isLocal isDefinition declaration templateParams align annotations",
  ],
  [28, "DILocalVariable", "scope name file line type arg flags align annotations"],
  [29, "DIExpression", "_"],
  [30, "DIObjCProperty", "name file line setter getter attributes type"],
  [31, "DIImportedEntity", "tag scope entity line name file elements"],
  [32, "DIModule", "file scope name configMacros includePath apinotes line isDecl"],
  [33, "DIMacro", "macinfo line name value"],
  [34, "DIMacroFile", "macinfo line file nodes"],
  [37, "DIGlobalVariableExpression", "var expr"],
  [40, "DILabel", "scope name file line column coroSuspendIdx"],
  [41, "DIStringType", "tag name stringLength stringLengthExpression stringLocationExpression size align encoding", 2],
  [44, "DICommonBlock", "scope declaration name file line"],
  [45, "DIGenericSubrange", BOUNDS],
  [47, "DIAssignID", "_"],
  [48, "DISubrangeType", "name file line scope size align flags baseType lowerBound upperBound stride bias", 2],
  [49, "DIFixedPointType", "tag name size align encoding flags kind factor", 2],
];

/** By a record's code. */
export const LAYOUTS: ReadonlyMap<number, Layout> = new Map(WRITTEN.map(([code, kind, names, extentMark = 0]) => [
  code,
  { kind, names: names.split(/\s+/) as Layout["names"], extentMark },
]));
