// What it takes to tell a rival from a stranger. Each reading rests only on what is stored of that time, and whatever
// revises that time has the waits judged anew.
import type { Sql } from '../../db/sql.js';
import { groupBy } from '../../domain/collections.js';
import type { GroupSystem } from '../../domain/group/observation.js';
import {
  type Contender,
  lackAt,
  type Lineage,
  mayUse,
  sharedPool,
  type Stake,
  type TakenNode,
  tookQuota,
} from '../../domain/group/rivalry.js';
import { hasQueues, QUEUE_TYPES } from '../../domain/queue/model.js';
import { candidateOf, historyOf } from '../../domain/state/attempt.js';
import { type Instant, NEVER } from '../../domain/time.js';
import { observationsById, observationsOf } from '../../eventstore/observations.js';
import { claimsOf, refusalsOf } from './claims.js';
import { turnsOf } from './turns.js';

/** A generation, with its group. */
export interface Party extends Contender {
  id: string;
  cluster: string;
  namespace: string;
  name: string;
  system: GroupSystem;
  generation: number;
  /** Its LocalQueue, for Kueue. */
  tenant: string;
  queue: string | null;
  admittedAt: Instant | null;
}

export type Bind = Party & { boundAt: Instant; nodes: string[] };

/** Deeper than any real tree of queues, and an end to a cycle. */
const MAX_DEPTH = 8;
/** The kinds of member of one gang, such as a launcher and its workers, that are looked at. */
const MAX_KINDS = 4;

/** An object's first state stands in from its birth. */
const OBJECTS = `
  SELECT asked.place, encode(r.observation, 'hex') AS id
  FROM unnest($2::text[], $3::text[], $4::timestamptz[]) WITH ORDINALITY AS asked (type, name, at, place), LATERAL (
    SELECT subject FROM object_records WHERE cluster = $1 AND type = asked.type AND namespace = '' AND name = asked.name LIMIT 1) named,
  LATERAL (
    (SELECT observation, 0 AS choice FROM object_records WHERE subject = named.subject AND at <= asked.at AND born IS NOT NULL
      ORDER BY at DESC, rv DESC, observation DESC LIMIT 1)
    UNION ALL (SELECT observation, 1 FROM object_records WHERE subject = named.subject AND at > asked.at AND born <= asked.at
      ORDER BY at, rv, observation LIMIT 1)
    ORDER BY choice LIMIT 1) r`;

/** A state that was not seen borrows from the next. */
const NODES = `
  SELECT asked.place, s.labels, coalesce(s.state -> 'taints', '[]') AS taints
  FROM unnest($2::text[], $3::timestamptz[]) WITH ORDINALITY AS asked (name, at, place), LATERAL (
    SELECT ordinal FROM node_states WHERE cluster = $1 AND name = asked.name AND at <= asked.at
    ORDER BY at DESC, ordinal DESC LIMIT 1) held, LATERAL (
    SELECT labels, state FROM node_states WHERE cluster = $1 AND name = asked.name AND labels IS NOT NULL
      AND ordinal IN (held.ordinal, held.ordinal + 1) ORDER BY ordinal LIMIT 1) s`;

/** Of each kind of member, the one that was without a node for longest. */
const MEMBERS = `
  SELECT asked.place, member.* FROM unnest($1::uuid[], $2::timestamptz[], $3::timestamptz[]) WITH ORDINALITY AS asked (id, "from", "to", place)
  JOIN groups g ON g.id = asked.id, LATERAL (
    SELECT DISTINCT ON (p.summary -> 'requests', p.node_selector) p.subject, p.created_at AS "from", p.wait_ended_at AS "to"
    FROM group_members m JOIN pods p ON p.subject = m.pod
    WHERE m.subject = g.subject AND m.group_id = g.id AND p.created_at < coalesce(asked."to", 'infinity')
      AND coalesce(p.wait_ended_at, 'infinity') > asked."from"
    ORDER BY p.summary -> 'requests', p.node_selector,
      p.wait_ended_at DESC NULLS FIRST, p.created_at, p.subject LIMIT ${MAX_KINDS}) member`;

interface Member {
  from: Instant;
  to: Instant | null;
  allows: (node: TakenNode) => boolean;
}

async function membersOf(tx: Sql, waits: readonly Party[]): Promise<Map<Party, Member[]>> {
  const rows = await tx.query<Omit<Member, 'allows'> & { place: number; subject: string }>(MEMBERS, [
    waits.map(({ id }) => id),
    waits.map(({ from }) => from),
    waits.map(({ to }) => to),
  ]);
  const records = await observationsOf(tx, [...new Set(rows.map(({ subject }) => subject))]);
  const members = rows.flatMap(({ subject, ...member }) => {
    const pod = candidateOf(historyOf(records.get(subject) ?? []), { at: member.to ?? NEVER, rv: null });
    return pod ? { ...member, allows: mayUse(pod) } : [];
  });
  return groupBy(members, ({ place }) => waits[place - 1]!);
}

async function nodesOf(tx: Sql, cluster: string, binds: readonly Bind[]): Promise<Map<Bind, TakenNode[]>> {
  const asked = binds.flatMap((bind) => bind.nodes.map((name) => ({ bind, name })));
  const rows = await tx.query<Omit<TakenNode, 'name'> & { place: number }>(NODES, [
    cluster,
    asked.map(({ name }) => name),
    asked.map(({ bind }) => bind.boundAt),
  ]);
  const found = new Map(rows.map((row) => [row.place - 1, row]));
  const nodes = asked.map((each, index) => ({ labels: null, taints: [], ...each, ...found.get(index) }));
  return groupBy(nodes, ({ bind }) => bind);
}

const lineageKey = ({ system, queue }: Party, at: Instant): string => `${system} ${at} ${queue}`;

async function lineagesOf(tx: Sql, cluster: string, asked: readonly [Party, Instant][]): Promise<Map<string, Lineage>> {
  const distinct = new Map(asked.map(([party, at]) => [lineageKey(party, at), { party, at }]));
  const lineages = new Map([...distinct.keys()].map((key) => [key, [] as Lineage[number][]]));
  let next: { key: string; at: Instant; type: string; name: string | null }[] = [...distinct].flatMap(
    ([key, { party, at }]) =>
      hasQueues(party.system) ? { key, at, type: QUEUE_TYPES[party.system], name: party.queue } : [],
  );
  for (let depth = 0; next.length > 0 && depth < MAX_DEPTH; depth++) {
    const step = next;
    const rows = await tx.query<{ place: number; id: string }>(OBJECTS, [
      cluster,
      ...(['type', 'name', 'at'] as const).map((field) => step.map((each) => each[field])),
    ]);
    const records = await observationsById(tx, [...new Set(rows.map(({ id }) => id))]);
    const objects = new Map(records.map(({ id, observation }) => [id, observation as Lineage[number]]));
    next = rows.flatMap(({ place, id }) => {
      const [own, object] = [step[place - 1]!, objects.get(id)];
      if (!object || object.removed) return [];
      lineages.get(own.key)!.push(object);
      return object.parent
        ? { ...own, type: own.type === 'clusterQueue' ? 'cohort' : own.type, name: object.parent }
        : [];
    });
  }
  return lineages;
}

/** If its LocalQueue is not on record, a Workload that waits has no ClusterQueue. One that was admitted from there tells. */
function isInOneQueue(wait: Party, bind: Party): boolean {
  if (wait.system !== bind.system || bind.queue === null) return false;
  if (wait.queue !== null) return wait.queue === bind.queue;
  return wait.system === 'kueue' && wait.namespace === bind.namespace && wait.tenant === bind.tenant;
}

export type Pair<Wait extends Party> = readonly [Wait, Bind];

/** For each wait, the first of its pairs in which the two gangs wanted the same thing, and what that was. */
export async function firstRivals<Wait extends Party>(
  tx: Sql,
  cluster: string,
  pairs: readonly Pair<Wait>[],
): Promise<Map<Wait, { rival: Bind; stake: Stake }>> {
  const found = new Map<Wait, { rival: Bind; stake: Stake }>();
  if (pairs.length === 0) return found;
  const distinct = <Item>(items: Item[]): Item[] => [...new Set(items)];
  const turns = await turnsOf(tx, distinct(pairs.map(([wait]) => wait)));
  const lackOf = ([wait, bind]: Pair<Wait>): ReturnType<typeof lackAt> => lackAt(wait, turns(wait), bind.boundAt);
  const isQueuedAlike = ([wait, bind]: Pair<Wait>): boolean =>
    wait.system === bind.system && wait.queue !== null && bind.queue !== null;

  const apart = pairs.filter(
    (pair) => isQueuedAlike(pair) && pair[0].queue !== pair[1].queue && lackOf(pair) === 'quota',
  );
  const asked = apart.flatMap((pair) => pair.map((party): [Party, Instant] => [party, pair[1].boundAt]));
  const lineages = await lineagesOf(tx, cluster, asked);
  const forNodes = pairs.filter((pair) => lackOf(pair) === 'nodes');
  const members = forNodes.length > 0 ? await membersOf(tx, distinct(forNodes.map(([wait]) => wait))) : undefined;
  const nodes = members?.size ? await nodesOf(tx, cluster, distinct(forNodes.map(([, bind]) => bind))) : undefined;

  const poolOf = (pair: Pair<Wait>): Stake | undefined => {
    const [wait, bind] = pair;
    if (lackOf(pair) !== 'quota') return undefined;
    if (isInOneQueue(wait, bind)) return { kind: 'queue', name: bind.queue! };
    const [ours, theirs] = pair.map((party) => lineages.get(lineageKey(party, bind.boundAt)));
    return isQueuedAlike(pair) ? sharedPool(ours!, theirs!) : undefined;
  };
  const pooled = pairs.filter(poolOf);
  const refusalAt = pooled.length > 0 ? await refusalsOf(tx, distinct(pooled.map(([{ id }]) => id))) : undefined;
  const claims = refusalAt && (await claimsOf<Party>(tx, distinct(pooled.flat())));

  const stakeOf = (pair: Pair<Wait>): Stake | undefined => {
    const [[wait, bind], lack, pool] = [pair, lackOf(pair), poolOf(pair)];
    const at = bind.boundAt;
    if (pool) return tookQuota(refusalAt!(wait.id, at), claims!.get(wait)!, claims!.get(bind)!) ? pool : undefined;
    const waiting =
      lack === 'nodes' ? members?.get(wait)?.filter(({ from, to }) => from <= at && at < (to ?? NEVER)) : [];
    const node = nodes?.get(bind)?.find((taken) => waiting?.some(({ allows }) => allows(taken)));
    return node && { kind: 'node', name: node.name };
  };
  for (const pair of pairs) {
    const stake = found.has(pair[0]) ? undefined : stakeOf(pair);
    if (stake) found.set(pair[0], { rival: pair[1], stake });
  }
  return found;
}
