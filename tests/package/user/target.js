/** AArch64, which also counts the functions that this thread compiles. A worker leaves a file at its first. */

import { writeFileSync } from "node:fs";
import { isMainThread } from "node:worker_threads";
import { stockTarget } from "@seldag/seldag";

export const MARK = new URL("worked", import.meta.url);
export const compiled = { count: 0 };

export default {
  ...stockTarget("aarch64"),
  beforeLegalizing(dag) {
    if (compiled.count++ === 0 && !isMainThread) writeFileSync(MARK, "");
    return dag;
  },
};
