/**
 * Which of Apple's systems a triple is for, and from which release on.
 *
 * @module
 */

import type { Deployment } from "../../core/object/mach_o.ts";
import { packedVersion } from "../../core/object/mach_o.ts";
import type { Triple } from "../../core/target/triple.ts";

const FIRST_MACOS_ON_ARM = [11];
const OLDEST_IOS = [12];
/** For simulators and Mac Catalyst. */
const FIRST_IOS_ON_ARM_MACS = [14];

/** Darwin 19 is macOS 10.15, 20 is 11, and 25 is 26. */
function macOsOfDarwin([major]: readonly number[]): readonly number[] {
  return major < 20 ? [10, Math.max(major - 4, 0)] : [major < 25 ? major - 9 : major + 1];
}

function platformOf({ systemName, environment }: Triple, isArm: boolean): Deployment["platform"] {
  if (systemName !== "ios") return "macos";
  if (environment === "macabi") return "macCatalyst";
  return environment === "simulator" || !isArm ? "iossimulator" : "ios";
}

/** A release from before the machine's first is raised to that. */
export function deploymentOf(triple: Triple): Deployment {
  const { architecture, systemName, systemVersion } = triple;
  const isArm = architecture === "arm64" || architecture === "aarch64";
  const platform = platformOf(triple, isArm);
  const first = !isArm || platform === "ios" ? [] : platform === "macos" ? FIRST_MACOS_ON_ARM : FIRST_IOS_ON_ARM_MACS;
  const isAssumed = !systemVersion[0];
  const named = systemName === "darwin" ? macOsOfDarwin(systemVersion) : systemVersion;
  const wanted = isAssumed ? platform === "macos" ? [10, 13] : OLDEST_IOS : named;
  const [major, minor = 0, patch = 0] = packedVersion(wanted) < packedVersion(first) ? first : wanted;
  return { platform, version: [Math.min(major, 0xffff), Math.min(minor, 0xff), Math.min(patch, 0xff)], isAssumed };
}
