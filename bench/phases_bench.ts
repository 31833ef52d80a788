/**
 * Each phase by itself, as the pipeline runs it, on the longest function of `programs/numeric.ll`.
 * The clock starts when the phase before it reports, and stops when it does.
 *
 * @module
 */

import { compile, type CompileOptions, type PhaseEvent } from "../mod.ts";

const source = Deno.readTextFileSync(new URL("programs/numeric.ll", import.meta.url));

for (const optLevel of [2, 0] satisfies CompileOptions["optLevel"][]) {
  const events: PhaseEvent[] = [];
  compile(source, { optLevel, observe: (event) => events.push(event) });
  const longest = events.filter(({ phase }) => phase === "parse")
    .reduce((one, other) => other.dump().length > one.dump().length ? other : one);

  events.forEach(({ phase, functionName }, index) => {
    if (functionName !== longest.functionName) return;
    Deno.bench(`-O${optLevel} ${phase}`, { group: `-O${optLevel}`, n: 20, warmup: 20 }, (clock) => {
      let seen = 0;
      const tick = (): void => seen === index ? clock.start() : seen === index + 1 ? clock.end() : undefined;
      tick();
      compile(source, { optLevel, observe: () => (seen++, tick()) });
    });
  });
}
