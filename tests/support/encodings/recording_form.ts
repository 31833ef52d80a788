/** Stands in for core/machine/form.ts, through the import map, to learn of every form that is declared. */

import * as real from "../../../core/machine/form.ts?real";

export * from "../../../core/machine/form.ts?real";

/** Each form, with the stack that declared it. */
export const declared = [];

export function form(...parts) {
  declared.push([real.form(...parts), new Error().stack]);
  return declared.at(-1)[0];
}
