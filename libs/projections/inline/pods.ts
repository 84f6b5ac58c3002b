import { chunksOf } from '../../domain/collections.js';
import { historyEndOf } from '../../domain/endings.js';
import type { EntryKind } from '../../domain/entry.js';
import { mayBeToldToFit } from '../../domain/group/fits.js';
import type { PodFold, PodSummary } from '../../domain/pod/model.js';
import { isWaitKnown } from '../../domain/pod/wait.js';
import { mayBeHeldUp } from '../../domain/workload/holdups.js';
import { Pods } from '../../db/entities.js';
import { canonicalJson } from '../../ledger/canonical.js';
import type { PodChange } from '../async/projection.js';
import { replaceFindings } from '../findings.js';
import { columnsOf, insertRows, overwrite } from '../../db/bulk.js';
import { summaryOf } from '../rows.js';
import { writeTenancies } from '../state/tenancies.js';
import type { Sql } from '../../db/sql.js';
import { type Timeline, writeEntries, type WrittenTimeline } from './entries.js';
import { type Folded, foldPods, type FoldRequest } from './fold.js';
import type { ChangeSet } from '../change-set.js';
import { knownPods, lockPods, type Locks, type RecentPods } from './known-pods.js';
import { shareValues } from './sharing.js';

/** Few enough that what is made for them is garbage before the collector moves it to the old generation. */
const PODS_A_STEP = 250;

type Present = Folded & { fold: PodFold };

const COLUMNS = columnsOf(Pods, ({ fold }: Present) => fold.pod, {
  subject: ({ subject }) => subject,
  waitKnown: ({ fold }) => isWaitKnown(fold.pod),
  removed: ({ fold }) => fold.removed,
  firstRv: ({ fold }) => fold.firstRv,
  needsFeatures: ({ fold }) => fold.pod.features.length > 0,
  nodeSelector: ({ fold }) => fold.nodeSelector,
  historyEndedAt: ({ fold }) => historyEndOf(fold.pod),
  toldToFit: ({ toldToFit }) => toldToFit,
  ownerUid: ({ fold }) => fold.pod.owner?.uid,
  reasons: ({ fold }) => (fold.pod.reasons.length > 0 ? fold.pod.reasons : null),
  summary: ({ fold }) => summaryOf(fold.pod),
  context: ({ context }) => context,
  checkpoint: ({ fold }) => fold.checkpoint,
});

const subjectsOf = (pods: readonly { subject: string }[]): string[] => pods.map(({ subject }) => subject);

function timelineOf({ subject, before, fold }: Folded): Timeline[] {
  const pod = (fold ?? before)?.pod;
  if (!pod) return [];
  const { cluster, namespace } = pod;
  const { firstOrdinal = 0, entries = [] } = fold ?? {};
  return [{ subject, cluster, namespace, stored: before ? before.entries : [], firstOrdinal, entries }];
}

function changeOf(
  { subject, before, fold }: Folded,
  kinds: ReadonlySet<EntryKind>,
  respecified: boolean,
  retenanted: boolean,
): PodChange | undefined {
  const states = [fold?.pod, before?.pod].filter((pod): pod is PodSummary => pod !== undefined);
  const [pod] = states;
  if (!pod) return undefined;
  const lifespan = kinds.has('Created') || before?.firstRv !== fold?.firstRv || before?.removed !== fold?.removed;
  // That it fits can change its group without changing its own timeline.
  const mayFit = mayBeToldToFit(pod.groups);
  const failed = kinds.has('FilterFailed') || (pod.failedAttempts > 0 && (respecified || kinds.has('Created')));
  const isNews = lifespan || mayFit || failed || retenanted || kinds.size > 0;
  if (!isNews && canonicalJson(before?.pod) === canonicalJson(pod)) return undefined;
  const change: PodChange = { key: subject, cluster: pod.cluster, uid: pod.uid, kinds: [...kinds] };
  if (lifespan) change.lifespan = true;
  if (failed) change.failed = true;
  if (fold && states.every(({ outcome }) => outcome === 'Pending')) change.onlyWaits = true;
  if (pod.scheduler && pod.scheduler !== 'default-scheduler') change.scheduler = pod.scheduler;
  if (states.some(({ groups, owner }) => groups.length > 0 || owner)) change.affiliated = true;
  if (states.some(({ features }) => features.length > 0)) change.needsFeatures = true;
  if (states.some(({ nomination }) => nomination)) change.nominated = true;
  if (fold && (fold.firstOrdinal > 0 || fold.entries.some(({ entry }) => entry.kind === 'Preempted')))
    change.victim = true;
  const mayHave = (kind: EntryKind): boolean =>
    !fold || fold.firstOrdinal > 0 || kinds.has(kind) || fold.entries.some(({ entry }) => entry.kind === kind);
  if (states.some((state) => mayBeHeldUp(state, mayHave))) change.heldUp = true;
  return change;
}

/** A replay reads the versions from before the bind. */
const mayRespecify = ({ fresh }: FoldRequest): boolean =>
  !fresh || fresh.some(({ observation }) => observation.type === 'pod' && !observation.node);

async function removePods(tx: Sql, gone: readonly Folded[], changeSet: ChangeSet): Promise<void> {
  if (gone.length === 0) return;
  await tx.query('DELETE FROM pods WHERE subject = ANY($1::uuid[])', [subjectsOf(gone)]);
  // The other Pods of its name may have relied on it.
  for (const { cluster, namespace, name } of gone.flatMap(({ before }) => before?.pod ?? [])) {
    changeSet.subjects.push({ cluster, kind: 'podName', namespace, name });
  }
}

async function remember(
  tx: Sql,
  recent: RecentPods,
  present: readonly Present[],
  written: ReadonlyMap<string, WrittenTimeline>,
): Promise<void> {
  const [{ writer } = { writer: '' }] = await tx.query<{ writer: string }>(
    'SELECT pg_current_xact_id()::xid::text AS writer',
  );
  for (const { subject, before, context, history, fold } of present) {
    const { pod, firstRv, removed, checkpoint, findings } = fold;
    // A Pod that has become ready is usually left alone for hours.
    if (removed || checkpoint || !history || fold.entries.at(-1)?.entry.kind === 'Ready') continue;
    shareValues(history, before?.history?.length ?? 0);
    const [entries, hasFindings] = [written.get(subject)?.entries, findings.length > 0];
    recent.set(subject, { writer, pod, firstRv, removed, context, history, entries, hasFindings });
  }
}

async function writeStep(
  tx: Sql,
  requests: readonly FoldRequest[],
  locks: Locks,
  changeSet: ChangeSet,
  recent?: RecentPods,
): Promise<void> {
  const stored = await knownPods(tx, subjectsOf(requests), locks, recent);
  for (const { subject } of requests) recent?.delete(subject);
  const folded = await foldPods(tx, requests, stored, changeSet.faults);
  const present = folded.filter((job): job is Present => job.fold !== undefined);
  const [made, kept] = [present.filter(({ before }) => !before), present.filter(({ before }) => before)];
  // New Pods go first and without ON CONFLICT: if another writer is making the same one, this transaction must fail.
  await insertRows(tx, 'pods', COLUMNS, made);
  // Even a row that is unchanged is written, since that is what tells other processes that their memory of it is stale.
  await insertRows(tx, 'pods', COLUMNS, kept, overwrite(COLUMNS, ['subject']));
  const gone = folded.filter(({ before, fold }) => before && !fold);
  await removePods(tx, gone, changeSet);

  const retenanted = await writeTenancies(tx, folded, changeSet.revised);

  const written = await writeEntries(tx, folded.flatMap(timelineOf), changeSet);
  const respecified = new Set(subjectsOf(requests.filter(mayRespecify)));
  for (const job of folded) {
    const kinds = written.get(job.subject)?.kinds ?? new Set<EntryKind>();
    const change = changeOf(job, kinds, respecified.has(job.subject), retenanted.has(job.subject));
    if (change) changeSet.pods.push(change);
  }
  const judged = folded
    .filter(({ before, fold }) => (before && before.hasFindings !== false) || fold?.findings.length)
    .map(({ subject, fold }) => ({ subject, bornAt: fold?.pod.createdAt ?? null, findings: fold?.findings ?? [] }));
  await replaceFindings(tx, 'pod', judged);
  if (recent) await remember(tx, recent, present, written);
}

/** The inline projection: folds Pods, and stores their summaries, entries and own findings. */
export async function writePods(
  tx: Sql,
  requests: readonly FoldRequest[],
  changeSet: ChangeSet,
  recent?: RecentPods,
): Promise<void> {
  if (requests.length === 0) return;
  const locks = await lockPods(tx, subjectsOf(requests));
  // Those in memory go first, before the others push them out.
  const cost = ({ subject }: FoldRequest): number => (recent?.has(subject) ? 0 : 1);
  const ordered = requests.toSorted((a, b) => cost(a) - cost(b));
  for (const step of chunksOf(ordered, PODS_A_STEP)) await writeStep(tx, step, locks, changeSet, recent);
}
