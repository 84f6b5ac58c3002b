// Replays an admitted gang on the nodes as they were.
import { diagnose } from '../../domain/explanation/diagnose.js';
import type { Happening } from '../../domain/explanation/turns.js';
import { placeMembers } from '../../domain/gang/members.js';
import type { GangPlacement } from '../../domain/gang/responses.js';
import type { Stretch } from '../../domain/gang/stretches.js';
import { MAX_ON_TRIAL, offeredTo } from '../../domain/gang/trial.js';
import type { Group } from '../../domain/group/responses.js';
import type { Candidate, Tenant } from '../../domain/replay/model.js';
import type { Pod } from '../../domain/responses.js';
import { candidateOf, historyOf } from '../../domain/state/attempt.js';
import type { Moment } from '../../domain/state/moment.js';
import type { KnownTenant } from '../../domain/state/node-history.js';
import { addSeconds, type Instant } from '../../domain/time.js';
import { PROMPT } from '../../domain/wait/model.js';
import type { Sql } from '../../db/sql.js';
import { observationsOf } from '../../eventstore/observations.js';
import { attemptsOf } from '../../projections/state/attempts.js';
import { loadHistory } from '../../projections/state/history.js';
import { momentAt } from '../../projections/state/state.js';
import { scopeOf } from '../coverage.js';
import { diagnoseOccasion, occasionOf } from '../explanation/occasion.js';
import { explainDiagnosed } from '../explanation/pod.js';
import type { Diagnosed } from '../explanation/shown.js';
import { turnsOf } from '../explanation/turns.js';
import { podByUid, podsOf } from '../pods.js';
import type { QueryContext } from '../query.js';

const NODES_EXPLAINED = 10;
/** Of a larger gang, one member is read for all that have its owner and its requests. */
const MAX_MEMBERS_READ = 256;

/** The last failure by $2 that a member had in its own right, or else the first after it. */
const FAILURE = `
  SELECT p.uid, e.at FROM group_entries ge JOIN entries e ON e.subject = ge.pod AND e.id = ge.id JOIN pods p ON p.subject = ge.pod
  WHERE ge.group_id = $1::uuid AND ge.kind = 'FilterFailed' AND e.detail -> 'blocker' ->> 'category' = $4
    AND e.at <= $3::timestamptz AND coalesce(p.wait_ended_at, 'infinity') >= $2::timestamptz
  ORDER BY e.at > $2::timestamptz, (e.detail ->> 'totalNodes') IS NULL, abs(extract(epoch FROM e.at - $2::timestamptz)), p.name DESC
  LIMIT 1`;

/** Those that had joined and had not ended. One that succeeded still counts towards `minCount`. */
const MEMBERS = `
  SELECT p.subject AS key, p.node IS NOT NULL AND coalesce(p.ended_at <= $2::timestamptz, false) AS done,
    concat(p.owner_uid, p.summary -> 'requests') AS kind
  FROM group_entries ge JOIN pods p ON p.subject = ge.pod
  WHERE ge.group_id = $1::uuid AND ge.kind = 'Created' AND ge.generation <= $3 AND p.created_at <= $2::timestamptz
    AND (coalesce(p.ended_at, 'infinity') > $2::timestamptz OR ge.generation = $3 AND EXISTS (
      SELECT FROM entries WHERE subject = p.subject AND kind = 'Finished' AND detail ->> 'phase' = 'Succeeded'))
  ORDER BY p.created_at, p.name LIMIT ${MAX_ON_TRIAL + 1}`;

const MAX_NODES_ASKED = 3;

const NODES_TAKEN = `
  SELECT DISTINCT p.node FROM group_entries ge JOIN pods p ON p.subject = ge.pod
  WHERE ge.group_id = $1::uuid AND ge.kind = 'Created' AND p.bound_at BETWEEN $2::timestamptz AND $3::timestamptz
  ORDER BY p.node LIMIT ${MAX_ON_TRIAL}`;

interface MemberRow {
  key: string;
  done: boolean;
  kind: string;
}

/** By key. */
async function candidatesOf(sql: Sql, rows: readonly MemberRow[], moment: Moment): Promise<Map<string, Candidate>> {
  const exemplars = new Map(rows.map(({ kind, key }) => [kind, key]));
  const sourceOf = ({ key, kind }: MemberRow): string => (rows.length > MAX_MEMBERS_READ ? exemplars.get(kind)! : key);
  const records = await observationsOf(sql, [...new Set(rows.map(sourceOf))].slice(0, MAX_MEMBERS_READ));
  const read = new Map([...records].map(([key, own]) => [key, candidateOf(historyOf(own), moment)]));
  return new Map(
    rows.flatMap((row) => {
      const candidate = read.get(sourceOf(row));
      return candidate ? [[row.key, candidate]] : [];
    }),
  );
}

interface Tried {
  placed: number;
  fitting: number | null;
  diagnosed?: Diagnosed;
}

/** Places the members that had no node, with the one that failed among the last. */
async function tryGang(sql: Sql, group: Group, generation: number, failed: Candidate, moment: Moment): Promise<Tried> {
  const rows = await sql.query<MemberRow>(MEMBERS, [group.id, moment.at, generation]);
  const live = rows.filter(({ done }) => !done);
  const keys = new Set(live.map(({ key }) => key));
  const history = await loadHistory(sql, group.cluster, [{ moment, candidate: failed }], [...keys]);
  const recorded = offeredTo(failed, history.stateAt(moment, failed));
  const isMember = (tenant: Tenant): boolean => keys.has((tenant as KnownTenant).key ?? '');
  const onNodes = recorded.nodes.flatMap(({ tenants }) => tenants.filter(isMember)) as KnownTenant[];
  const settled = new Set(onNodes.map(({ key }) => key));
  const placed = rows.length - live.length + settled.size;
  const waiting = live.filter(({ key }) => !settled.has(key));
  const candidates = await candidatesOf(sql, waiting, moment);
  if (rows.length > MAX_ON_TRIAL || candidates.size < waiting.length) return { placed, fitting: null };
  // A member's nomination keeps no room from its own gang.
  const nodes = recorded.nodes.map((node) => ({ ...node, nominated: node.nominated.filter((one) => !isMember(one)) }));
  const members = [...candidates.values()].filter(({ gates }) => !gates);
  const { state, fitting } = placeMembers(members, failed, { ...recorded, nodes });
  if (fitting === null || fitting === members.length) return { placed, fitting: null };
  const diagnosed = { candidate: failed, state, diagnosis: diagnose(failed, state, { failure: null }) };
  return { placed, fitting: placed + fitting, diagnosed };
}

/** A gang is let in by room for any member, so what ended its wait may lie on a node that this one did not get. */
async function endedElsewhere(
  context: QueryContext,
  group: Group,
  pod: Pod,
  diagnosed: Diagnosed,
): Promise<Happening | undefined> {
  if (!pod.boundAt) return undefined;
  const rows = await context.sql.query<{ node: string }>(NODES_TAKEN, [
    group.id,
    diagnosed.state.at,
    addSeconds(pod.boundAt, PROMPT),
  ]);
  const before = new Set(diagnosed.state.nodes.map(({ name }) => name));
  const nodes = rows.map(({ node }) => node).filter((node) => node !== pod.node);
  // Those that joined meanwhile come first.
  for (const node of nodes.sort((a, b) => Number(before.has(a)) - Number(before.has(b))).slice(0, MAX_NODES_ASKED)) {
    const [ended] = (await turnsOf(context, { ...pod, node }, [], diagnosed)).ended;
    if (ended) return ended;
  }
  return undefined;
}

interface Asked {
  generation: number;
  at: Instant;
  /** The caller chose that instant. Else it is about the failure that still stood then. */
  exact: boolean;
  stretch: Stretch;
  minCount: number | null;
}

export async function placementOf(
  context: QueryContext,
  group: Group,
  { generation, at, exact, stretch, minCount }: Asked,
): Promise<{ placement?: GangPlacement; ended?: Happening }> {
  const { sql, access } = context;
  const { cluster } = group;
  const params = [group.id, at, addSeconds(stretch.to, PROMPT), stretch.hold.reason];
  const [failure] = await sql.query<{ uid: string; at: Instant }>(FAILURE, params);
  if (!failure) return {};
  const scope = await scopeOf(sql, access, { cluster });
  const pod = (await podsOf(sql, scope, [await podByUid(sql, access, scope, failure.uid)]))[0]!;
  // A run of failures can begin before the gang was complete.
  const occasion = await occasionOf(sql, pod, exact || failure.at < stretch.from ? at : failure.at);
  const alone = await diagnoseOccasion(sql, pod, occasion);
  const [attempt] = occasion.entry ? await attemptsOf(sql, [{ cluster, uid: pod.uid, entry: occasion.entry }]) : [];
  const moment = attempt?.moment ?? (await momentAt(sql, cluster, occasion.at));
  const { placed, fitting, diagnosed } = await tryGang(sql, group, generation, alone.candidate, moment);
  // The count stands only if the gang's replay ends as the member's own does, which the scheduler's counts have checked.
  const { check, differences, cause, replayed } = alone.diagnosis;
  const found = diagnosed?.diagnosis.cause;
  const isBorneOut =
    !!found &&
    (replayed
      ? (cause?.kind ?? found.kind) === found.kind
      : check !== 'differs' && alone.state.lacks.length > 0 && found.resource === cause?.resource);
  const told = isBorneOut ? { ...diagnosed, diagnosis: { ...diagnosed.diagnosis, check, differences } } : alone;
  const next = await explainDiagnosed(context, pod, occasion, told, { limit: NODES_EXPLAINED });
  const placement = {
    minCount,
    fitting: isBorneOut ? fitting : null,
    placed,
    member: { uid: pod.uid, name: pod.name },
    next,
  };
  return { placement, ended: next.ended ? undefined : await endedElsewhere(context, group, pod, told) };
}
