import { earlier, type Instant, secondsBetween } from '../time.js';
import type { Marks } from './doubts.js';
import type { Stop, Verdict } from './endings.js';
import { hoursOf } from './figures.js';
import type { GroupMachine } from './machine.js';
import { type MemberSet, sizeOf, type Standing } from './member-set.js';
import type { DatedEvent } from './merge.js';
import { type GenerationEnding, type GroupSummary, hasEnded, isWaiting, type ResourceHours } from './model.js';
import { holdsQuota } from './reports.js';

type PerGeneration =
  'generation' | 'policy' | 'minCount' | 'priority' | 'tenant' | 'queue' | 'queuedAt' | 'boundAt' | 'lost';

/** One attempt of a group, as it ended or as it stands. */
export interface Generation extends Verdict, Marks, Pick<GroupSummary, PerGeneration> {
  admittedAt: Instant | null;
  waitEndedAt: Instant | null;
  endedAt: Instant | null;
  ending: GenerationEnding | null;
  /** The first few of those on which its members were when it was bound. */
  nodes: string[];
  /** From when it first lacked only room or admission until it last did. A gang that lacks members is not starved. */
  contention: { from: Instant; to: Instant | null; observations: string[] } | null;
}

const MAX_NODES = 32;

function nodesOf({ members }: MemberSet): string[] {
  const nodes = members.flatMap(({ pod, bound, ending }) => (bound && !ending && pod.node) || []);
  return [...new Set(nodes)].sort().slice(0, MAX_NODES);
}

function endingOf({ reason, report, member }: Stop, at: Instant): GenerationEnding {
  const named = report?.preemptorUid === undefined ? null : { uid: report.preemptorUid, inferred: false };
  const preemptedBy = reason === 'Preempted' ? (named ?? member?.preemptedBy ?? null) : null;
  return { at, reason, cause: report?.cause ?? null, message: report?.message || member?.message || null, preemptedBy };
}

/** Keeps the record of each generation while a group is folded. */
export class Generations {
  readonly all: Generation[] = [];
  /** The members that had started and did not succeed, each with the generation that it last worked for. */
  private readonly cutShort: [Standing, Generation][] = [];
  private lastBound: Generation | undefined;

  constructor(private readonly namespace: string) {}

  step(machine: GroupMachine, groupEvent: DatedEvent): Generation {
    const { verdict, object, policy, minCount, stop, ended } = machine;
    const { at, observations } = groupEvent;
    const current = this.all[machine.generation - 1] ?? this.begin(machine, at);
    const joined =
      groupEvent.what === 'member' && groupEvent.entries[0]?.kind === 'Created' ? groupEvent.member.pod.priority : null;
    const highest = joined === null ? current.priority : Math.max(joined, current.priority ?? joined);
    Object.assign(current, verdict, { policy, minCount, priority: object?.priority ?? highest });
    current.tenant = object?.queue ?? current.tenant;
    current.queue = machine.queue.name ?? current.queue;
    current.ending =
      stop && endingOf(stop, current.ending && current.ending.reason === stop.reason ? current.ending.at : at);
    current.endedAt = hasEnded(verdict.state) ? (current.endedAt ?? at) : null;
    // Volcano may bind a gang before it writes that it has admitted it.
    if (object && holdsQuota(object) && !current.endedAt) current.admittedAt ??= current.boundAt ?? at;
    if (machine.wasBound) this.lastBound = current;
    if (ended?.startedAt && ended.ending !== 'Succeeded' && this.lastBound) this.cutShort.push([ended, this.lastBound]);
    if (current.waitEndedAt) return current;
    if (verdict.state === 'WaitingCapacity' || verdict.state === 'Feasible') {
      current.contention ??= { from: at, to: null, observations };
      current.contention.to = null;
    } else if (current.contention) current.contention.to ??= at;
    if (isWaiting(verdict.state)) return current;
    current.waitEndedAt = at;
    if (machine.wasBound) Object.assign(current, { boundAt: at, nodes: nodesOf(machine.memberSet) });
    return current;
  }

  /** To be asked after the last group event. Fills in what each generation lost, and gives the sum. */
  countLost(): ResourceHours {
    const sums = new Map<Generation | null, { gpuSeconds: number; coreSeconds: number }>();
    for (const [{ pod, ending, startedAt, endedAt }, own] of this.cutShort) {
      const stoppedAt = own.endedAt ?? endedAt!;
      const retried = own.ending !== null && own.generation < this.all.length;
      // One that was deleted while the gang ran on was no longer needed.
      const restarted = retried && (ending !== 'Deleted' || endedAt! >= stoppedAt);
      const displaced = (ending === 'Preempted' || ending === 'Evicted') && own.ending?.reason !== 'DeadlineExceeded';
      if (!restarted && !displaced) continue;
      const seconds = Math.max(0, secondsBetween(startedAt!, earlier(endedAt!, stoppedAt)));
      const { milliCores, milliGpus } = sizeOf(pod);
      for (const key of [own, null]) {
        const { gpuSeconds = 0, coreSeconds = 0 } = sums.get(key) ?? {};
        sums.set(key, {
          gpuSeconds: gpuSeconds + (seconds * milliGpus) / 1000,
          coreSeconds: coreSeconds + (seconds * milliCores) / 1000,
        });
      }
    }
    for (const generation of this.all) generation.lost = hoursOf(sums.get(generation));
    return hoursOf(sums.get(null));
  }

  private begin({ verdict, generation, object }: GroupMachine, at: Instant): Generation {
    const previous = this.all.at(-1);
    if (previous) {
      previous.endedAt ??= at;
      previous.waitEndedAt ??= at;
      if (previous.contention) previous.contention.to ??= at;
    }
    const next: Generation = {
      ...verdict,
      generation,
      policy: 'gang',
      minCount: null,
      priority: null,
      tenant: this.namespace,
      queue: null,
      queuedAt: at,
      admittedAt: null,
      boundAt: null,
      waitEndedAt: null,
      endedAt: null,
      ending: null,
      nodes: [],
      contention: null,
      lost: hoursOf(),
      inferred: false,
      estimated: [],
    };
    // Only an admitted Workload names its ClusterQueue, and its LocalQueue may not be on record.
    if (previous?.tenant === object?.queue) next.queue = previous?.queue ?? null;
    this.all.push(next);
    return next;
  }
}
