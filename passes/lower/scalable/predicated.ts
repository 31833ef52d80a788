/**
 * The vector-predicated intrinsics, `llvm.vp.*`, on scalable vectors. An access hands its length on. For anything else that
 * the target declines, the length becomes part of the mask.
 *
 * @module
 */

import { accessAt } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, i32 } from "../../../core/dag/value_type.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { immediate } from "../build/intrinsics/intrinsic.ts";
import * as vp from "../build/intrinsics/rare/unpredicated.ts";
import { accessedAddress } from "../build/pointers.ts";
import { buildLoad, buildStore } from "./accesses.ts";
import { spreadOf } from "./addresses.ts";
import type { ScalableIntrinsic, Site } from "./intrinsics.ts";
import * as lanes from "./lanes.ts";
import { gather, loadVector, type Place, scatter, storeVector } from "./memory.ts";
import { buildOperation } from "./operations.ts";
import { wholeOf } from "./parts.ts";
import { leadingFalse, orderedSum, reduce } from "./reductions.ts";

type Table = Readonly<Record<string, ScalableIntrinsic>>;

/** The mask and the length, which are a call's last arguments. */
function predicatesOf({ call }: Site): [mask: Value, length: Value] {
  return call.operands.slice(-2) as [Value, Value];
}

function lengthOf({ values, s }: Site, length: Value): Node {
  return s.b.resize(values.node(length), s.lowering.pointer, Op.sext);
}

/** The lanes that the mask has, within the length. */
function activeOf(site: Site, [mask, length]: readonly Value[] = predicatesOf(site)): Parts {
  const { s, values } = site;
  const body = lanes.laneMask(s, values.typeOf(mask).leastLanes, s.index(0), lengthOf(site, length));
  return s.lanewise(Op.and, i1, [body, values.members(mask)]);
}

/** For the pointer that is argument number `at`. */
function placeOf(site: Site, at: number, data: Value | Site["call"]): Omit<Place, "address"> {
  const { values, call } = site;
  const [mask, length] = predicatesOf(site);
  const access = vp.predicatedAccess(call, at, values.typeOf(data).element);
  return { mask: values.members(mask), length: lengthOf(site, length), access };
}

function stridedPlace(site: Site, at: number, data: Value | Site["call"]): Place {
  const { values, s, call, argument } = site;
  const place = placeOf(site, at, data);
  return {
    ...place,
    access: accessAt(place.access, values.typeOf(data).element.bits / 8),
    address: accessedAddress(values, call.operands[at + 1]),
    stride: s.b.resize(argument(at + 1)[0], s.lowering.pointer, Op.sext),
  };
}

/** A load that may stop early need do only the first lane. */
function loadFirstFault(site: Site): readonly Node[] {
  const { values, s, call } = site;
  const data = { type: call.type.kind === "struct" ? call.type.fields[0] : call.type } as Value;
  const place = placeOf(site, 0, data);
  const length = s.b.binary(Op.umin, place.length!, 1);
  const address = accessedAddress(values, call.operands[1]);
  return [...loadVector(s, values.typeOf(data), { ...place, address, length }), s.b.resize(length, i32)];
}

function accesses(): Table {
  return {
    "vp.load": ["any ptr bool i32", (site) => {
      const { values, call, type } = site;
      const [mask, length] = predicatesOf(site);
      return buildLoad(
        values,
        call,
        call.operands[1],
        vp.predicatedAccess(call, 0, type.element),
        mask,
        undefined,
        length,
      );
    }],
    "vp.store": ["void any ptr bool i32", (site) => {
      const { values, call } = site;
      const [, stored, pointer] = call.operands;
      const access = vp.predicatedAccess(call, 1, values.typeOf(stored).element);
      return buildStore(values, stored, pointer, access, ...predicatesOf(site));
    }],
    "vp.load.ff": ["{any,i32} ptr bool i32", loadFirstFault],
    "vp.gather": ["any pointers bool i32", (site) => {
      const { values, s, call, type } = site;
      return gather(s, type, spreadOf(values, call.operands[1]), placeOf(site, 0, call));
    }],
    "vp.scatter": ["void any pointers bool i32", (site) => {
      const { values, s, call: { operands }, argument } = site;
      scatter(s, argument(0), spreadOf(values, operands[2]), placeOf(site, 1, operands[1]));
      return [];
    }],
    "experimental.vp.strided.load": [
      "any ptr size bool i32",
      (site) => loadVector(site.s, site.type, stridedPlace(site, 0, site.call)),
    ],
    "experimental.vp.strided.store": ["void any ptr size bool i32", (site) => {
      storeVector(site.s, site.argument(0), stridedPlace(site, 1, site.call.operands[1]));
      return [];
    }],
  };
}

function fold(name: string, op: Op): ScalableIntrinsic {
  return [vp.foldSignature(name), (site) => {
    const { s, call, type, argument } = site;
    vp.checkFold(call);
    const [start] = argument(0);
    const neutral = vp.neutralOf(op, type);
    const filler = s.splat(wholeOf(argument(1)), neutral === undefined ? start : s.b.constant(type, neutral));
    const kept = s.lanewise(Op.select, type, [activeOf(site), argument(1), filler]);
    return [op === Op.fadd ? orderedSum(s, start, kept) : s.b.binary(op, start, reduce(s, op, kept))];
  }];
}

function splice(site: Site): Parts {
  const { s, call, argument } = site;
  const offset = immediate(call, 2) | 0;
  const length = lengthOf(site, call.operands[5]);
  // The first vector's lanes move up to its end, where the second's follow them.
  const first = lanes.splice(s, argument(0), argument(0), length, false);
  const kept = offset < 0 ? s.index(-offset) : s.b.offset(length, -offset);
  return lanes.splice(s, first, argument(1), kept, true);
}

function moves(): Table {
  return {
    "vp.select": [
      "any bool any any i32",
      ({ s, type, argument }) => s.lanewise(Op.select, type.element, [0, 1, 2].map(argument)),
    ],
    "vp.merge": ["any bool any any i32", (site) => {
      const { s, type, call: { operands }, argument } = site;
      return s.lanewise(Op.select, type.element, [
        activeOf(site, [operands[1], operands[4]]),
        argument(1),
        argument(2),
      ]);
    }],
    "experimental.vp.reverse": ["any any bool i32", (site) => {
      const reversed = lanes.reverse(site.s, site.argument(0));
      return lanes.splice(site.s, reversed, reversed, lengthOf(site, predicatesOf(site)[1]), true);
    }],
    "experimental.vp.splice": ["any any any i32 bool i32 i32", splice],
    "vp.cttz.elts": ["size int i1 bool i32", (site) => {
      const { s, type, argument } = site;
      const isSet = s.lanewise(Op.setcc, i1, [argument(0), s.filled(argument(0), 0)], Condition.ne);
      const first = leadingFalse(s, s.lanewise(Op.and, i1, [isSet, argument(2)]));
      return [s.b.resize(s.b.binary(Op.umin, first, lengthOf(site, predicatesOf(site)[1])), type)];
    }],
  };
}

/** `plain` has the intrinsics that are not predicated. */
export function predicatedIntrinsics(plain: Table): Table {
  const instruction = (signature: string, opcode: Operation["opcode"]): ScalableIntrinsic => [
    signature,
    ({ values, call }) => buildOperation(values, vp.unpredicatedOperation(call, opcode)),
  ];
  const intrinsic = ([signature, build]: ScalableIntrinsic): ScalableIntrinsic => [
    vp.predicated(signature),
    (site) => build({ ...site, call: vp.unpredicatedCall(site.call) }),
  ];
  return {
    ...Object.fromEntries([
      ...vp.predicatedInstructions().map(([name, signature, opcode]) => [name, instruction(signature, opcode)]),
      ...vp.predicatedIntrinsics().flatMap(([name, own]) => own in plain ? [[name, intrinsic(plain[own])]] : []),
      ...Object.entries(vp.PREDICATED_FOLDS).map(([name, op]) => [`vp.reduce.${name}`, fold(name, op)]),
    ]),
    ...accesses(),
    ...moves(),
  };
}
