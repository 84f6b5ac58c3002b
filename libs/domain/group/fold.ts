import type { LimitsAt } from '../limit-terms.js';
import { findingsOn } from '../findings/check.js';
import type { DerivedFinding } from '../findings/model.js';
import type { GroupStep } from '../findings/rule.js';
import { GUARD } from '../guard/model.js';
import { derivedId } from '../ids.js';
import type { EventVersion, GroupVersion, Recorded } from '../observation.js';
import { compareText, compareVersions } from '../order.js';
import type { QueueEviction } from '../pod/model.js';
import { Doubts, eventsOfLostObjects } from './doubts.js';
import { isByGuard } from './endings.js';
import { isPartial, Meter, type StoredFigures } from './figures.js';
import { type GroupContext, GroupMachine } from './machine.js';
import type { Member } from './member.js';
import { type DatedEvent, mergeHistories } from './merge.js';
import {
  type GroupEntry,
  type GroupIdentity,
  type GroupSummary,
  hasEnded,
  isPlacedWithoutSize,
  isWaiting,
  type ProgressPoint,
} from './model.js';
import { jobEvents, kubeEvents, memberEvents } from './events.js';
import { type Generation, Generations } from './generations.js';
import { jobOfObject, jobsOf } from './jobs.js';
import { objectEvents, type Vanished } from './object.js';
import { outlooksOf } from './outlook.js';
import { queuesOf } from './queues.js';
import { victimsNamedIn } from './victims.js';

/** All that is known of one group. The order of the lists does not matter. */
export interface GroupSources {
  identity: GroupIdentity;
  versions: readonly Recorded<GroupVersion>[];
  events: readonly Recorded<EventVersion>[];
  members: readonly Member[];
}

export interface FoldContext extends GroupContext {
  vanished: Vanished;
  limits: LimitsAt;
}

export interface GroupFold {
  summary: GroupSummary;
  figures: StoredFigures;
  progress: ProgressPoint[];
  /** A member's says only where it belongs here. Its details stay in the Pod's own timeline. */
  entries: GroupEntry[];
  generations: Generation[];
  findings: DerivedFinding[];
  /** The members that its queue evicted. Their own records show only a deletion. */
  evictions: { uid: string; eviction: QueueEviction }[];
}

function entriesOf(groupEvent: DatedEvent, generation: number): GroupEntry[] {
  const { at, timeSource } = groupEvent;
  if (groupEvent.what !== 'member')
    return groupEvent.entry ? [{ ...groupEvent.entry, at, timeSource, generation }] : [];
  const { uid: podUid, name: podName } = groupEvent.member.pod;
  return groupEvent.entries.map((entry) => ({
    id: entry.id,
    kind: entry.kind as GroupEntry['kind'],
    at,
    timeSource: entry.at === at ? entry.timeSource : 'estimated',
    observations: entry.observations,
    podUid,
    podName,
    generation,
  }));
}

/** The changes of its queues, each before the first event that is later. They never date another event. */
function withQueueChanges(
  groupEvents: DatedEvent[],
  { versions }: GroupSources,
  { queues }: FoldContext,
): DatedEvent[] {
  const changes = (queues.size > 0 ? queuesOf(versions, queues) : [])
    .flatMap((key) => queues.get(key) ?? [])
    .filter(({ at }) => at > groupEvents[0]!.at)
    .map(({ at, observations }): DatedEvent => ({
      what: 'queue',
      rv: '0',
      firm: false,
      at,
      timeSource: 'cluster',
      observations,
    }));
  return changes.length > 0 ? [...groupEvents, ...changes].sort((a, b) => compareText(a.at, b.at)) : groupEvents;
}

function groupEventsOf(sources: GroupSources, context: FoldContext): DatedEvent[] {
  const { identity, versions, events, members } = sources;
  const firstRv = (member: Member): string => member.entries[0]?.rv ?? '0';
  const sorted = members.toSorted(
    (a, b) => compareVersions(firstRv(a), firstRv(b)) || compareText(a.pod.uid, b.pod.uid),
  );
  const named = [...new Set(versions.flatMap(({ observation }) => jobOfObject(observation)?.uid ?? []))].sort();
  const jobs = (named.length > 0 ? named : jobsOf(sources)).filter((uid) => context.jobCourses.has(uid));
  const groupEvents = mergeHistories([
    objectEvents(identity.id, versions, context.vanished),
    ...sorted.map(memberEvents),
    ...kubeEvents(identity.id, events),
    ...jobs.map((uid) => jobEvents(uid, context.jobCourses.get(uid)!)),
  ]);
  // An Event or a job alone does not make a group. An Event from the second in which it was made follows the making.
  const start = groupEvents.findIndex(({ what }) => what !== 'event' && what !== 'job');
  const first = groupEvents[start];
  if (!first) return [];
  const early = groupEvents.slice(0, start).filter(({ what, at }) => what === 'event' && at === first.at);
  return withQueueChanges([first, ...early, ...groupEvents.slice(start + 1)], sources, context);
}

function stepOf(machine: GroupMachine, { at, observations }: DatedEvent): GroupStep {
  const { generation, minCount, memberSet, left, verdict, stop } = machine;
  const { holding, counts, members } = memberSet;
  // A queue evicts a gang as a whole, however long its members take to go.
  const failure = verdict.state === 'Failed' && stop?.member ? verdict.reason : undefined;
  const sizes = { holding: holding.members, live: counts.live, joined: members.length };
  return { at, observations, generation, minCount, failure, partial: isPartial(machine), memberSet, left, ...sizes };
}

function evictionsOf({ evictions }: GroupMachine): GroupFold['evictions'] {
  return [...evictions].map(([{ pod }, { reason, cause, message, preemptorUid, observations }]) => ({
    uid: pod.uid,
    eviction: { preempted: reason === 'Preempted', cause, message, preemptorUid, observations },
  }));
}

/** A group's whole history. Null if it has neither an object nor a member that can be dated. */
export function foldGroup(sources: GroupSources, context: FoldContext): GroupFold | null {
  const { identity } = sources;
  const groupEvents = groupEventsOf(sources, context);
  const createdAt = groupEvents[0]?.at;
  if (!createdAt) return null;
  const machine = new GroupMachine(context, victimsNamedIn(sources.events));
  const meter = new Meter(createdAt);
  const steps: GroupStep[] = [];
  const doubts = new Doubts(eventsOfLostObjects(sources.versions, sources.events));
  const entries: GroupEntry[] = [];
  const generations = new Generations(identity.namespace);
  const occurrences = new Map<string, number>();
  let [stateKey, stateSince, lastSignAt, blamedIn] = ['', createdAt, createdAt, 0];
  let [endedAt, message, uid, placedAt]: (string | null)[] = [];

  /** Notes how the group stands. One event can do so twice: it ends a generation, and begins the next. */
  const record = (groupEvent: DatedEvent, own: boolean): void => {
    const { at, timeSource, observations } = groupEvent;
    const { generation, verdict, memberSet, minCount, stop } = machine;
    const { state, reason } = verdict;
    meter.step(machine, at, own && groupEvent.what === 'member' ? groupEvent.entries : []);
    steps.push(stepOf(machine, groupEvent));
    doubts.step(machine, groupEvent);
    const previous = generations.all.at(-1);
    if (previous?.state !== state || previous.generation !== generation) stateSince = at;
    if (machine.left) message = null;
    const attempt = generations.step(machine, groupEvent);
    Object.assign(attempt, doubts.marks(machine, attempt.boundAt !== null));
    if (own) entries.push(...entriesOf(groupEvent, generation));
    if (groupEvent.what !== 'member' && groupEvent.entry?.kind !== 'GroupDeleted') {
      message = groupEvent.entry?.message ?? (groupEvent.entry?.kind === 'GroupUpdated' ? null : message);
    }
    uid = machine.object?.uid ?? uid;
    placedAt = isPlacedWithoutSize({ state, minCount, members: memberSet.counts }) ? (placedAt ?? at) : null;
    endedAt = hasEnded(state) && memberSet.counts.live === 0 ? (endedAt ?? at) : null;

    const key = `${generation}/${state}/${reason}`;
    if (key === stateKey) return;
    stateKey = key;
    lastSignAt = at;
    occurrences.set(key, (occurrences.get(key) ?? 0) + 1);
    const blamed = state === 'Failed' && blamedIn !== generation ? stop?.member?.pod : undefined;
    if (blamed) blamedIn = generation;
    const { deadline } = machine;
    entries.push({
      id: derivedId(identity.id, 'StateChanged', key, String(occurrences.get(key))),
      kind: 'StateChanged',
      at,
      timeSource,
      observations: [...new Set([...observations, ...((hasEnded(state) && stop?.report?.observations) || [])])],
      state,
      generation,
      ...(reason && { reason }),
      ...(minCount !== null && { minCount }),
      ...(blamed && { failedMember: { uid: blamed.uid, name: blamed.name } }),
      ...(isByGuard(stop) && { actor: { manager: GUARD } }),
      ...(reason === 'DeadlineExceeded' && deadline && { deadline }),
    });
  };

  const outlooks = outlooksOf(groupEvents);
  for (const [index, groupEvent] of groupEvents.entries()) {
    if (groupEvent.what === 'queue' && !isWaiting(machine.verdict.state)) continue;
    if (groupEvent.what !== 'queue' && groupEvent.what !== 'job') lastSignAt = groupEvent.at;
    machine.step(groupEvent, outlooks[index]!);
    record(groupEvent, true);
    if (machine.requeue(groupEvent.at)) record(groupEvent, false);
  }

  for (const entry of entries) if (doubts.isInferred(entry)) entry.inferred = true;
  const lost = generations.countLost();
  const last = generations.all.at(-1)!;
  if (placedAt) last.waitEndedAt ??= placedAt;
  const { contention, waitEndedAt, admittedAt, ending, nodes, ...current } = last;
  const { scaleUps, preemptionsSuffered, accrued, progress } = meter;
  const summary: GroupSummary = {
    ...identity,
    ...current,
    uid: uid ?? null,
    job: machine.run.job,
    message: message ?? null,
    members: machine.memberSet.counts,
    createdAt,
    stateSince,
    endedAt: endedAt ?? null,
    deadline: machine.deadline,
    scaleUps,
    preemptionsSuffered,
    preemptedBy: generations.all.findLast((each) => each.ending?.reason === 'Preempted')?.ending?.preemptedBy ?? null,
    lost,
  };
  const holdouts = isWaiting(current.state) ? machine.memberSet.holdouts : [];
  const figures = { accrued, waitEndedAt, holdouts, lastSignAt };
  const findings = findingsOn('group', { group: identity, steps, caveat: doubts.caveat }, context.limits);
  return {
    summary,
    figures,
    progress,
    entries,
    generations: generations.all,
    findings,
    evictions: evictionsOf(machine),
  };
}
