import { AARCH64_MEANINGS } from "../../../targets/aarch64/meanings/meanings.ts";
import { assertOperationsAgree } from "../../support/meanings/closures.ts";

Deno.test("operations mean to the prover what they mean to the compiler", () => {
  assertOperationsAgree({ meanings: AARCH64_MEANINGS });
});
