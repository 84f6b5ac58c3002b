import type { NodeInfo, Tenant, TenantShape } from '../replay/model.js';
import { compareText } from '../order.js';
import { addSeconds, later, type Instant } from '../time.js';
import type { Tenancy } from './model.js';
import { anchorOf, type Change, CLOSE_SECONDS, hasHappened, type Moment } from './moment.js';

/** A shape with its hash, which puts a node's tenants in an order that does not depend on how they were read. */
export interface KnownShape extends TenantShape {
  id: string;
  /** No version of the Pod is on record, so all but its namespace is empty. */
  unseen?: true;
}

export interface KnownTenant extends Tenant {
  shape: KnownShape;
  /** Only of one that was read by itself. */
  key?: string;
}

export interface NodeVersionAt extends Change {
  /** Null once it is gone. */
  node: Omit<NodeInfo, 'tenants' | 'nominated'> | null;
  /** It was not yet seen, and `node` is its first state on record. */
  standsIn: boolean;
}

/** A tenancy that was read by itself, because it changes within the stretch of time or a question singles it out. */
export interface Stay extends Pick<Tenancy, 'role' | 'from' | 'to' | 'terminating' | 'seenAt'> {
  /** The Pod's key in the store. */
  key: string;
  shape: KnownShape;
  claims?: string[];
}

/** What the record lacks of some tenants. */
export interface Doubts {
  /** Until then a later version stands in for one of them. */
  seenAt: Instant;
  unseen: boolean;
  portsUnknown: boolean;
}

export const noDoubts = (): Doubts => ({ seenAt: '', unseen: false, portsUnknown: false });

export function addDoubts(doubts: Doubts, shape: KnownShape, seenAt: Instant | null): void {
  if (seenAt !== null) doubts.seenAt = later(doubts.seenAt, seenAt);
  if (shape.unseen) doubts.unseen = true;
  else if (shape.hostPorts === null) doubts.portsUnknown = true;
}

/** One node through a stretch of time. */
export interface NodeHistory {
  name: string;
  /** In order, from the one that held when the stretch began. */
  versions: NodeVersionAt[];
  /** Those that held it all along, in the order of their shapes. */
  steady: KnownTenant[];
  /** Of those. */
  doubts: Doubts;
  /** Those of one Pod lie together, in order. */
  stays: Stay[];
}

/** Which changes had been made. */
export type View = (change: Change, previous?: Change) => boolean;

export const viewAt =
  (moment: Moment): View =>
  (change, previous) =>
    hasHappened(change, moment, previous);

/** Whatever its version, nothing has begun that is dated clearly later. */
const isFarAhead = ({ loose, at }: Change, moment: Moment): boolean =>
  !!loose && at > moment.at && at > addSeconds(moment.at, CLOSE_SECONDS);

function holds({ from, to }: Stay, moment: Moment, happened: View): boolean {
  return happened(from) && !isFarAhead(from, moment) && !(to && happened(to, from));
}

export interface NodeAtMoment {
  info: NodeInfo;
  version: NodeVersionAt;
  /** Those that held, each with the tenant that it made. */
  present: { stay: Stay; tenant: KnownTenant }[];
  doubts: Doubts;
}

const byShape = (a: KnownTenant, b: KnownTenant): number =>
  compareText(a.shape.id, b.shape.id) || Number(a.terminating) - Number(b.terminating);

function presentAt(stays: readonly Stay[], moment: Moment, happened: View, without?: string): NodeAtMoment['present'] {
  const present: NodeAtMoment['present'] = [];
  for (const stay of stays) {
    const { key, shape, claims, from, terminating } = stay;
    if (!holds(stay, moment, happened) || key === without) continue;
    // Where the times of two of a Pod's stretches overlap, the later one speaks.
    if (present.at(-1)?.stay.key === key) present.pop();
    const tenant: KnownTenant = { shape, terminating: !!terminating && happened(terminating, from), key };
    if (claims) tenant.claims = claims;
    present.push({ stay, tenant });
  }
  return present;
}

const isAsBefore = (before: NodeAtMoment, version: NodeVersionAt, present: NodeAtMoment['present']): boolean =>
  before.version === version &&
  before.present.length === present.length &&
  before.present.every(
    ({ stay, tenant }, index) =>
      stay === present[index]!.stay && tenant.terminating === present[index]!.tenant.terminating,
  );

/**
 * Undefined if the node was not there, and `before` if nothing differs from that. `without` is the key of the Pod that
 * is to be placed.
 */
export function nodeAt(
  history: NodeHistory,
  moment: Moment,
  happened: View,
  without?: string,
  before?: NodeAtMoment,
): NodeAtMoment | undefined {
  const { versions, steady } = history;
  const version = versions.findLast(
    (each, index) => !isFarAhead(each, moment) && happened(each, anchorOf(versions, index)),
  );
  if (!version?.node) return undefined;
  const present = presentAt(history.stays, moment, happened, without);
  if (before && isAsBefore(before, version, present)) return before;
  const doubts = { ...history.doubts };
  const [holders, nominated]: [KnownTenant[], KnownTenant[]] = [[], []];
  for (const { stay, tenant } of present) {
    (stay.role === 'nominated' ? nominated : holders).push(tenant);
    addDoubts(doubts, stay.shape, stay.seenAt);
  }
  const tenants = holders.length > 0 ? steady.concat(holders).sort(byShape) : steady;
  const { name, labels, taints, cordoned, ready, allocatable, declaredFeatures } = version.node;
  const info = { name, labels, taints, cordoned, ready, allocatable, declaredFeatures, tenants, nominated };
  nominated.sort(byShape);
  return { info, version, present, doubts };
}
