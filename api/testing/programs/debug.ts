/**
 * Gives a module of random programs the debug information that a front end and an inliner might have left.
 *
 * A walk through each function's text enters and leaves scopes and inlined calls at random, and gives each instruction a
 * line of its own. A variable that is named like a value, as `v7` is like `%v7`, only ever holds that value. The others
 * are assigned many times, in pieces, through expressions, or from constants, and some are lost again.
 *
 * @module
 */

import { type Body, endsBlock, type Instruction, isFuncletPad } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import { parseModule } from "../../../core/ir/parse/module.ts";
import { printType } from "../../../core/ir/print/type.ts";
import type { Type } from "../../../core/ir/type.ts";
import type { Local } from "../../../core/ir/value.ts";
import type { Dice } from "../dice.ts";

/** Above the numbers that a test's own metadata takes. */
const FIRST_NUMBER = 1000;
const MOST_DEPTH = 5;

class Metadata {
  readonly lines: string[] = [];
  readonly file: string = this.add('!DIFile(filename: "random.c", directory: "/")');
  readonly unit: string = this.add(
    `distinct !DICompileUnit(language: DW_LANG_C11, file: ${this.file}, isOptimized: true, emissionKind: FullDebug)`,
  );
  readonly #signature = this.add("!DISubroutineType(types: !{null})");
  readonly #types = new Map<Type, string>();

  constructor(readonly layout: DataLayout) {}

  add(node: string): string {
    const name = `!${FIRST_NUMBER + this.lines.length}`;
    this.lines.push(`${name} = ${node}`);
    return name;
  }

  subprogram(name: string, line: number): string {
    const place = `scope: ${this.file}, file: ${this.file}, line: ${line}, scopeLine: ${line}`;
    const rest = `type: ${this.#signature}, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: ${this.unit}`;
    return this.add(`distinct !DISubprogram(name: "${name}", ${place}, ${rest})`);
  }

  /** Every value is shown as its bits. */
  type(type: Type): string {
    if (!this.#types.has(type)) {
      const size = 8 * this.layout.sizeOf(type);
      this.#types.set(
        type,
        this.add(`!DIBasicType(name: "${printType(type)}", size: ${size}, encoding: DW_ATE_unsigned)`),
      );
    }
    return this.#types.get(type)!;
  }
}

interface Scope {
  readonly node: string;
  readonly inlinedAt: string | undefined;
  readonly outer: Scope | undefined;
  readonly depth: number;
  /** Those that are assigned again and again. */
  readonly variables: Map<Type, string>;
}

type Edit = readonly [offset: number, text: string];

class Annotator {
  readonly edits: Edit[] = [];
  #line = 1;
  #scope!: Scope;
  #body!: Body;
  /** Code may go back into any of these, as it does once blocks have been moved. */
  #scopes: Scope[] = [];
  /** The functions that have been inlined somewhere, so that some are inlined twice. */
  readonly #callees: string[] = [];

  constructor(private readonly source: string, private readonly metadata: Metadata, private readonly dice: Dice) {}

  annotate(owner: GlobalFunction): void {
    const { source, dice } = this;
    const body = this.#body = owner.readBody!();
    const subprogram = this.metadata.subprogram(owner.name, this.#line++);
    this.#scopes = [];
    this.#enter(subprogram, undefined, undefined);
    this.edits.push([source.indexOf(" {\n", owner.position), ` !dbg ${subprogram}`]);
    let records = body.parameters.map((parameter, i) => this.#ownRecord("value", parameter, parameter.type, i + 1));
    for (const { instructions } of body.blocks) {
      const earlier: Local[] = [];
      instructions.forEach((instruction, i) => {
        const { opcode, position, result } = instruction;
        // The end of the block's phis and pad is the first place for a record.
        if (opcode !== "phi" && opcode !== "landingpad" && !isFuncletPad(instruction)) {
          this.edits.push([position, records.map((record) => `  ${record}\n  `).join("")]);
          records = [];
          this.#wander();
        }
        const end = Math.min(source.indexOf("\n", position), instructions[i + 1]?.position ?? Infinity);
        const isCall = opcode === "call" || opcode === "invoke";
        if (isCall || !dice.oneIn(12)) {
          this.edits.push([end, `, !dbg ${this.metadata.add(this.#location(dice.oneIn(16)))} `]);
        }
        if (endsBlock(instruction)) records = [];
        else if (result !== undefined && result.type.kind !== "token") {
          records.push(...this.#recordsFor(instruction, result, earlier));
          earlier.push(result);
        }
      });
    }
  }

  #enter(node: string, inlinedAt: string | undefined, outer: Scope | undefined): void {
    this.#scope = { node, inlinedAt, outer, depth: outer ? outer.depth + 1 : 0, variables: new Map() };
    this.#scopes.push(this.#scope);
  }

  #wander(): void {
    const { dice, metadata } = this;
    const scope = this.#scope;
    this.#line++;
    if (!dice.oneIn(4)) return;
    if (dice.oneIn(5)) this.#scope = dice.pick(this.#scopes);
    else if (scope.outer && (dice.oneIn(2) || scope.depth === MOST_DEPTH)) this.#scope = scope.outer;
    else if (dice.oneIn(2)) {
      const block = `distinct !DILexicalBlock(scope: ${scope.node}, file: ${metadata.file}, line: ${this.#line})`;
      this.#enter(metadata.add(block), scope.inlinedAt, scope);
    } else {
      if (this.#callees.length === 0 || dice.oneIn(2)) {
        this.#callees.push(metadata.subprogram(`inlined${this.#callees.length}`, this.#line));
      }
      this.#enter(dice.pick(this.#callees), metadata.add(`distinct ${this.#location()}`), scope);
    }
  }

  #location(hasNoLine = false): string {
    const { node, inlinedAt } = this.#scope;
    const place = hasNoLine ? "line: 0" : `line: ${this.#line}, column: ${this.dice.below(80)}`;
    return `!DILocation(${place}, scope: ${node}${inlinedAt ? `, inlinedAt: ${inlinedAt}` : ""})`;
  }

  #variable(name: string, type: Type, argument = 0): string {
    const { metadata } = this;
    const place = `scope: ${this.#scope.node}, file: ${metadata.file}, line: ${this.#line}`;
    return metadata.add(`!DILocalVariable(name: "${name}", arg: ${argument}, ${place}, type: ${metadata.type(type)})`);
  }

  #operand(value: Local): string {
    return `${printType(value.type)} %${this.#body.localName(value)}`;
  }

  #record(kind: string, operand: string, variable: string, expression = ""): string {
    const location = this.metadata.add(this.#location());
    return `#dbg_${kind}(${operand}, ${variable}, !DIExpression(${expression}), ${location})`;
  }

  #ownRecord(kind: "value" | "declare", value: Local, type: Type, argument = 0): string {
    return this.#record(kind, this.#operand(value), this.#variable(this.#body.localName(value), type, argument));
  }

  /** `earlier` has the values that the block has made before this one. */
  #recordsFor(instruction: Instruction, value: Local, earlier: readonly Local[]): string[] {
    const { dice, metadata } = this;
    if (instruction.opcode === "alloca") return [this.#ownRecord("declare", value, instruction.allocated)];
    if (dice.oneIn(4)) return [];
    if (dice.oneIn(2)) return [this.#ownRecord("value", value, value.type)];

    const { type } = value;
    const { variables } = this.#scope;
    if (!variables.has(type)) variables.set(type, this.#variable(`shared${metadata.lines.length}`, type));
    const assign = (operand: string, expression?: string): string[] => [
      this.#record("value", operand, variables.get(type)!, expression),
    ];
    const operand = this.#operand(value);
    if (dice.oneIn(8)) return assign(`${printType(type)} ${dice.pick(["poison", "zeroinitializer"])}`);
    if (type.kind !== "integer" || type.bits < 16 || type.bits > 64 || dice.oneIn(2)) return assign(operand);
    const other = earlier.findLast((each) => each.type === type);
    if (other && dice.oneIn(2)) {
      const difference = "DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_minus, DW_OP_stack_value";
      return assign(`!DIArgList(${operand}, ${this.#operand(other)})`, difference);
    }
    if (dice.oneIn(2)) return assign(operand, `DW_OP_plus_uconst, ${dice.below(200)}, DW_OP_stack_value`);
    return assign(operand, `DW_OP_LLVM_fragment, ${8 * dice.below(type.bits >> 3)}, 8`);
  }
}

/**
 * Annotates the functions whose names start with `f`, as those of random programs do. `layout` is the target's.
 *
 * Requires: no instruction takes more than a line, and the module has no debug information yet.
 */
export function withDebugInfo(source: string, dice: Dice, layout: string): string {
  const module = parseModule(source, () => layout);
  const metadata = new Metadata(module.layout);
  const annotator = new Annotator(source, metadata, dice);
  for (const global of module.globals) {
    if (global.kind === "function" && global.readBody && global.name.startsWith("f")) annotator.annotate(global);
  }
  const { edits } = annotator;
  const pieces = edits.map(([offset, text], i) => source.slice(edits[i - 1]?.[0] ?? 0, offset) + text);
  const annotated = pieces.join("") + source.slice(edits.at(-1)?.[0] ?? 0);
  const versions = [
    metadata.add('!{i32 2, !"Debug Info Version", i32 3}'),
    metadata.add(`!{i32 7, !"Dwarf Version", i32 ${dice.pick([5, 5, 4])}}`),
  ];
  const flags = /^!llvm\.module\.flags = !\{(.*)\}$/m;
  return [
    annotated.replace(flags, ""),
    `!llvm.dbg.cu = !{${metadata.unit}}`,
    `!llvm.module.flags = !{${[flags.exec(source)?.[1] || [], versions].flat().join(", ")}}`,
    ...metadata.lines,
    "",
  ].join("\n");
}

/** Undoes `withDebugInfo`, also after `opt`. The nodes stay, but nothing mentions them. */
export function withoutDebugInfo(source: string): string {
  return source.replace(/#dbg_.*|,? !dbg !\d+|^!llvm\.dbg\.cu = .*/gm, "");
}
