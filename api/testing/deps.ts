/**
 * The library that only testing loads.
 *
 * @module
 */

export * as fc from "npm:fast-check@4.11.1";
