// What a group needs to know of its queues: whether they admit at all, and whether they have a quota to be short of.
import type { ObjectOf } from '../objects/model.js';
import { roughTimeOf } from '../objects/times.js';
import type { GroupVersion, Observation, Recorded } from '../observation.js';
import { hasQueues, QUEUE_TYPES, type QueueType } from '../queue/model.js';
import { standingOf } from '../queue/status.js';
import { subjectKey } from '../subject.js';
import { type Instant, instant, later } from '../time.js';

export type AnyQueue = ObjectOf<QueueType | 'localQueue'>;

export const QUEUE_KINDS: readonly string[] = [...Object.values(QUEUE_TYPES), 'localQueue'];

export interface QueueGist {
  open: boolean;
  /** Of a LocalQueue. */
  clusterQueue?: string;
  /** The resources for which a Volcano queue has a capability. Left out if one above it may have others. */
  limited?: string[];
}

/** It holds from `at` until the next. */
export interface QueueStep extends QueueGist {
  at: Instant;
  observations: string[];
}

/** By the queue's subject, oldest first. */
export type QueueCourses = ReadonlyMap<string, readonly QueueStep[]>;

const isQueue = (observation: Observation): observation is AnyQueue => QUEUE_KINDS.includes(observation.type);

/** Of a queue's many versions, few differ in this. A removal counts only if it was watched, since a file does not date it. */
export function queueGistOf({ observation: queue, seen }: Recorded): QueueGist | undefined {
  if (!isQueue(queue)) return undefined;
  if (queue.removed) return seen.via === 'watch' ? { open: false } : undefined;
  const open = standingOf(queue).state === 'Open';
  if (queue.type === 'localQueue') return { open, clusterQueue: queue.clusterQueue };
  if (queue.type !== 'volcanoQueue' || queue.truncated || (queue.parent ?? 'root') !== 'root') return { open };
  return {
    open,
    limited: (queue.quotas ?? []).flatMap(({ resource, limit }) => (limit === undefined ? [] : resource)),
  };
}

/** `versions` are those of one name whose gist differs from that of the one before, in order. */
export function queueStepsOf(versions: readonly Recorded<AnyQueue>[]): QueueStep[] {
  let at = '';
  return versions.flatMap((record, index) => {
    const [gist, { created }] = [queueGistOf(record)!, record.observation];
    const written = roughTimeOf(record);
    if (index > 0 || !created) return { ...gist, at: (at = later(at, written)), observations: [record.id] };
    // A LocalQueue's ClusterQueue never changes, and nothing shows how else a queue stood before it was seen.
    const born = { clusterQueue: gist.clusterQueue, open: true, at: (at = instant(created)), observations: [] };
    return gist.open && !gist.limited
      ? born
      : [born, { ...gist, at: (at = later(at, written)), observations: [record.id] }];
  });
}

/** The subject of the queue that an object names. */
function namedQueueOf({ cluster, system, namespace, queue: name }: GroupVersion): string | undefined {
  if (name === undefined || !hasQueues(system)) return undefined;
  if (system === 'kueue') return subjectKey({ cluster, kind: 'localQueue', namespace, name });
  return subjectKey({ cluster, kind: QUEUE_TYPES[system], namespace: '', name });
}

const clusterQueueKey = (cluster: string, name: string): string =>
  subjectKey({ cluster, kind: 'clusterQueue', namespace: '', name });

/** The subjects of the queues that these versions name, and of those that the `known` among them lead to. */
export function queuesOf(versions: readonly Recorded<GroupVersion>[], known: QueueCourses): string[] {
  const distinct = new Map(versions.map(({ observation }) => [observation.queue, observation]));
  const keys = [...distinct.values()].flatMap((version) => {
    const named = namedQueueOf(version);
    const behind = (known.get(named ?? '') ?? []).flatMap(({ clusterQueue }) => clusterQueue ?? []);
    return named ? [named, ...behind.map((name) => clusterQueueKey(version.cluster, name))] : [];
  });
  return [...new Set(keys)].sort();
}

export interface QueueView {
  /** The cluster-wide one's. */
  name: string | null;
  /** False only if one of them is on record as closed, stopped, broken or deleted. */
  open: boolean;
  limited?: string[];
}

/** How the queues of an object stood at a time. */
export function queueAt(version: GroupVersion, courses: QueueCourses, time: Instant): QueueView {
  const stepOf = (key = ''): QueueStep | undefined => courses.get(key)?.findLast(({ at }) => at <= time);
  const named = courses.size > 0 ? stepOf(namedQueueOf(version)) : undefined;
  const open = named?.open ?? true;
  if (version.system !== 'kueue') return { name: version.queue ?? null, open, limited: named?.limited };
  const behind = named?.clusterQueue === undefined ? undefined : clusterQueueKey(version.cluster, named.clusterQueue);
  return { name: version.clusterQueue ?? named?.clusterQueue ?? null, open: open && (stepOf(behind)?.open ?? true) };
}
