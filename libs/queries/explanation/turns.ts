// Reads what the rules for `began` and `ended` need.
import type { Entry } from '../../domain/entry.js';
import { finalistsOf, isShortOfRoom, tenantsInTheWay } from '../../domain/explanation/shown.js';
import { distinct } from '../../domain/explanation/terms.js';
import { beganBy, isClosure, wouldHaveTaken } from '../../domain/explanation/turns-began.js';
import { endedBy, obstaclesOvercome } from '../../domain/explanation/turns-ended.js';
import {
  type Happenings,
  type Neighbour,
  RECENT,
  type StorageChange,
  type Wait,
} from '../../domain/explanation/turns.js';
import type { PodSummary } from '../../domain/pod/model.js';
import type { Tenant } from '../../domain/replay/model.js';
import type { Window } from '../../domain/responses.js';
import { podKey } from '../../domain/subject.js';
import { addSeconds } from '../../domain/time.js';
import type { QueryContext } from '../query.js';
import { lastStates, nodeChanges, pastsOf, storageChanges } from './changes.js';
import { lossesBehind, neighboursWhere } from './neighbours.js';
import { type Diagnosed, namePods, NEAR_NODES } from './shown.js';

const keysOf = (cluster: string, tenants: readonly Tenant[]): string[] =>
  distinct(tenants.map(({ pod }) => pod && podKey(cluster, pod.uid)));

const seen = (pods: readonly (Neighbour | undefined)[]): Neighbour[] => distinct(pods).filter(({ hidden }) => !hidden);

async function storageOf(context: QueryContext, { pod, cause }: Wait, window: Window): Promise<StorageChange[]> {
  const type = cause.kind === 'DeviceClaim' ? 'resourceClaim' : 'claim';
  return cause.claim ? storageChanges(context, pod, type, cause.claim, window) : [];
}

async function beginningOf(context: QueryContext, wait: Wait, { candidate, state }: Diagnosed): Promise<Happenings> {
  const { pod, at, cause } = wait;
  const { cluster } = pod;
  const [recently, near] = [
    { since: addSeconds(at, -RECENT), until: addSeconds(at, 1) },
    wait.finalists.slice(0, NEAR_NODES),
  ];
  const closed = isClosure(cause.kind) ? near.map(({ node }) => node.name) : [];
  const changes =
    wait.verdicts.length > 0 || cause.kind === 'NoNodes' ? await nodeChanges(context, cluster, recently, closed) : [];
  const removed = changes.filter(
    ({ kind, node }) => kind === 'NodeRemoved' && !state.nodes.some(({ name }) => name === node),
  );
  const gone = await lastStates(context, cluster, distinct(removed.map(({ node }) => node)), at);
  const missed = wouldHaveTaken(candidate, state, gone);
  const inTheWay = keysOf(
    cluster,
    isShortOfRoom(wait) ? near.flatMap(({ node }) => node.tenants) : tenantsInTheWay(near),
  );
  const arrivals =
    inTheWay.length > 0
      ? await neighboursWhere(context, cluster, 'p.bound_at', (qb) =>
          qb.among('p.subject', inTheWay).within('p.bound_at', recently),
        )
      : [];
  const departures =
    cause.kind === 'PodAffinity'
      ? await neighboursWhere(context, cluster, 'p.ended_at', (qb) =>
          qb.equals('p.namespace', pod.namespace).andWhere('p.node IS NOT NULL').within('p.ended_at', recently),
        )
      : [];
  const losses = await lossesBehind(context, pod);
  const makers = [pod, ...seen([losses.at(-1)?.preemptor, ...arrivals, ...departures])];
  const pasts = await pastsOf(context, cluster, makers, { ...recently, since: addSeconds(pod.createdAt, -2 * RECENT) });
  const storage = await storageOf(context, wait, recently);
  const removals = removed.filter(({ node }) => missed.includes(node));
  return beganBy({
    ...wait,
    nodeChanges: changes,
    removals,
    arrivals,
    departures: seen(departures),
    losses,
    storage,
    pasts,
  });
}

async function endOf(context: QueryContext, wait: Wait, { state }: Diagnosed): Promise<Happenings> {
  const { pod, at, verdicts } = wait;
  const { cluster, namespace, node, waitEndedAt } = pod;
  if (waitEndedAt === null || (pod.outcome !== 'Bound' && pod.outcome !== 'Cancelled')) return [];
  const lately = { since: addSeconds(waitEndedAt, -RECENT), until: addSeconds(waitEndedAt, RECENT) };
  if (node === null) {
    const pasts = await pastsOf(context, cluster, [pod], lately);
    return endedBy({ ...wait, nodeChanges: [], departures: [], company: [], storage: [], pasts });
  }
  const meanwhile = { since: addSeconds(at, -1), until: addSeconds(waitEndedAt, 1) };
  const chosen = verdicts.filter((verdict) => verdict.node.name === node);
  await namePods(context.sql, state, chosen);
  const there = keysOf(cluster, [...tenantsInTheWay(chosen), ...chosen.flatMap((verdict) => verdict.node.tenants)]);
  // A removal that left no time is dated as early as it can have been, which may be before the wait.
  const departures = await neighboursWhere(context, cluster, 'p.ended_at', (qb) => {
    const since = qb.bind(meanwhile.since, 'timestamptz');
    const onNode = `p.node = ${qb.bind(node)} AND coalesce(p.deleted_at, 'infinity') >= ${since} AND p.ended_at >= ${since}`;
    qb.andWhere(`(p.subject = ANY(${qb.bind(there, 'uuid[]')}) OR ${onNode})`).within('p.ended_at', {
      until: meanwhile.until,
    });
  });
  const wantsCompany = obstaclesOvercome(wait).some(
    ({ category }) => category === 'PodAffinity' || category === 'TopologySpread',
  );
  const company = wantsCompany
    ? await neighboursWhere(context, cluster, 'p.bound_at', (qb) =>
        qb.equals('p.namespace', namespace).within('p.bound_at', meanwhile),
      )
    : [];
  const others = (pods: Neighbour[]): Neighbour[] => pods.filter(({ uid }) => uid !== pod.uid);
  return endedBy({
    ...wait,
    nodeChanges: (await nodeChanges(context, cluster, { ...meanwhile, since: meanwhile.until }, [node])).filter(
      (change) => change.node === node,
    ),
    departures: others(departures),
    company: seen(others(company)),
    storage: await storageOf(context, wait, meanwhile),
    pasts: await pastsOf(context, cluster, seen(departures), lately),
  });
}

/** `entries` are at least those of the Pod's gates and its cancellation. */
export async function turnsOf(
  context: QueryContext,
  pod: PodSummary,
  entries: readonly Entry[],
  diagnosed: Diagnosed,
): Promise<{ began: Happenings; ended: Happenings }> {
  const { state, diagnosis } = diagnosed;
  const { cause, replayed, verdicts } = diagnosis;
  if (!cause) return { began: [], ended: [] };
  const wait = {
    pod,
    entries,
    at: state.at,
    cause,
    verdicts: replayed ? verdicts : [],
    finalists: finalistsOf(diagnosis),
  };
  return { began: await beginningOf(context, wait, diagnosed), ended: await endOf(context, wait, diagnosed) };
}
