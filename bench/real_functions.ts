/**
 * The functions of `programs/numeric.c`, at each point that the benchmarks start from. The IR beside
 * it comes from `clang-22 -O2 -fno-ident --target=x86_64-linux-gnu -S -emit-llvm numeric.c`.
 *
 * @module
 */

import "../targets/preload.ts";
import type { Dag } from "../core/dag/dag.ts";
import type { Body } from "../core/ir/instruction.ts";
import { parseModule } from "../core/ir/parse/module.ts";
import { verifyBody } from "../core/ir/verify.ts";
import type { ControlFlow } from "../core/support/control_flow.ts";
import type { Lowering, Target } from "../core/target/target.ts";
import { legalizeOperations } from "../passes/legalize/legalize_operations.ts";
import { legalizeTypes } from "../passes/legalize/types/legalize_types.ts";
import { legalizeVectors } from "../passes/legalize/vectors/legalize_vectors.ts";
import { buildDag } from "../passes/lower/build/build.ts";
import { combine, simplifierFor } from "../passes/optimize/combine/combine.ts";

export interface RealFunction {
  readonly lowering: Lowering;
  readonly body: Body;
  readonly flow: ControlFlow;
  readonly legalized: Dag;
  readonly combined: Dag;
}

export function realFunctions(target: Target): RealFunction[] {
  const source = Deno.readTextFileSync(new URL("programs/numeric.ll", import.meta.url));
  const module = parseModule(source, () => target.dataLayout);
  const { layout } = module;
  return module.globals.flatMap((owner) => {
    if (owner.kind !== "function" || !owner.readBody) return [];
    const lowering: Lowering = {
      target,
      options: {},
      module,
      layout,
      pointer: layout.pointer(),
      function: owner,
      meter: { count: 0 },
    };
    const body = owner.readBody();
    const flow = verifyBody(owner, body);
    const built = buildDag(body, flow, lowering, simplifierFor(lowering, "early"));
    const legalized = legalizeOperations(legalizeTypes(legalizeVectors(built, lowering), lowering), lowering);
    return [{ lowering, body, flow, legalized, combined: combine(legalized, lowering, "late") }];
  });
}
