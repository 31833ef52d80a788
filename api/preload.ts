/**
 * Supplies every part that is otherwise loaded on demand.
 *
 * @module
 */

import "../targets/preload.ts";
import { C_LOWERING, TARGETS } from "../core/ir/builder/c/part.ts";
import * as cLowering from "../core/ir/builder/c/source.ts";
import { findCTarget } from "./unit.ts";
import { DESCRIBER } from "../core/ir/builder/debug/part.ts";
import * as describer from "../core/ir/builder/debug/source.ts";
import * as gdb from "./jit/native/gdb.ts";
import * as shims from "./jit/native/shims.ts";
import * as linker from "./link.ts";
import { GDB, LINKER, SHIMS } from "./parts.ts";

LINKER.supply(linker);
GDB.supply(gdb);
SHIMS.supply(shims);
DESCRIBER.supply(describer);
C_LOWERING.supply(cLowering);
TARGETS.find = findCTarget;
