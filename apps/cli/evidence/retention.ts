import { HOLD_KINDS, type HoldCover, type HoldKind, type HoldQuery } from '../../../libs/domain/admin.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { refuseShortRetention } from '../../../libs/domain/retention.js';
import { plural } from '../../../libs/domain/text.js';
import { fromMillis, type Instant, secondsBetween } from '../../../libs/domain/time.js';
import type { BackendFlags } from '../options.js';
import { inZone } from '../ask/text.js';
import { withBackend } from '../backend.js';
import { print } from '../terminal.js';

interface CommonFlags extends BackendFlags {
  cluster?: string;
  output?: 'json';
}

export interface PruneFlags extends CommonFlags {
  before?: Instant;
  olderThan?: number;
  keepIds?: number;
  allowShortRetention?: boolean;
  dryRun?: boolean;
}

export interface HoldFlags extends CommonFlags, Partial<Record<HoldKind, string>> {
  reason?: string;
}

function cutoffOf({ before, olderThan }: PruneFlags): Instant {
  if (before !== undefined && olderThan === undefined) return before;
  if (before === undefined && olderThan !== undefined) return fromMillis(Date.now() - olderThan * 1000);
  throw new PodtrailError('BAD_INPUT', 'Give either --before or --older-than, such as --older-than 400d.');
}

/** The store checks the times too, but cannot name the flags. */
function refuseSlips({ before, olderThan, keepIds, allowShortRetention, dryRun }: PruneFlags): void {
  if (allowShortRetention || dryRun) return;
  const ago = before === undefined ? undefined : secondsBetween(before, fromMillis(Date.now()));
  for (const [flag, seconds] of Object.entries({ '--older-than': olderThan, '--before': ago, '--keep-ids': keepIds }))
    refuseShortRetention(flag, seconds, '--allow-short-retention');
}

export async function runPrune(flags: PruneFlags): Promise<void> {
  refuseSlips(flags);
  const query = {
    before: cutoffOf(flags),
    cluster: flags.cluster,
    dryRun: flags.dryRun,
    keepIdsSeconds: flags.keepIds,
    allowShortRetention: flags.allowShortRetention,
  };
  const report = await withBackend(flags, (admin) => admin.prune(query));
  if (flags.output === 'json') return print(JSON.stringify(report, null, 2));
  const { pods, groups, nodes, observations, accessRecords, forgotten, holds, before, dryRun } = report;
  print(
    `${dryRun ? 'Would remove' : 'Removed'} ${plural(pods, 'Pod')}, ${plural(groups, 'group')} and ` +
      `${plural(nodes, 'node')} that ended before ${inZone(before)}: ${plural(observations, 'observation')} in all.`,
  );
  if (accessRecords > 0) print(`The same goes for ${plural(accessRecords, 'record')} of the access log.`);
  if (forgotten > 0)
    print(`The same goes for the ids of ${plural(forgotten, 'observation')} that earlier prunes removed.`);
  if (holds > 0) print(`Kept what is under ${plural(holds, 'legal hold')}.`);
}

function askedOf(flags: HoldFlags): HoldQuery {
  const [asked, another] = HOLD_KINDS.flatMap((kind) => (flags[kind] ? { kind, target: flags[kind] } : []));
  if (asked && !another) return { ...asked, cluster: flags.cluster };
  throw new PodtrailError('BAD_INPUT', 'Give exactly one of --pod, --group and --namespace.');
}

function describeCover({ pods, groups }: HoldCover): string {
  return pods + groups === 0 ? 'nothing' : `${plural(pods, 'Pod')} and ${plural(groups, 'group')}`;
}

export async function runHoldAdd(flags: HoldFlags): Promise<void> {
  const asked = { ...askedOf(flags), reason: flags.reason || undefined };
  const { kind, target, cluster, covers } = await withBackend(flags, (admin) => admin.addHold(asked));
  print(`Holding ${kind} ${target} in ${cluster}. It covers ${describeCover(covers)}.`);
  if (covers.pods + covers.groups === 0) {
    print(
      `No Pod or group of a namespace ${target} is on record, so it keeps only what runs there later. ` +
        'If the name is misspelt, release this hold and place the right one.',
    );
  }
}

export async function runHoldRelease(flags: HoldFlags): Promise<void> {
  const asked = askedOf(flags);
  const { kind, target, cluster } = await withBackend(flags, (admin) => admin.releaseHold(asked));
  print(`Released ${kind} ${target} in ${cluster}.`);
}

export async function runHoldList(flags: HoldFlags): Promise<void> {
  const holds = await withBackend(flags, (admin) => admin.holds({ cluster: flags.cluster }));
  if (flags.output === 'json') return print(JSON.stringify(holds, null, 2));
  const lines = holds.items.map(({ cluster, kind, target, since, covers, reason }) =>
    [cluster, kind, target, inZone(since), `covers ${describeCover(covers)}`, reason].join('  '),
  );
  print(lines.join('\n') || 'There are no legal holds.');
}
