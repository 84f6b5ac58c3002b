import type { NodeVersion, PodVersion } from '../../libs/domain/observation.js';
import type { Story } from '../../libs/domain/story/responses.js';
import { at, boundTo, podRequest, podVersion, recorded, second, watched } from './builders.js';
import { nodeVersion } from './node-builders.js';

// Histories as a live collector sees them. A version's number follows from its time, so that the two agree.

const rvAt = (seconds: number) => 10_000 + seconds * 10;
const READY = { status: 'True', at: second(-3600) };

export function nodeAt(seconds: number, name: string, fields: Partial<NodeVersion> = {}) {
  const node = { name, uid: name, ready: READY, allocatable: { cpu: 4, pods: 110 }, ...fields };
  return watched(nodeVersion(rvAt(seconds), node), seconds);
}

export const down = (seconds: number): Partial<NodeVersion> => ({
  ready: { status: 'Unknown', reason: 'NodeStatusUnknown', at: second(seconds) },
});

export function podAt(seconds: number, path: string, fields: Partial<PodVersion> = {}) {
  const [namespace, name] = path.split('/') as [string, string];
  return watched(podVersion(rvAt(seconds) + 1, { namespace, name, uid: `uid-${name}`, ...fields }), seconds);
}

export const ownedBy = (name: string, kind = 'ReplicaSet') => ({ owners: [{ kind, name, uid: name }] });
export const runningOn = (node: string, seconds = 0) => ({ ...boundTo(node, seconds), phase: 'Running' });

export const deletedAt = (seconds: number, finalizers?: string[], grace = 30) => ({
  deletion: { deadline: second(seconds + grace), grace, finalizers },
});

export const evictedAt = (seconds: number, reason = 'EvictionByEvictionAPI') => ({
  ...deletedAt(seconds),
  disruption: { status: 'True', reason, at: second(seconds) },
});

export const BY_BUDGET = "Cannot evict pod as it would violate the pod's disruption budget.";

/** As kubectl sends it: without the Pod's uid. */
export function refusedEviction(seconds: number, path: string, budget?: string) {
  const [namespace, name] = path.split('/') as [string, string];
  const request = { verb: 'create', subresource: 'eviction', code: 429, message: BY_BUDGET, budget };
  return podRequest('ann', seconds, { namespace, name, uid: undefined, ...request });
}

export function budgetAt(seconds: number, name: string, app: string, fields: object = {}) {
  const identity = { v: 1, cluster: '', type: 'budget', namespace: 'shop', name, uid: name } as const;
  const spec = { selector: { matchLabels: { app } }, minAvailable: '1', allowed: 0, ...fields };
  return watched(recorded({ ...identity, rv: String(rvAt(seconds) + 2), created: second(0), ...spec }), seconds);
}

export const stuckAfter = (seconds: number) =>
  recorded({ v: 1, cluster: '', type: 'setting', name: 'limits', value: { stuckAfter: seconds }, at: at(-100) });

export const textOf = ({ headline, sections }: Story): string =>
  [headline, ...sections.flatMap(({ title, lines }) => lines.map(({ text }) => `${title}: ${text}`))].join('\n');
