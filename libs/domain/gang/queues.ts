// The queues that stand between a group and its admission, as they were at an instant.
import type { AnyQueue } from '../group/queues.js';
import { bornAt } from '../objects/lives.js';
import type { DatedObject, ObjectOf } from '../objects/model.js';
import type { QueueObject, QueueStatus, QueueSystem } from '../queue/model.js';
import { queueStatusOf, standingOf } from '../queue/status.js';
import type { Instant } from '../time.js';
import type { ShutQueue } from './responses.js';

export type QueueVersions = readonly DatedObject<AnyQueue>[];

/** By name, each queue's states during a wait and some on each side of it. */
export interface QueueRecord {
  system: QueueSystem;
  local: ReadonlyMap<string, readonly DatedObject<ObjectOf<'localQueue'>>[]>;
  wide: ReadonlyMap<string, readonly DatedObject<QueueObject>[]>;
  /** Some cluster-wide queue of this system is on record. */
  recorded: boolean;
}

export interface QueuesAt {
  /** Of the cluster-wide one. */
  name: string | null;
  status: QueueStatus | undefined;
  /** It is on record as made by then, even if its state of that time is not. */
  born: boolean;
  shut: ShutQueue | null;
  /** The kinds of those that are on record as open. */
  open: string[];
}

export const wideKindOf = (system: QueueSystem): string => (system === 'kueue' ? 'ClusterQueue' : 'Queue');

/** `Open`, `Missing`, or the system's word for why it admits nothing. */
export function stateOf({ object, removed }: DatedObject<AnyQueue>): string {
  if (removed) return 'Missing';
  const { state, reason } = standingOf(object);
  return state === 'Open' ? state : (reason ?? state);
}

const placeAt = (versions: QueueVersions, at: Instant): number => versions.findLastIndex((each) => each.at <= at);

/** Undefined if the record does not reach that far back. */
function standingAt(versions: QueueVersions, at: Instant): Omit<ShutQueue, 'kind' | 'name'> | undefined {
  const place = placeAt(versions, at);
  if (place < 0) return versions[0]?.change === 'created' ? { state: 'Missing', since: null, actor: null } : undefined;
  const state = stateOf(versions[place]!);
  const before = versions.slice(0, place).findLastIndex((each) => stateOf(each) !== state);
  const first = versions[before + 1]!;
  if (before < 0 && first.change !== 'created') return { state, since: null, actor: null };
  // A status is written by the queue's controller, whoever asked for the change.
  return { state, since: first.at, actor: first.change === 'status' ? null : (first.actor ?? null) };
}

/** `named` is the queue that the group names, and `usual` its cluster-wide one, if no LocalQueue on record says. */
export function queuesAt(record: QueueRecord, named: string | undefined, usual: string | null, at: Instant): QueuesAt {
  const { system, local, wide } = record;
  const locals = (system === 'kueue' && named !== undefined && local.get(named)) || [];
  const name = system === 'kueue' ? (locals[placeAt(locals, at)]?.object.clusterQueue ?? usual) : (named ?? usual);
  const versions = (name !== null && wide.get(name)) || [];
  const standings = [
    { kind: 'LocalQueue', name: named ?? '', standing: standingAt(locals, at) },
    { kind: wideKindOf(system), name: name ?? '', standing: standingAt(versions, at) },
  ].flatMap(({ standing, ...queue }): ShutQueue[] => (standing ? [{ ...queue, ...standing }] : []));
  const held = versions[placeAt(versions, at)];
  return {
    name,
    status: held && !held.removed ? queueStatusOf(held.object) : undefined,
    born: versions.some(({ object }) => bornAt(object) <= at),
    shut: standings.find(({ state }) => state !== 'Open') ?? null,
    open: standings.filter(({ state }) => state === 'Open').map(({ kind }) => kind),
  };
}
