/**
 * What one function's code may use, as its triple and its features decide.
 *
 * @module
 */

import type { Features } from "../../core/target/features.ts";
import type { FloatAbi } from "../../core/target/triple.ts";
import { FLOAT_UNIT, FUSING_UNIT, SINGLE_UNIT } from "./features.ts";

/** Which of the standard's variants the system follows. */
export interface System {
  readonly isBareEabi: boolean;
  readonly floatAbi: FloatAbi;
}

export interface Subtarget {
  readonly isBareEabi: boolean;
  /** Floats are passed in VFP registers, unless a function names the base standard. */
  readonly isHardFloat: boolean;
  readonly isThumb: boolean;
  /** It is of the M profile, which runs only Thumb code. */
  readonly isMicrocontroller: boolean;
  readonly hasFloatUnit: boolean;
  /** The float unit computes with doubles. One that does not can still hold and move them. */
  readonly hasDoubles: boolean;
  /** The float unit fuses a multiplication with an addition. */
  readonly fuses: boolean;
  readonly hasDivide: boolean;
  /** Those that make a difference to the code. */
  readonly features: Features;
}

export function subtargetOf({ isBareEabi, floatAbi }: System, features: Features): Subtarget {
  const isHardFloat = floatAbi === "hard";
  const isMicrocontroller = features.has("mclass");
  const isThumb = isMicrocontroller || features.has("thumb-mode");
  const isSoft = features.has("soft-float") || features.has("use-soft-float");
  const hasFloatUnit = isHardFloat || !isSoft && features.has(isMicrocontroller ? SINGLE_UNIT : FLOAT_UNIT);
  return {
    isBareEabi,
    isHardFloat,
    isThumb,
    isMicrocontroller,
    hasFloatUnit,
    hasDoubles: hasFloatUnit && (!isMicrocontroller || features.has("fp64")),
    fuses: hasFloatUnit && features.has(isMicrocontroller ? "vfp4d16sp" : FUSING_UNIT),
    hasDivide: features.has(isThumb ? "hwdiv" : "hwdiv-arm"),
    features,
  };
}
