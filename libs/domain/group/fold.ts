import type { FindingLimits } from '../finding.js';
import { findingsOn } from '../findings/check.js';
import type { DerivedFinding } from '../findings/model.js';
import type { GroupStep } from '../findings/rule.js';
import { derivedId } from '../ids.js';
import type { EventVersion, GroupVersion, Recorded } from '../observation.js';
import { compareText, compareVersions } from '../order.js';
import type { Instant } from '../time.js';
import { Doubts, eventsOfLostObjects, type Marks } from './doubts.js';
import { isPartial, Meter, type StoredFigures } from './figures.js';
import { type GroupContext, GroupMachine, type Verdict, victimsNamedIn } from './machine.js';
import type { Member } from './member.js';
import { type DatedEvent, mergeHistories } from './merge.js';
import {
  type GenerationEnding,
  type GroupEntry,
  type GroupIdentity,
  type GroupSummary,
  hasEnded,
  isPlacedWithoutSize,
  isWaiting,
  type ProgressPoint,
} from './model.js';
import { kubeEvents, memberEvents } from './events.js';
import { objectEvents, type Vanished } from './object.js';

/** All that is known of one group. The order of the lists does not matter. */
export interface GroupSources {
  identity: GroupIdentity;
  versions: readonly Recorded<GroupVersion>[];
  events: readonly Recorded<EventVersion>[];
  members: readonly Member[];
}

export interface FoldContext extends GroupContext {
  vanished: Vanished;
  limits: FindingLimits;
}

/** One attempt of a group, as it ended or as it stands. */
type PerGeneration =
  'generation' | 'policy' | 'minCount' | 'priority' | 'tenant' | 'queue' | 'queuedAt' | 'boundAt' | 'lost';

export interface Generation extends Verdict, Marks, Pick<GroupSummary, PerGeneration> {
  admittedAt: Instant | null;
  waitEndedAt: Instant | null;
  endedAt: Instant | null;
  ending: GenerationEnding | null;
  /** From when it first lacked only room or admission until it last did. A gang that lacks members is not starved. */
  contention: { from: Instant; to: Instant | null; observations: string[] } | null;
}

export interface GroupFold {
  summary: GroupSummary;
  figures: StoredFigures;
  progress: ProgressPoint[];
  /** A member's says only where it belongs here. Its details stay in the Pod's own timeline. */
  entries: GroupEntry[];
  generations: Generation[];
  findings: DerivedFinding[];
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

function track(current: Generation, machine: GroupMachine, groupEvent: DatedEvent): void {
  const { verdict, object, policy, minCount, memberSet } = machine;
  const { at, observations } = groupEvent;
  const joined =
    groupEvent.what === 'member' && groupEvent.entries[0]?.kind === 'Created' ? groupEvent.member.pod.priority : null;
  const highest = joined === null ? current.priority : Math.max(joined, current.priority ?? joined);
  Object.assign(current, verdict, { policy, minCount, priority: object?.priority ?? highest });
  current.tenant = object?.queue ?? current.tenant;
  current.queue = (object?.system === 'kueue' ? object.clusterQueue : object?.queue) ?? current.queue;
  if (object?.admission === 'Admitted') current.admittedAt ??= at;
  if (hasEnded(verdict.state)) current.endedAt ??= at;
  if (current.waitEndedAt) return;
  if (verdict.state === 'WaitingCapacity' || verdict.state === 'Feasible') {
    current.contention ??= { from: at, to: null, observations };
    current.contention.to = null;
  } else if (current.contention) current.contention.to ??= at;
  if (isWaiting(verdict.state)) return;
  current.waitEndedAt = at;
  if (memberSet.counts.bound >= (minCount ?? Infinity) || verdict.state === 'Failed') current.boundAt = at;
}

function groupEventsOf({ identity, versions, events, members }: GroupSources, vanished: Vanished): DatedEvent[] {
  const firstRv = (member: Member): string => member.entries[0]?.rv ?? '0';
  const sorted = members.toSorted(
    (a, b) => compareVersions(firstRv(a), firstRv(b)) || compareText(a.pod.uid, b.pod.uid),
  );
  const groupEvents = mergeHistories([
    objectEvents(identity.id, versions, vanished),
    ...sorted.map(memberEvents),
    ...kubeEvents(identity.id, events),
  ]);
  // An Event alone does not make a group. One from the second in which it was made follows the making.
  const start = groupEvents.findIndex((groupEvent) => groupEvent.what !== 'event');
  const first = groupEvents[start];
  if (!first) return [];
  return [first, ...groupEvents.slice(0, start).filter(({ at }) => at === first.at), ...groupEvents.slice(start + 1)];
}

function stepOf(machine: GroupMachine, { at, observations }: DatedEvent): GroupStep {
  const { generation, minCount, memberSet, left, verdict } = machine;
  const { holding, counts, members } = memberSet;
  const failure = verdict.state === 'Failed' ? verdict.reason : undefined;
  const sizes = { holding: holding.members, live: counts.live, joined: members.length };
  return { at, observations, generation, minCount, failure, partial: isPartial(machine), memberSet, left, ...sizes };
}

/** A group's whole history. Null if it has neither an object nor a member that can be dated. */
export function foldGroup(sources: GroupSources, context: FoldContext): GroupFold | null {
  const { identity } = sources;
  const groupEvents = groupEventsOf(sources, context.vanished);
  const createdAt = groupEvents[0]?.at;
  if (!createdAt) return null;
  const machine = new GroupMachine(context, victimsNamedIn(sources.events));
  const meter = new Meter(createdAt);
  const steps: GroupStep[] = [];
  const doubts = new Doubts(eventsOfLostObjects(sources.versions, sources.events));
  const entries: GroupEntry[] = [];
  const generations: Generation[] = [];
  const occurrences = new Map<string, number>();
  let [stateKey, stateSince] = ['', createdAt];
  let [endedAt, message, uid, placedAt]: (string | null)[] = [];

  for (const groupEvent of groupEvents) {
    const { at, timeSource, observations } = groupEvent;
    machine.step(groupEvent);
    meter.step(machine, at, groupEvent.what === 'member' ? groupEvent.entries : []);
    steps.push(stepOf(machine, groupEvent));
    doubts.step(machine, groupEvent);
    const { generation, verdict, memberSet, minCount } = machine;
    const { state, reason } = verdict;
    const previous = generations.at(-1);
    if (previous?.state !== state || previous.generation !== generation) stateSince = at;
    if (previous?.generation !== generation) {
      const unknown = { minCount: null, priority: null, boundAt: null, waitEndedAt: null, contention: null };
      generations.push({
        ...verdict,
        ...unknown,
        ...{ queue: null, admittedAt: null, endedAt: null, ending: null, lost: { gpuHours: 0, coreHours: 0 } },
        generation,
        policy: 'gang',
        tenant: identity.namespace,
        queuedAt: at,
        inferred: false,
        estimated: [],
      });
      if (machine.left) message = null;
    }
    const attempt = generations.at(-1)!;
    track(attempt, machine, groupEvent);
    Object.assign(attempt, doubts.marks(machine, attempt.boundAt !== null));
    entries.push(...entriesOf(groupEvent, generation));
    if (groupEvent.what !== 'member' && groupEvent.entry?.kind !== 'GroupDeleted') {
      message = groupEvent.entry?.message ?? (groupEvent.entry?.kind === 'GroupUpdated' ? null : message);
    }
    uid = machine.object?.uid ?? uid;
    placedAt = isPlacedWithoutSize({ state, minCount, members: memberSet.counts }) ? (placedAt ?? at) : null;
    endedAt = hasEnded(state) && memberSet.counts.live === 0 ? (endedAt ?? at) : null;

    const key = `${generation}/${state}/${reason}`;
    if (key === stateKey) continue;
    stateKey = key;
    occurrences.set(key, (occurrences.get(key) ?? 0) + 1);
    entries.push({
      id: derivedId(identity.id, 'StateChanged', key, String(occurrences.get(key))),
      kind: 'StateChanged',
      at,
      timeSource,
      observations,
      state,
      generation,
      ...(reason && { reason }),
      ...(minCount !== null && { minCount }),
      ...(state === 'Failed' &&
        groupEvent.what === 'member' && {
          failedMember: { uid: groupEvent.member.pod.uid, name: groupEvent.member.pod.name },
        }),
      ...(reason === 'DeadlineExceeded' && { deadline: machine.deadline! }),
    });
  }

  for (const entry of entries) if (doubts.isInferred(entry)) entry.inferred = true;
  if (placedAt) generations.at(-1)!.waitEndedAt ??= placedAt;
  const { contention, waitEndedAt, admittedAt, ending, ...current } = generations.at(-1)!;
  const { scaleUps, preemptionsSuffered, accrued, progress } = meter;
  const summary: GroupSummary = {
    ...identity,
    ...current,
    uid: uid ?? null,
    job: null,
    preemptedBy: null,
    message: message ?? null,
    members: machine.memberSet.counts,
    createdAt,
    stateSince,
    endedAt: endedAt ?? null,
    deadline: machine.deadline,
    scaleUps,
    preemptionsSuffered,
  };
  const holdouts = isWaiting(current.state) ? machine.memberSet.holdouts : [];
  const figures = { accrued, waitEndedAt, holdouts, lastSignAt: groupEvents.at(-1)!.at };
  const findings = findingsOn('group', { group: identity, steps, caveat: doubts.caveat }, context.limits);
  return { summary, figures, progress, entries, generations, findings };
}
