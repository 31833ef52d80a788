/**
 * The processors and features that llc 22 lists, those that change our code, and those that we refuse.
 *
 * @module
 */

import { codeModelOf, type Extensions, type ProcessorNames } from "../kit/mod.ts";

const V9 = "generic v9 ultrasparc ultrasparc3 niagara niagara2 niagara3 niagara4";
const OLDER = `at697e at697f f934 gr712rc gr740 hypersparc leon2 leon3 leon4 ma2080 ma2085 ma2100 ma2150 ma2155 ma2450
  ma2455 ma2480 ma2485 ma2x5x ma2x8x myriad2 myriad2.1 myriad2.2 myriad2.3 sparclet sparclite sparclite86x supersparc
  tsc701 ut699 v7 v8`;

const RESERVABLE = "g1 g2 g3 g4 g5 g6 g7 i0 i1 i2 i3 i4 i5 l0 l1 l2 l3 l4 l5 l6 l7 o0 o1 o2 o3 o4 o5";

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: `${V9} ${OLDER}`,
  features: `64bit crypto deprecated-v8 detectroundchange fix-tn0009 fix-tn0010 fix-tn0011 fix-tn0012 fix-tn0013
    fixallfdivsqrt hard-quad-float hasleoncasa hasumacsmac insertnopload leon leoncyclecounter leonpwrpsr no-fmuls
    no-fsmuld no-predictor osa2011 popc slow-rdpc soft-float soft-mul-div ua2005 ua2007 v8plus v9 vis vis2 vis3
    ${RESERVABLE.replace(/\w+/g, "reserve-$&")}`,
};

export const REFUSED_PROCESSORS: RegExp = new RegExp(`^(${OLDER.split(/\s+/).join("|")})$`);

/** g6 and g7 are never allocated anyway. */
export const REFUSED_FEATURES =
  /^(-(64bit|v9)|\+(soft-.*|no-fs?mul[sd]|fix.*|insertnopload|detectroundchange|reserve-(?!g[67]).*))$/;

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: new Map(),
  ofCpu: (cpu) => /^niagara[234]$/.test(cpu) ? ["popc"] : [],
  ofModule: (module) => codeModelOf(module) === "large" ? ["+large-model"] : [],
  derived: (_, { options }) => (options.relocationModel ?? "pic") === "pic" ? [] : ["absolute"],
  used: ["popc", "large-model"],
};
