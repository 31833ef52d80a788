import { nativeTest } from "../../../support/toolchain.ts";
import { checkVectorPrograms } from "../../../support/vector_programs.ts";

nativeTest(
  "random work on vectors keeps every lane that is looked at",
  (machine) => checkVectorPrograms(machine, 1, 40),
);
