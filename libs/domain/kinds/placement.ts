import { z } from 'zod';
import * as f from './fields.js';

/** The fields that decide where a Pod may go, and that a workload's template has too. */
export const placement = {
  labels: f.labels,
  /** Left out for `default-scheduler`. */
  scheduler: f.name,
  priorityClass: f.text,
  /** What the scheduler counts: containers, init containers, sidecars, Pod-level requests and overhead. */
  requests: f.amounts,
  /** Its ResourceClaims. */
  claims: f.texts,
  /** Each as `port/protocol`, with `@address` if it is for one address. */
  hostPorts: f.texts,
  /** The PersistentVolumeClaims that it mounts. A Pod's include those of its ephemeral volumes. */
  volumeClaims: f.texts,
  nodeSelector: f.labels,
  affinity: f.json,
  /**
   * Each as `key=value:effect/seconds`, less the parts that it lacks. `key` is for any value and `key=` for the empty
   * one, but a Pod version without an `edition` has `key` for both.
   */
  tolerations: f.texts,
  spread: f.json,
  gates: f.texts,
};

/** The kinds of Pod that a gang is made of. `template` is of one Pod, and has no labels. */
export const podSets = z.array(f.shape({ name: f.name, count: f.int }, { template: f.shape({}, placement) }));
