/**
 * Forms that are declared when they are first needed.
 *
 * @module
 */

import type { Form } from "../../core/machine/form.ts";

const forms = new Map<string, Form>();

/** The form that `key` stands for, which is made once. */
export function remembered(key: string, make: () => Form): Form {
  if (!forms.has(key)) forms.set(key, make());
  return forms.get(key)!;
}
