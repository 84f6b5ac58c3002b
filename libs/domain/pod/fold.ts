import { UNDATED } from '../coverage/model.js';
import type { Entry, PlacedEntry } from '../entry.js';
import { findingsOn } from '../findings/check.js';
import type { Json, Recorded } from '../observation.js';
import { staticPodOf } from '../related/static-pods.js';
import { applyStep } from './apply.js';
import { acceptBindReport } from './binding.js';
import { restore, save, seriesOf, type PodFoldState } from './checkpoint.js';
import { acceptDeleteRequest } from './deletion.js';
import { settleDisruption } from './disruptions.js';
import { addPendingEntry } from './pending-entries.js';
import { afterItsFailure } from './failures.js';
import { RULES_VERSION, type PodContext, type PodFold, type PodObservation } from './model.js';
import { namePreemptor, noteQueueEviction } from './others-word.js';
import { publish, startOf } from './publish.js';
import { advance, sequence } from './sequence.js';
import { Basis } from './time-evidence.js';
import { initialState, type Identity } from './state.js';
import { FIRST, idsOf, stepsOf, succeeded, type Step } from './steps.js';
import { summaryOf } from './summary.js';
import { tenanciesOf } from './tenancies.js';
import { countEntry, emptyTotals } from './totals.js';

/** A history of more observations than this gets a checkpoint. */
const SHORT_HISTORY = 64;
/** How many steps a checkpoint leaves open, so that a late observation seldom sorts before it. */
const TAIL_STEPS = 32;

function identityOf(observations: readonly Recorded<PodObservation>[]): Identity | undefined {
  let reported: Identity | undefined;
  for (const { observation } of observations) {
    if (observation.type === 'pod') return observation;
    if (observation.type === 'request' && !succeeded(observation)) continue;
    // Earlier releases stored a static Pod's hash as if it were the uid of another Pod.
    if (observation.type === 'event' && staticPodOf(observation.regarding, observation.reporter)) continue;
    const { namespace = '', name, uid } = observation.type === 'event' ? observation.regarding : observation;
    if (uid) reported = { cluster: observation.cluster, namespace, name, uid };
  }
  return reported;
}

type Birth = Pick<Entry, 'at' | 'timeSource'>;

function finish({ state, totals }: PodFoldState, context: PodContext, birth?: Birth): PodFold {
  const removed = state.made.Deleted !== undefined;
  acceptBindReport(state);
  acceptDeleteRequest(state);
  settleDisruption(state, context.vanished !== undefined);
  // The next Pod of its name is found by this time, and so must have no say in it.
  const start = totals.at ?? startOf(state.pendingEntries) ?? UNDATED;
  if (context.vanished && !removed) {
    const { at, observations } = context.vanished;
    addPendingEntry(state, 'Deleted', {}, { observations, timeEvidence: { at, basis: Basis.guess } }).inferred = true;
  }
  noteQueueEviction(state, context);

  const { pendingEntries } = state;
  const firstOrdinal = totals.entries;
  const entries = pendingEntries.map((pendingEntry, index): PlacedEntry => {
    const entry = publish(pendingEntries, index, totals.at ?? start, totals.lastKnownAt);
    if (entry.kind === 'Created') Object.assign(entry, birth);
    const displacedByUid = entry.kind === 'NominationCleared' && context.displacedBy?.[entry.id];
    if (displacedByUid) entry.displacedByUid = displacedByUid;
    namePreemptor(entry, context);
    countEntry(totals, entry, pendingEntry);
    return { entry, rv: pendingEntry.rv };
  });
  const { firstRv, pod } = state;
  const summary = summaryOf(state, totals, context);
  return {
    pod: summary,
    firstRv,
    removed,
    nodeSelector: pod?.features && !pod.node ? pod.nodeSelector : undefined,
    firstOrdinal,
    entries,
    tenancies: tenanciesOf(state, totals.tenure, summary),
    findings: findingsOn('pod', { state, totals }),
  };
}

function foldLong(progress: PodFoldState, steps: Step[], context: PodContext): PodFold {
  const tail = steps.splice(-TAIL_STEPS);
  for (const step of steps) {
    const run = applyStep(progress.state, step, context);
    // A checkpoint may settle the deletion.
    noteQueueEviction(progress.state, context);
    advance(progress.frontier, step);
    if (step.type === 'event') progress.series.push(seriesOf(step, run));
  }
  const checkpoint = { state: save(progress), tail: tail.flatMap(idsOf) };
  for (const step of tail) applyStep(progress.state, step, context);
  return { ...finish(progress, context), checkpoint };
}

function begin(identity: Identity, { schedulerUsers }: PodContext = {}): PodFoldState {
  const state = initialState(identity);
  if (schedulerUsers) state.schedulerUsers = schedulerUsers;
  return { rules: RULES_VERSION, state, totals: emptyTotals(), frontier: { clock: FIRST }, series: [] };
}

function foldShort(progress: PodFoldState, steps: readonly Step[], context: PodContext, birth?: Birth): PodFold {
  // A checkpoint could not follow this move, and a long history seldom has a single version.
  for (const step of afterItsFailure(steps)) applyStep(progress.state, step, context);
  return finish(progress, context, birth);
}

const hasUid = ({ observation }: Recorded<PodObservation>): boolean =>
  (observation.type === 'event' ? observation.regarding : observation).uid !== undefined;

/**
 * A Pod's timeline, summary and findings. The observations may come in any order, and more than once. The result is
 * undefined if they do not prove that the Pod existed.
 */
export function foldPod(
  observations: readonly Recorded<PodObservation>[],
  context: PodContext = {},
): PodFold | undefined {
  const identity = identityOf(observations);
  if (!identity) return undefined;
  const steps = sequence(stepsOf(observations));
  const long = observations.length > SHORT_HISTORY && new Set(observations.map(({ id }) => id)).size > SHORT_HISTORY;
  const foldAll = (): PodFold => (long ? foldLong : foldShort)(begin(identity, context), [...steps], context);
  if (observations.every(hasUid)) return foldAll();

  // What has no uid is assigned by the Pod's creation time. If it could move that, two Pods could swap it for ever.
  const own = foldShort(begin(identity), sequence(stepsOf(observations.filter(hasUid))), {});
  const { at, timeSource, inferred } = own.entries[0]!.entry;
  const refined = timeSource === 'cluster' && !inferred ? foldAll() : undefined;
  const sameSecond = refined?.pod.createdAt.startsWith(at.slice(0, 19));
  const fold = sameSecond ? refined! : foldShort(begin(identity, context), steps, context, { at, timeSource });
  return { ...fold, firstRv: own.firstRv };
}

/**
 * Gives what `foldPod` would, less the settled entries, from a checkpoint's state and its tail plus the new
 * observations. The result is undefined if one of them belongs before the checkpoint: then fold them all again.
 */
export function resumePod(
  state: Json,
  observations: readonly Recorded<PodObservation>[],
  context: PodContext = {},
): PodFold | undefined {
  const restored = restore(state, stepsOf(observations));
  return restored && foldLong(restored.progress, restored.steps, context);
}
