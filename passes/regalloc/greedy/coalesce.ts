/**
 * Gathers values into bundles. Two that a move would join are merged, hottest move first, unless
 * their bundles are ever live together. A tie that is only preferred stays a hint: merging for it makes
 * ranges longer, and measurably no better.
 *
 * @module
 */

import { NO_SLOT } from "../../../core/machine/code.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Banks } from "./banks.ts";
import { type Bundle, DEF, firstEndingAfter, MOVED_USE, type Segment, type Site, type Value } from "./ranges.ts";
import type { Sites } from "./sites.ts";
import { BEFORE } from "./timeline.ts";

const NO_SITES = listOf<Site>(0);

export function coalesce({ values, sites, earlyArguments }: Sites, banks: Banks, mayMerge: boolean): Bundle[] {
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value.segments.length === 0) continue;
    // deno-fmt-ignore
    value.bundle = {
      values: [value], segments: value.segments, sites: NO_SITES, siteCount: 0, bank: value.class.bank,
      mask: banks.maskOf(value.class), register: NO_REGISTER, isSplit: false, slot: NO_SLOT,
    };
  }

  const moves: Site[] = [];
  for (let i = 0; i < sites.length && mayMerge; i++) {
    const { kind, value, partner } = sites[i];
    if (
      kind === MOVED_USE && value.bundle !== undefined && partner?.bundle !== undefined && partner.remat === undefined
    ) moves.push(sites[i]);
  }
  if (moves.length > 1) moves.sort(hottestFirst);
  for (let i = 0; i < moves.length; i++) tryMerge(moves[i].value.bundle!, moves[i].partner!.bundle!);
  for (let i = 0; i < earlyArguments.length; i++) {
    const { value, remat } = earlyArguments[i];
    if (value.bundle!.values.length > 1 || value.lastUse!.previous !== undefined) continue;
    value.remat = remat;
    value.bundle = value.lastUse = undefined;
    value.segments = [];
  }
  return listBundles(values, sites);
}

/** Also gives each its sites. */
function listBundles(values: readonly Value[], sites: readonly Site[]): Bundle[] {
  for (let i = 0; i < sites.length; i++) {
    const site = sites[i];
    const { bundle } = site.value;
    if (bundle !== undefined && !isInternal(site, bundle)) bundle.siteCount++;
  }
  const bundles: Bundle[] = [];
  for (let i = 0; i < values.length; i++) {
    const { bundle } = values[i];
    if (bundle === undefined || bundle.values[0] !== values[i]) continue;
    bundles.push(bundle);
    bundle.sites = listOf(bundle.siteCount);
    bundle.siteCount = 0;
  }
  for (let i = 0; i < sites.length; i++) {
    const site = sites[i];
    const { bundle } = site.value;
    if (bundle !== undefined && !isInternal(site, bundle)) insertInOrder(bundle.sites, bundle.siteCount++, site);
  }
  return bundles;
}

function hottestFirst(a: Site, b: Site): number {
  return a.frequency > b.frequency ? -1 : a.frequency < b.frequency ? 1 : 0;
}

/** An edge's move within one bundle is no use or def of the bundle. */
function isInternal({ kind, from, partner }: Site, bundle: Bundle): boolean {
  return partner?.bundle === bundle && (kind > DEF || kind === MOVED_USE && (from & 3) !== BEFORE);
}

function insertInOrder(sites: Site[], count: number, site: Site): void {
  let at = count;
  for (; at > 0 && sites[at - 1].from > site.from; at--) sites[at] = sites[at - 1];
  sites[at] = site;
}

function tryMerge(a: Bundle, b: Bundle): void {
  if (a === b || a.bank !== b.bank) return;
  // Narrowing a class is worth it only down to one of the two.
  const mask = a.mask & b.mask;
  if (mask !== a.mask && mask !== b.mask) return;
  const large = a.segments.length >= b.segments.length ? a : b;
  const small = large === a ? b : a;
  if (overlap(small.segments, large.segments)) return;
  large.segments = merge(small.segments, large.values.length === 1 ? large.segments.slice() : large.segments);
  large.mask = mask;
  for (let i = 0; i < small.values.length; i++) {
    small.values[i].bundle = large;
    large.values.push(small.values[i]);
  }
}

function overlap(few: readonly Segment[], many: readonly Segment[]): boolean {
  for (let i = 0; i < few.length; i++) {
    const next = firstEndingAfter(many, few[i].from);
    if (next < many.length && many[next].from < few[i].to) return true;
  }
  return false;
}

/** Merges in place from the back, so that growing a long chain at its end is cheap. */
function merge(few: readonly Segment[], many: Segment[]): Segment[] {
  if (few.length <= 4 && many.length > 32) {
    for (let i = 0; i < few.length; i++) many.splice(firstEndingAfter(many, few[i].from), 0, few[i]);
    return many;
  }
  let old = many.length - 1;
  for (let i = 0; i < few.length; i++) many.push(few[i]);
  for (let i = few.length - 1, at = many.length - 1; i >= 0; at--) {
    many[at] = old >= 0 && many[old].from > few[i].from ? many[old--] : few[i--];
  }
  return many;
}
