/**
 * The compiler in the command's own process.
 *
 * @module
 */

import { host } from "../api/host.ts";
import { LINKER } from "../api/parts.ts";
import { importPlugin, importTarget } from "../api/outside.ts";
import { loadSource } from "../api/sources.ts";
import { compileWithPool, workersFor } from "../api/workers/parallel.ts";
import { WorkerPool } from "../api/workers/pool.ts";
import { E } from "../core/support/deps.ts";
import { formatError } from "../core/support/diagnostic.ts";
import type { Compiler, Input, Outcome } from "./compiler.ts";
import { workIn } from "./files.ts";
import type { Invocation } from "./flags.ts";
import { observerFor } from "./observer.ts";
import { chooseTriple } from "./triple.ts";

export async function localCompiler(invocation: Invocation, compileModule = compileWithPool): Promise<Compiler> {
  const { tasks, views, pluginModule, architecture } = invocation;
  const { finish, ...observers } = observerFor(invocation);
  const { targetModule } = invocation.options;
  const plain = {
    ...invocation.options,
    target: targetModule ? await importTarget(targetModule) : undefined,
    plugin: pluginModule ? await importPlugin(pluginModule) : undefined,
    defaultTriple: host.build.target,
  };
  const pool = new WorkerPool();
  pool.grow(workersFor(tasks.reduce((sum, { input }) => sum + workIn(input), 0), { ...plain, ...observers }));

  async function compile({ bytes, fileName, onProgress }: Input): Promise<Outcome> {
    const source = await loadSource(bytes);
    const options = { ...plain, triple: chooseTriple(plain.triple, architecture, source), fileName };
    if (views) {
      const { writeViews } = await import("./explore.ts");
      const isOnlyShown = tasks[0].output === undefined;
      const errors = await writeViews(bytes, views, { ...options, ...isOnlyShown && observers });
      if (errors.length > 0) return { messages: errors.map(formatError) };
      if (isOnlyShown) return { messages: [], product: "" };
    }
    const product = await compileModule(pool, source, {
      ...options,
      ...observers,
      onProgress: observers.observe ? undefined : onProgress,
    });
    return E.isLeft(product) ? { messages: [formatError(product.left)] } : { messages: [], product: product.right };
  }

  async function link(inputs: readonly Input[]): Promise<Outcome> {
    if (inputs.length === 1) return compile(inputs[0]);
    await LINKER.load();
    const sources = [];
    for (const { bytes, fileName } of inputs) sources.push({ source: await loadSource(bytes), fileName });
    const image = await LINKER.get().linkWithPools(() => pool, sources, {
      ...plain,
      ...observers,
      triple: chooseTriple(plain.triple, architecture, sources[0].source),
      onProgress: observers.observe ? undefined : inputs[0].onProgress,
    });
    return E.isLeft(image) ? { messages: [formatError(image.left)] } : { messages: [], product: image.right };
  }

  return { compile, link, summarize: finish, [Symbol.dispose]: () => pool[Symbol.dispose]() };
}
