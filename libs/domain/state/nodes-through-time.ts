import { compareVersions } from '../order.js';
import type { Lack, NodeInfo } from '../replay/model.js';
import { addSeconds, earlier, later } from '../time.js';
import { anchorOf, type Change, CLOSE_SECONDS, hasHappened, type Moment } from './moment.js';
import {
  type Doubts,
  nodeAt,
  noDoubts,
  type NodeAtMoment,
  type NodeHistory,
  type Stay,
  type View,
  viewAt,
} from './node-history.js';

/** A change that has no good time is near a moment if at most this many writes lie between them. */
export const CLOSE_VERSIONS = 64n;

/** A change of a node or of one of its tenants. */
export interface Turnover {
  /** Tells it from the others of its history. */
  number: number;
  /** A Pod's key, or a node's name. */
  owner: string;
  /** Its node's place in the history. */
  place: number;
  change: Change;
  previous?: Change;
  stay?: Stay;
}

/** The first index from which `isPast` holds. */
function firstPast<Item>(sorted: readonly Item[], isPast: (item: Item) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(sorted[middle]!)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function turnoversOf({ name, versions, stays }: NodeHistory, place: number): Turnover[] {
  const own: Turnover[] = versions.map((change, index) => ({
    number: 0,
    owner: name,
    place,
    change,
    previous: anchorOf(versions, index),
  }));
  for (const stay of stays) {
    own.push({ number: 0, owner: stay.key, place, change: stay.from, stay });
    for (const change of [stay.terminating, stay.to])
      if (change) own.push({ number: 0, owner: stay.key, place, change, previous: stay.from, stay });
  }
  return own;
}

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
  private readonly byTime: Turnover[];
  private readonly loose: Turnover[];
  private readonly placesOfPod = new Map<string, number[]>();
  private readonly current: (NodeAtMoment | undefined)[] = [];
  private last?: { moment: Moment; singled: number[] };
  private snapshot = snapshotOf([]);

  /** `histories` are in the order of the nodes' names. */
  constructor(private readonly histories: readonly NodeHistory[]) {
    this.byTime = histories
      .flatMap(turnoversOf)
      .sort(({ change: a }, { change: b }) => +(a.at > b.at) - +(a.at < b.at));
    this.loose = this.byTime.filter(({ change }) => change.loose);
    this.loose.sort((a, b) => compareVersions(a.change.rv!, b.change.rv!));
    for (const [number, turnover] of this.byTime.entries()) {
      const { place, stay } = Object.assign(turnover, { number });
      if (stay) this.placesOfPod.set(stay.key, [...new Set(this.placesOfPod.get(stay.key)).add(place)]);
    }
  }

  /** The changes that lie between two moments, or too close to one of them for their times to tell. */
  around(a: Moment, b: Moment = a): Turnover[] {
    const from = addSeconds(earlier(a.at, b.at), -CLOSE_SECONDS);
    const to = addSeconds(later(a.at, b.at), CLOSE_SECONDS);
    const timed = this.byTime.slice(
      firstPast(this.byTime, ({ change }) => change.at >= from),
      firstPast(this.byTime, ({ change }) => change.at > to),
    );
    if (a.rv === null || b.rv === null) return timed;
    const [low, high] = [a.rv, b.rv].sort(compareVersions).map(BigInt) as [bigint, bigint];
    const numbered = this.loose.slice(
      firstPast(this.loose, ({ change }) => BigInt(change.rv!) >= low - CLOSE_VERSIONS),
      firstPast(this.loose, ({ change }) => BigInt(change.rv!) > high + CLOSE_VERSIONS),
    );
    return [...new Set([...timed, ...numbered])];
  }

  /** A preemptor's victims may be deleted, and lesser nominations cleared, before its failure is written. It saw neither. */
  preemptedAt(moment: Moment, priority: number): Turnover[] {
    const { preempted } = moment;
    if (!preempted) return [];
    const isSince = (change: Change | null): boolean =>
      !!change?.rv && compareVersions(change.rv, preempted.sinceRv) > 0;
    return this.around(moment).filter(
      ({ place, stay, change, previous }) =>
        this.histories[place]!.name === preempted.node &&
        stay &&
        change !== stay.from &&
        (stay.shape.priority ?? 0) < priority &&
        isSince(stay.role === 'bound' ? stay.terminating : change) &&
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
    for (const { place } of this.around(last.moment, moment)) places.add(place);
    // Time and version need not have moved together, and then any loose change may now be judged the other way.
    const [was, is] = [last.moment.rv, moment.rv];
    const together = was !== null && is !== null && compareVersions(was, is) < 0 === last.moment.at < moment.at;
    if (!together && (was ?? is ?? last.moment.laterRv ?? moment.laterRv))
      for (const { place } of this.loose) places.add(place);
    return places;
  }
}
