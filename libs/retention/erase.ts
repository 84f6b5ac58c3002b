// Erasing one body, for text that should never have been recorded. Its id and leaf stay for good, so the ledger still
// verifies and a replay is dropped as a repeat.
import type { EraseQuery, ErasureReport } from '../domain/admin.js';
import { lastTimeOf } from '../domain/endings.js';
import { erasedStretch, erasureName, isErasable, remainderOf, sharesText } from '../domain/erasure.js';
import { PodtrailError } from '../domain/errors.js';
import { QUEUE_KINDS } from '../domain/group/queues.js';
import { isWatchedKind, resourceOf } from '../domain/kinds/index.js';
import type { Recorded } from '../domain/observation.js';
import { type Subject, subjectKey, subjectOf } from '../domain/subject.js';
import { addSeconds, earlier, fromMillis, type Instant, later } from '../domain/time.js';
import { appendIn } from '../projections/append.js';
import { markLoss } from '../projections/feed/removals.js';
import { erasureOf } from '../projections/settings.js';
import { withholdInDeadLetters } from './dismissal.js';
import { ownEnvelope, recordSetting } from '../projections/own-records.js';
import { observationsById, observationsOf } from '../eventstore/observations.js';
import type { Database, Sql } from '../db/sql.js';
import { refreshSubjects } from '../projections/inline/refresh.js';
import { hashEnvelopes } from '../eventstore/hash.js';
import { beginAftermath, finishErasures } from './aftermath.js';
import { groupsOfJobs, groupsOnObjects } from './groups.js';
import { checkReason, holdsOf, listHolds } from './holds.js';
import { heldObjects } from './objects.js';
import { PruneRun } from './run.js';
import { type History, RetentionGraph } from './graph.js';

async function erasable(tx: Sql, { id, cluster }: EraseQuery): Promise<Recorded> {
  const [record] = /^[0-9a-f]{64}$/.test(id) ? await observationsById(tx, [id]) : [];
  if (!record || record.observation.cluster !== (cluster ?? record.observation.cluster)) {
    const erasure = await erasureOf(tx, id);
    throw new PodtrailError(
      'NOT_FOUND',
      erasure
        ? `Observation ${id} was already erased, at ${erasure.at}.`
        : 'No such observation has a body on record. Take a whole id from an entry\'s "observations".',
    );
  }
  if (isErasable(record.observation)) return record;
  throw new PodtrailError(
    'BAD_INPUT',
    `A record of type ${record.observation.type} cannot be erased: coverage, access or holds rest on it, and it holds no cluster's text.`,
  );
}

/** The Pods or groups whose history this subject is part of. */
async function historiesOf(tx: Sql, subject: Subject): Promise<[History['kind'], string[]]> {
  const { cluster, kind, namespace, name } = subject;
  const key = subjectKey(subject);
  if (kind === 'pod') return ['pod', [key]];
  if (kind === 'group' || kind === 'owner' || kind === 'volcanoJob') {
    const groups = await (kind === 'group' ? groupsOnObjects : groupsOfJobs)(tx, [key]);
    return ['group', (groups.get(key) ?? []).map(({ id }) => id)];
  }
  if (kind !== 'node' && kind !== 'podName') return ['pod', []];
  const pods = await (kind === 'node'
    ? tx.query<{ subject: string }>('SELECT DISTINCT subject FROM entries WHERE cluster = $1 AND node = $2', [
        cluster,
        name,
      ])
    : tx.query<{ subject: string }>('SELECT subject FROM pods WHERE cluster = $1 AND name = $2 AND namespace = $3', [
        cluster,
        name,
        namespace,
      ]));
  return ['pod', pods.map((pod) => pod.subject)];
}

/** A hold keeps from erasure all that it keeps from a prune. */
async function refuseHeld(tx: Sql, run: PruneRun, subject: Subject): Promise<void> {
  const { cluster, namespace } = subject;
  if ((await listHolds(tx, cluster)).length === 0) return;
  const isHeld = await holdsOf(tx, cluster);
  const graph = new RetentionGraph(tx, run, cluster, isHeld);
  const held =
    isHeld('namespace', subject.kind === 'namespace' ? subject.name : namespace) ||
    (await heldObjects(tx, cluster)).has(subjectKey(subject));
  if (!held && !(await graph.keepsAny(...(await historiesOf(tx, subject))))) return;
  throw new PodtrailError(
    'FORBIDDEN',
    'A legal hold keeps this observation, or a history that rests on it. See "podtrail hold list", and release it first.',
  );
}

/** Its subject's other observations and, for a Pod, those filed under its name or under the uids of that name. */
async function neighboursOf(tx: Sql, subject: Subject, id: string): Promise<Recorded[]> {
  const keys = [subjectKey(subject)];
  if (subject.kind === 'pod') keys.push(subjectKey({ ...subject, kind: 'podName', uid: undefined }));
  if (subject.kind === 'podName') keys.push(...(await historiesOf(tx, subject))[1]);
  return [...(await observationsOf(tx, keys)).values()].flat().filter((record) => record.id !== id);
}

function gapResourcesOf({ observation }: Recorded): string[] {
  if (observation.type === 'request') return [observation.resource];
  if (!isWatchedKind(observation)) return ['pods'];
  // A gang's story rests on its job and its queues, and its answers do not ask for the coverage of those.
  const ofGangs = ['job', 'volcanoJob', ...QUEUE_KINDS].includes(observation.type);
  return ofGangs ? [resourceOf(observation), 'pods'] : [resourceOf(observation)];
}

/** The heartbeat repeats the cluster's now, since an erasure tells nothing new about the cluster. */
async function markGap(tx: Sql, record: Recorded, subject: Subject, neighbours: readonly Recorded[]): Promise<void> {
  const { cluster, namespace } = subject;
  const [known] = await tx.query<Record<'now' | 'created_at' | 'deleted_at', Instant | null>>(
    'SELECT c.now, p.created_at, p.deleted_at FROM clusters c LEFT JOIN pods p ON p.subject = $2 WHERE c.name = $1',
    [cluster, subjectKey(subject)],
  );
  const at = known?.now ?? lastTimeOf(record);
  const stretch = erasedStretch(record, neighbours, at);
  // A Pod's own answers show only the gaps that touch what is left of its life.
  const from = earlier(stretch.from, addSeconds(known?.deleted_at ?? stretch.to, -1e-6));
  const to = later(stretch.to, addSeconds(known?.created_at ?? from, 1e-6));
  const span = { state: 'Erased' as const, from, to, ...(namespace && { namespace }) };
  const spans = gapResourcesOf(record).map((resource) => ({ resource, ...span }));
  await appendIn(tx, [ownEnvelope({ v: 1, type: 'mark', cluster, at, spans })]);
}

async function emptyBody(tx: Sql, id: string, subject: Subject): Promise<number> {
  await tx.query("SET LOCAL podtrail.pruning = 'on'");
  const [row] = await tx.query<{ position: number }>(
    "UPDATE observations SET body = NULL WHERE id = decode($1, 'hex') RETURNING position",
    [id],
  );
  // A node's checkpoint notices only the loss of its oldest observation.
  if (subject.kind === 'node')
    await tx.query('UPDATE nodes SET checkpoint = NULL WHERE cluster = $1 AND name = $2', [
      subject.cluster,
      subject.name,
    ]);
  await refreshSubjects(tx, [subject], 'erased');
  return row!.position;
}

/** `user` is who asked, if they signed in. When it returns, no derived table holds anything of the body. */
export async function erase(db: Database, query: EraseQuery, user: string | null): Promise<ErasureReport> {
  const { id, reason, dryRun = false } = query;
  checkReason(reason);
  const run = new PruneRun(db, { before: fromMillis(Date.now()), dryRun });
  await run.drain();
  // Whoever repeats an erasure that was cut short is told that it is done, so it has to be.
  if (!dryRun) await finishErasures(db);
  const report = await run.exclusively(async (tx): Promise<ErasureReport> => {
    const record = await erasable(tx, query);
    const subject = subjectOf(record.observation);
    await refuseHeld(tx, run, subject);
    const neighbours = await neighboursOf(tx, subject, id);
    const { cluster, namespace, name } = subject;
    const outline = remainderOf(record, neighbours);
    const [remainder] = hashEnvelopes(
      outline ? [{ observation: outline, seen: { ...record.seen, by: `erasure of ${id}` } }] : [],
    ).filter((other) => other.id !== id);
    if (!dryRun) {
      const marked = await markLoss(tx, { cluster, keys: [subjectKey(subject)], observations: [id] }, 'erased');
      await beginAftermath(tx, id, subject, marked);
      const position = await emptyBody(tx, id, subject);
      await recordSetting(tx, cluster, erasureName(id), { position, user, reason });
      if (remainder) await appendIn(tx, [remainder]);
      await markGap(tx, record, subject, neighbours);
    }
    const alike = neighbours.filter(({ observation }) => sharesText(record.observation, observation));
    const sameText = alike.map((other) => other.id).sort();
    return {
      id,
      dryRun,
      cluster,
      type: record.observation.type,
      namespace: namespace || null,
      name,
      sameText,
      remainder: remainder?.id ?? null,
      setAside: await withholdInDeadLetters(tx, record.observation, dryRun),
    };
  });
  if (!dryRun) await finishErasures(db);
  return report;
}
