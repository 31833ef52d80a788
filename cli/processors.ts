/**
 * `-mcpu=help` and `-mattr=help`.
 *
 * @module
 */

import { host } from "../api/host.ts";
import { whenLoaded } from "../core/support/on_demand.ts";
import { NO_POSITION } from "../core/support/refusal.ts";
import { targetFor } from "../targets/registry.ts";
import { withArchitecture } from "../targets/triple.ts";
import type { Invocation } from "./flags.ts";
import { hostTripleFor } from "./triple.ts";

/** In llc's layout, which scripts cut up. No input is read, so only the flags choose the target. */
export async function listProcessors({ options, architecture }: Invocation): Promise<string> {
  const given = options.triple ?? host.build.target;
  const triple = !architecture
    ? given
    : options.triple
    ? withArchitecture(given, architecture)
    : hostTripleFor(architecture);
  const { names } = await whenLoaded(() => targetFor(triple, NO_POSITION));
  const rows = (list: string | undefined, describe: (name: string) => string): string =>
    (list?.split(/\s+/) ?? []).map((name) => `  ${name.padEnd(32)} - ${describe(name)}.\n`).join("");
  return `Available CPUs for this target:

${rows(names?.processors, (name) => `Select the ${name} processor`)}
Available features for this target:

${rows(names?.features, (name) => `Turn ${name} on or off`)}
Turn a feature on with -mattr=+NAME, and off with -mattr=-NAME.
`;
}
