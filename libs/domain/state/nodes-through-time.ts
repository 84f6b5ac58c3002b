import { compareVersions } from '../order.js';
import type { Lack, NodeInfo } from '../replay/model.js';
import { later } from '../time.js';
import { type Change, hasHappened, type Moment } from './moment.js';
import {
  type Doubts,
  nodeAt,
  noDoubts,
  type NodeAtMoment,
  type NodeHistory,
  type View,
  viewAt,
} from './node-history.js';
import { type Turnover, TurnoverIndex, turnoversOf } from './turnovers.js';

interface Snapshot {
  nodes: NodeInfo[];
  /** Of all their tenants. */
  doubts: Doubts;
  standsIn: boolean;
}

function snapshotOf(all: readonly (NodeAtMoment | undefined)[]): Snapshot {
  const snapshot: Snapshot = { nodes: [], doubts: noDoubts(), standsIn: false };
  const { nodes, doubts } = snapshot;
  for (const node of all) {
    if (!node) continue;
    nodes.push(node.info);
    snapshot.standsIn ||= node.version.standsIn;
    doubts.seenAt = later(doubts.seenAt, node.doubts.seenAt);
    doubts.unseen ||= node.doubts.unseen;
    doubts.portsUnknown ||= node.doubts.portsUnknown;
  }
  return snapshot;
}

function withLacks({ nodes, doubts, standsIn }: Snapshot, { at }: Moment): { nodes: NodeInfo[]; lacks: Lack[] } {
  const lacks: Lack[] = [];
  if (standsIn) lacks.push({ part: 'nodes', reason: 'LaterVersion' });
  if (doubts.seenAt > at) lacks.push({ part: 'pods', reason: 'LaterVersion' });
  if (doubts.unseen) lacks.push({ part: 'pods', reason: 'Gap' });
  if (doubts.portsUnknown) lacks.push({ part: 'hostPorts', reason: 'NotRecorded' });
  return { nodes, lacks };
}

/**
 * A cluster's nodes and their tenants through a stretch of time. Going from one moment to another costs only the changes
 * between them. A node that did not change is the same object, and so is the list if none did.
 */
export class NodesThroughTime {
  readonly changes: TurnoverIndex;
  /** Only those of the nodes themselves. */
  readonly nodeChanges: TurnoverIndex;
  private readonly placesOfPod = new Map<string, number[]>();
  private readonly current: (NodeAtMoment | undefined)[] = [];
  private last?: { moment: Moment; singled: number[] };
  private snapshot = snapshotOf([]);

  /** `histories` are in the order of the nodes' names. */
  constructor(private readonly histories: readonly NodeHistory[]) {
    const all = turnoversOf(histories);
    this.changes = new TurnoverIndex(all);
    this.nodeChanges = new TurnoverIndex(all.filter(({ stay }) => !stay));
    for (const [place, { stays }] of histories.entries()) {
      for (const { key } of stays) this.placesOfPod.set(key, [...(this.placesOfPod.get(key) ?? []), place]);
    }
  }

  /** A preemptor's victims may be deleted, and lesser nominations cleared, before its failure is written. It saw neither. */
  preemptedAt(moment: Moment, priority: number): Turnover[] {
    const { preempted } = moment;
    if (!preempted) return [];
    const isSince = (change: Change | null): boolean =>
      !!change?.rv && compareVersions(change.rv, preempted.sinceRv) > 0;
    return this.changes
      .around(moment)
      .filter(
        ({ place, stay, change, previous }) =>
          this.histories[place]!.name === preempted.node &&
          stay &&
          change !== stay.from &&
          (stay.shape.priority ?? 0) < priority &&
          isSince(change) &&
          (stay.role !== 'bound' || (isSince(stay.terminating) && hasHappened(stay.terminating!, moment, stay.from))) &&
          hasHappened(change, moment, previous),
      );
  }

  /** `without` is the key of the Pod that is to be placed. A `flipped` change counts as made if it was not, and the reverse. */
  at(moment: Moment, without?: string, flipped: readonly Turnover[] = []): { nodes: NodeInfo[]; lacks: Lack[] } {
    const singled = this.placesOfPod.get(without ?? '') ?? [];
    const plain = viewAt(moment);
    const redo = (nodes: typeof this.current, places: Iterable<number>, view: View): boolean => {
      let changed = false;
      for (const place of places) {
        const before = nodes[place];
        nodes[place] = nodeAt(this.histories[place]!, moment, view, without, before);
        changed ||= nodes[place] !== before;
      }
      return changed;
    };
    if (redo(this.current, this.placesToRedo(moment, singled), plain)) this.snapshot = snapshotOf(this.current);
    this.last = { moment, singled };
    if (flipped.length === 0) return withLacks(this.snapshot, moment);

    const [other, changes] = [[...this.current], new Set(flipped.map(({ change }) => change))];
    const places = new Set(flipped.map(({ place }) => place));
    redo(other, places, (change, previous) => plain(change, previous) !== changes.has(change));
    return withLacks(snapshotOf(other), moment);
  }

  private placesToRedo(moment: Moment, singled: readonly number[]): Iterable<number> {
    const { last } = this;
    if (!last) return this.histories.keys();
    const places = new Set([...singled, ...last.singled]);
    for (const { place } of this.changes.between(last.moment, moment)) places.add(place);
    return places;
  }
}
