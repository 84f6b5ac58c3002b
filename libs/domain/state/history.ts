import type { ClusterSpans } from '../coverage/gaps.js';
import { knowsPortsAndVolumes } from '../kinds/pod-editions.js';
import type { Candidate, ClusterState, Lack } from '../replay/model.js';
import { podKey } from '../subject.js';
import { type Belongings, belongingsAt } from './belongings.js';
import type { NodesThroughTime } from './nodes-through-time.js';
import { lackOf } from './lacks.js';
import type { KnownCandidate } from './model.js';
import type { Moment } from './moment.js';
import { neighboursOf } from './neighbours.js';
import type { Turnover } from './turnovers.js';

/** A cluster through a stretch of time. It answers only the questions that it was loaded for. */
export class ClusterHistory<Source = unknown> {
  constructor(
    private readonly nodes: NodesThroughTime,
    private readonly belongings: Belongings,
    private readonly coverage: ClusterSpans,
    /** The individual labels that the rules of some tenant select by. */
    readonly labelsRead: readonly string[],
    private readonly source: Source,
  ) {}

  /** While nothing changes, one moment after another gives the very same `nodes`. */
  stateAt(moment: Moment, candidate: KnownCandidate, flipped?: readonly Turnover[]): ClusterState & { source: Source } {
    const undone = flipped ?? this.nodes.preemptedAt(moment, candidate.priority ?? 0);
    const { nodes, lacks: doubts } = this.nodes.at(moment, this.keyOf(candidate), undone);
    const { lacks: missing, ...objects } = belongingsAt(this.belongings, this.coverage, moment, candidate);
    const lacks = (['nodes', 'pods'] as const).flatMap((part): Lack[] => {
      const reason = lackOf(this.coverage, part, moment.at);
      const later: Lack[] = candidate.standsIn && reason !== 'NotRecorded' ? [{ part, reason: 'LaterVersion' }] : [];
      return reason ? [{ part, reason }, ...later] : later;
    });
    if (candidate.uid && !knowsPortsAndVolumes(candidate)) {
      lacks.push({ part: 'hostPorts', reason: 'NotRecorded' }, { part: 'claims', reason: 'NotRecorded' });
    }
    // Other Pods' ports matter only to a Pod that has some.
    lacks.push(...doubts.filter(({ part }) => part !== 'hostPorts' || candidate.hostPorts), ...missing);
    const distinct = new Map(lacks.map((lack) => [`${lack.part} ${lack.reason}`, lack]));
    return { at: moment.at, nodes, ...objects, lacks: [...distinct.values()], source: this.source };
  }

  /** For `stateAt`: the other views that the scheduler may have had, likeliest first. */
  neighbours(moment: Moment, candidate: Candidate, nodes: number): Iterable<Turnover[]> {
    const own = this.keyOf(candidate);
    return neighboursOf(
      this.nodes.changes.around(moment).filter(({ owner }) => owner !== own),
      moment,
      nodes,
    );
  }

  hasNodeChangeNear(moment: Moment): boolean {
    return this.nodes.nodeChanges.around(moment).length > 0;
  }

  private keyOf({ uid }: Candidate): string | undefined {
    return uid && podKey(this.coverage.cluster, uid);
  }
}
