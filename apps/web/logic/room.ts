import type { ExplainedNode, Explanation, Holder } from '../../../libs/client/api.js';
import { plural } from './format.js';
import { HOLDER_COLOURS, OTHERS_COLOUR } from './palette.js';

/** A node takes this much of its bar at most, which leaves space for a request that sticks out. */
const NODE_SHARE = 0.8;
const NAMED_HOLDERS = 4;

export interface Share {
  /** Undefined for the small ones, which are summed. */
  holder?: Holder;
  /** How many Pods. */
  count: number;
  amount: number;
  percent: number;
}

/** Each percentage is of the bar's whole width. */
export interface BarShape {
  nodePercent: number;
  /** The request begins where the shares end. This much of it fits, and this much sticks out. */
  heldPercent: number;
  fitsPercent: number;
  shortPercent: number;
}

/** One resource of a node. */
export interface Room extends BarShape {
  resource: string;
  allocatable: number;
  /** Below zero on a node that is overcommitted. */
  free: number;
  requested: number;
  /** Largest first. */
  shares: Share[];
}

const amountIn = (amounts: Record<string, number>, resource: string): number =>
  Object.hasOwn(amounts, resource) ? amounts[resource]! : 0;

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/** The resource that tells most about this node: one that it lacks, else the cause's, else a device such as a GPU. */
export function tellingResource(
  { obstacles }: ExplainedNode,
  { cause, requests }: Pick<Explanation, 'cause' | 'requests'>,
): string {
  const lacking = obstacles.flatMap(({ resource }) => resource ?? []);
  const usual = cause?.resource ?? Object.keys(requests).find((resource) => resource.includes('/')) ?? 'cpu';
  return lacking.includes(usual) ? usual : (lacking[0] ?? usual);
}

// Thousandths are the finest that Kubernetes counts, and sums of them are not exact.
const freeOf = (capacity: number, held: number): number => Math.round((capacity - held) * 1000) / 1000;

export function barShapeOf(capacity: number, held: number, requested: number): BarShape {
  const fits = Math.min(requested, Math.max(freeOf(capacity, held), 0));
  const whole = Math.max(capacity / NODE_SHARE, held + requested);
  const percent = (amount: number): number => (whole > 0 ? (100 * amount) / whole : 0);
  return {
    nodePercent: percent(capacity),
    heldPercent: percent(held),
    fitsPercent: percent(fits),
    shortPercent: percent(requested - fits),
  };
}

export function roomOf(node: ExplainedNode, requests: Explanation['requests'], resource: string): Room {
  const isSlots = resource === 'pods';
  const [allocatable, requested] = [amountIn(node.allocatable, resource), isSlots ? 1 : amountIn(requests, resource)];
  const all = node.holders
    .map((holder) => ({
      holder,
      count: holder.count,
      amount: isSlots ? holder.count : amountIn(holder.requests, resource),
    }))
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount);
  const rest = all.length > NAMED_HOLDERS + 1 ? all.splice(NAMED_HOLDERS) : [];
  const summed = { count: sum(rest.map(({ count }) => count)), amount: sum(rest.map(({ amount }) => amount)) };
  const parts = rest.length > 0 ? [...all, summed] : all;

  const held = sum(parts.map(({ amount }) => amount));
  const shape = barShapeOf(allocatable, held, requested);
  return {
    resource,
    allocatable,
    free: freeOf(allocatable, held),
    requested,
    shares: parts.map((part) => ({ ...part, percent: (shape.heldPercent * part.amount) / held })),
    ...shape,
  };
}

export const holderKey = ({ namespace, workload, replicaSet, pods }: Holder): string =>
  `${namespace}/${workload ?? pods[0]?.uid}/${replicaSet}`;

/** A workload has one colour on every node. The closest nodes come first, so a further page changes none. */
export function holderColours(nodes: readonly ExplainedNode[]): (holder: Holder | undefined) => string {
  const keys = [...new Set(nodes.flatMap(({ holders }) => holders.map(holderKey)))];
  return (holder) =>
    holder?.namespace ? HOLDER_COLOURS[keys.indexOf(holderKey(holder)) % HOLDER_COLOURS.length]! : OTHERS_COLOUR;
}

/** What tells a holder from a single running Pod of its workload: "3 Pods, 1 terminating". */
export function holderNotes({ count, replicaSet, terminating, nominated }: Holder): string {
  const some = (number: number, word: string) => number > 0 && (number === count ? word : `${number} ${word}`);
  const notes = [count > 1 && plural(count, 'Pod'), replicaSet && 'another revision'];
  return [...notes, some(terminating, 'terminating'), some(nominated, 'nominated')].filter(Boolean).join(', ');
}
