import { stringify } from 'yaml';
import { messageOf } from '../../../libs/domain/errors.js';
import { poolLabels } from '../../../libs/domain/rollout/pools.js';
import { probePod, type ProbeOptions } from '../../../libs/domain/rollout/probe.js';
import type { QueryFlags } from '../ask/flags.js';
import { withBackend } from '../backend.js';
import { print, printError } from '../terminal.js';
import { required } from './flags.js';

export type ProbeFlags = QueryFlags & Partial<Omit<ProbeOptions, 'poolLabels' | 'decoys'>> & { poolLabel?: string };

type Placement = Pick<ProbeOptions, 'poolLabels' | 'decoys'>;

const MAX_DECOYS = 10;

/** The record knows which label names the pool, and which of its nodes lack the feature. A probe can do without. */
async function placementOf(flags: ProbeFlags, feature: string, pool: string): Promise<Placement> {
  const { cluster, poolLabel, scheduler } = flags;
  const placement: Placement = { poolLabels: poolLabels(poolLabel) };
  try {
    await withBackend(flags, async (source) => {
      const known = await source.features({ cluster, poolLabel });
      const labels = known.pools.flatMap(({ name, label }) => (name === pool && label ? [label] : []));
      if (labels.length === 0) printError(`No node of pool ${pool} is on record, so the probe may never be bound.`);
      placement.poolLabels = labels.length > 0 ? labels : poolLabels(known.poolLabel ?? undefined);
      if (!scheduler) return;
      const { pools } = await source.rollout({ cluster, feature, pool, poolLabel });
      placement.decoys = pools.flatMap(({ missingNodes }) => missingNodes).slice(0, MAX_DECOYS);
    });
  } catch (error) {
    const named = flags.source ?? flags.server ?? flags.data ?? flags.databaseUrl;
    if (named) printError(`The probe was made without the record. ${messageOf(error)}`);
  }
  return placement;
}

export async function runProbe(flags: ProbeFlags): Promise<void> {
  const [feature, pool] = [required('feature', flags.feature), required('pool', flags.pool)];
  const pod = probePod({ ...flags, feature, pool, ...(await placementOf(flags, feature, pool)) });
  // kubectl reads YAML 1.1, in which a pool named "on" or "no" must be quoted.
  print(flags.output === 'json' ? JSON.stringify(pod, null, 2) : stringify(pod, { version: '1.1' }).trimEnd());
}
