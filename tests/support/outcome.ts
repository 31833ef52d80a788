import { compile, type CompileOptions } from "../../mod.ts";

/** The assembly, or the refusal as "line: message". */
export function outcome(ir: string, options?: CompileOptions) {
  const result = compile(ir, { verify: true, ...options });
  return result._tag === "Left" ? `${result.left.line}: ${result.left.message}` : result.right;
}

/** The lines that give a module these flags. A value is a number or a string. */
export function moduleFlags(flags: Record<string, number | string>) {
  const nodes = Object.entries(flags).map(([name, value]) =>
    `!{i32 1, !"${name}", ${typeof value === "number" ? `i32 ${value}` : `!"${value}"`}}`
  );
  const numbers = nodes.map((_, i) => `!${900 + i}`);
  return `\n!llvm.module.flags = !{${numbers}}\n${nodes.map((node, i) => `${numbers[i]} = ${node}\n`).join("")}`;
}
