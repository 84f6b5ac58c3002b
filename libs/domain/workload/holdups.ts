// What kept a workload from having its Pods. An ordinary Pod has none of this.
import { UNDATED } from '../coverage/model.js';
import type { Entry, EntryKind, Reason } from '../entry.js';
import { compareText } from '../order.js';
import { removerOf } from '../outage/overstays.js';
import type { PodSummary } from '../pod/model.js';
import { obstacleAmong } from '../story/blockers.js';
import { quoted } from '../story/words.js';
import { addSeconds, type Instant, later, NEVER, secondsBetween } from '../time.js';
import { blockerKey, causeKey, isTelling, PROMPT } from '../wait/model.js';
import type { Stretch } from '../wait/spans.js';
import type { HoldupKind } from './model.js';
import { overlaps } from './runs.js';

export interface Holdup {
  kind: HoldupKind;
  /** With `kind`, tells one cause from another. */
  key: string;
  /** A clause; for a refusal, the controller's own words. */
  message: string;
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
  /** It ended because a Pod got through. */
  passed: boolean;
  /** A queue system held it, as it is meant to. */
  queued: boolean;
  podUid: string | null;
  observations: string[];
}

/** The entries that `podHoldups` reads. */
export const HOLDUP_ENTRIES: readonly EntryKind[] = [
  'Created',
  'Gated',
  'Nominated',
  'StartBlocked',
  'Terminating',
  'Deleted',
];

/** The key of a wait in which no attempt is on record. */
export const UNTRIED = 'untried';

const QUEUE_GATE = /^kueue\.x-k8s\.io\/|^scheduling\.volcano\.sh\//;
/** These make no replacement until the old Pod is gone. */
const REPLACING_IN_PLACE = ['StatefulSet', 'DaemonSet'];

const hasWaited = ({ createdAt, waitEndedAt, reasons }: PodSummary): boolean =>
  waitEndedAt === null || reasons.length > 0 || secondsBetween(createdAt, waitEndedAt) >= PROMPT;

const replacesInPlace = ({ owner }: PodSummary): boolean => REPLACING_IN_PLACE.includes(owner?.kind ?? '');

/** False only for a Pod that surely has no holdup. `has` says whether it may have an entry of a kind. */
export function mayBeHeldUp(pod: PodSummary, has: (kind: EntryKind) => boolean): boolean {
  if (pod.workload === null) return false;
  return hasWaited(pod) || has('StartBlocked') || (replacesInPlace(pod) && has('Terminating'));
}

export const FOR_GANG = blockerKey({ category: 'Gang' });

type Cause = Pick<Holdup, 'kind' | 'key' | 'message'>;

function blockedBy(blocker: Reason, { reasons }: PodSummary): Cause {
  return { kind: 'Other', key: blockerKey(blocker), message: `it was blocked by ${obstacleAmong(blocker, reasons)}` };
}

function withoutFailure({ phases }: PodSummary, entries: readonly Entry[]): Cause {
  if (phases.some(({ phase }) => phase === 'gated'))
    return { kind: 'Gated', key: '', message: 'a scheduling gate held it' };
  if (phases.some(({ phase }) => phase === 'group'))
    return { kind: 'Other', key: 'group', message: 'it waited for its group' };
  const chosen = entries.findLast(({ kind, source }) => kind === 'Nominated' && source === 'binding');
  if (chosen) {
    const message = `the scheduler had chosen ${chosen.node}, and was waiting for its volumes or devices`;
    return { kind: 'Other', key: 'binding', message };
  }
  return { kind: 'Other', key: UNTRIED, message: 'no attempt to place it is on record' };
}

/** If the end of its wait was not seen, it is known to have waited only until its last sign of that. */
function endOfWait({ waitEndedAt, estimated, outcome, createdAt, causes, blockers }: PodSummary): Instant | null {
  if (outcome === 'Pending' || !estimated.includes('waitEndedAt')) return waitEndedAt;
  return [...causes, ...blockers].map(({ from }) => from).reduce(later, createdAt);
}

/** Each lasts until the next. Where no cause is known, the scheduler's blocker stands in. */
function causesInTurn(pod: PodSummary, entries: readonly Entry[]): (Cause & { from: Instant })[] {
  const told = pod.causes.filter(isTelling);
  const untold = pod.blockers.filter(
    (blocker) => !told.some((span) => overlaps(span, blocker) || span.from === blocker.from),
  );
  const spans = [
    ...told.map((span) => ({ kind: span.kind, key: causeKey(span), message: span.message, from: span.from })),
    ...untold.map((blocker) => ({ ...blockedBy(blocker, pod), from: blocker.from })),
  ];
  if (spans.length > 0) return spans.sort((a, b) => compareText(a.from, b.from));
  return [{ ...(pod.blocker ? blockedBy(pod.blocker, pod) : withoutFailure(pod, entries)), from: pod.createdAt }];
}

function waits(pod: PodSummary, entries: readonly Entry[]): Holdup[] {
  if (!hasWaited(pod)) return [];
  const end = endOfWait(pod);
  const behindQueue = entries.some(({ gates }) => gates?.some((gate) => QUEUE_GATE.test(gate)));
  const starts = causesInTurn(pod, entries);
  return starts.map(({ from, ...cause }, index) => {
    const next = starts[index + 1];
    // A gang waits its turn in its own scheduler, or before the default one has tried it.
    const waitsTurn = pod.scheduler !== 'default-scheduler' || cause.kind === 'Other' || cause.kind === 'Gated';
    return {
      ...cause,
      from: index === 0 ? pod.createdAt : from,
      to: next?.from ?? end,
      passed: !next && pod.outcome === 'Bound',
      queued: (behindQueue && cause.kind === 'Gated') || (pod.groups.length > 0 && waitsTurn),
      podUid: pod.uid,
      observations: entries.find(({ kind }) => kind === 'Created')?.observations.slice(0, 1) ?? [],
    };
  });
}

function blockedStart(pod: PodSummary, entries: readonly Entry[]): Holdup[] {
  const blocks = entries.filter(({ kind }) => kind === 'StartBlocked');
  const [first, last, starting] = [blocks[0], blocks.at(-1), pod.phases.findLast(({ phase }) => phase === 'starting')];
  if (!first || !last || !starting) return [];
  const { reason = 'a reason not on record', message, observations } = last;
  const stopped = entries.find(({ kind }) => kind === 'Terminating')?.at ?? pod.endedAt;
  return [
    {
      kind: 'StartBlocked',
      // A failed pull and the back-off after it take turns.
      key: reason.replace('ErrImagePull', 'ImagePullBackOff'),
      message: `its Pod had a node but could not start: ${reason}${message ? ` (${quoted(message)})` : ''}`,
      from: first.at,
      to: starting.to && later(first.at, starting.to),
      passed: starting.to !== null && (stopped === null || starting.to < stopped),
      queued: false,
      podUid: pod.uid,
      observations,
    },
  ];
}

const OVERDUE = ' after its grace period';

function overstay(pod: PodSummary, entries: readonly Entry[]): Holdup[] {
  const asked = entries.find(({ kind }) => kind === 'Terminating');
  if (!asked || !replacesInPlace(pod)) return [];
  const from = addSeconds(asked.at, asked.gracePeriodSeconds ?? 0);
  if (pod.deletedAt !== null && (pod.deletedAt <= from || pod.estimated.includes('deletedAt'))) return [];
  const remover = removerOf(entries.find(({ kind }) => kind === 'Deleted')?.actor);
  const held = asked.finalizers ? `, with the finalizer ${asked.finalizers.join(', ')} on it` : '';
  return [
    {
      kind: 'Terminating',
      key: '',
      message: `${pod.name} was still terminating on ${pod.node ?? 'its node'}${OVERDUE}${held}, and is replaced only once it is gone${remover ? `; ${remover} ${asked.finalizers ? 'took the finalizer off' : 'forced it out'} in the end` : ''}`,
      from,
      to: pod.deletedAt,
      passed: pod.deletedAt !== null,
      queued: false,
      podUid: pod.uid,
      observations: asked.observations,
    },
  ];
}

/** `entries` are its own, in order, and hold at least those of `HOLDUP_ENTRIES`. */
export function podHoldups(pod: PodSummary, entries: readonly Entry[]): Holdup[] {
  if (pod.workload === null || pod.createdAt === UNDATED) return [];
  return [...waits(pod, entries), ...blockedStart(pod, entries), ...overstay(pod, entries)];
}

/** The key of a Pod that had its node, and lost the use of it. */
export const STRANDED = 'stranded';

/** In seconds. A stranding ends with the Pod's deletion, and its overstay begins a grace period later. */
const LONGEST_USUAL_GRACE = 300;

/** A Pod that is stuck terminating says nothing of its node, though that is the usual reason. */
export function withDeadNode(holdup: Holdup, all: readonly Holdup[]): Holdup {
  if (holdup.kind !== 'Terminating') return holdup;
  const since = addSeconds(holdup.from, -LONGEST_USUAL_GRACE);
  const isDead = all.some(
    ({ key, podUid, to }) => key === STRANDED && podUid === holdup.podUid && (to ?? NEVER) >= since,
  );
  return isDead ? { ...holdup, message: holdup.message.replace(OVERDUE, ', which had gone down') } : holdup;
}

export function onDeadNode({ uid, node, from, to }: Stretch & { uid: string; node: string }): Holdup {
  const message = `its Pod ran on ${node}, which was down`;
  return {
    kind: 'NodeDown',
    key: STRANDED,
    message,
    from,
    to,
    passed: false,
    queued: false,
    podUid: uid,
    observations: [],
  };
}
