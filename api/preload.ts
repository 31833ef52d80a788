/**
 * Supplies every part that is otherwise loaded on demand.
 *
 * @module
 */

import "../targets/preload.ts";
import * as linker from "./link.ts";
import { LINKER } from "./parts.ts";

LINKER.supply(linker);
