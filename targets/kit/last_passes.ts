/**
 * The last passes over placed code, which few machines have. Each is loaded only for those.
 *
 * @module
 */

import type { Machine } from "../../core/machine/machine.ts";
import type { DelayRules } from "../../passes/machine/delay/hazards.ts";
import type { Issue, PacketRules } from "../../passes/machine/packets/rules.ts";
import { DELAY_SLOTS, PACKETS } from "../../passes/parts.ts";
import { lazily } from "./intrinsic_rows.ts";

/** Makes a machine's `fillDelaySlots`. */
export function delaySlotFiller(rules: DelayRules): NonNullable<Machine["fillDelaySlots"]> {
  const pass = lazily(() => DELAY_SLOTS.get().delaySlotFiller(rules));
  return (code, lowering) => pass()(code, lowering);
}

/** Makes a machine's `packetize`, which groups the instructions of optimized code into packets. */
export function packetizer<Own extends Issue>(rules: PacketRules<Own>): NonNullable<Machine["packetize"]> {
  const pass = lazily(() => PACKETS.get().packetizer(rules));
  return (code, lowering) => pass()(code, lowering);
}
