/**
 * Supplies every part that is otherwise loaded on demand.
 *
 * @module
 */

import "../targets/preload.ts";
import * as linker from "./link/link.ts";
import { LINKER } from "./link/part.ts";

LINKER.supply(linker);
