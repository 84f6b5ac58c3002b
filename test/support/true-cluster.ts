// A made-up cluster whose every write is known, and so also who was where between any two of them.
import fc from 'fast-check';
import type { NodeVersion, PodVersion, Recorded } from '../../libs/domain/observation.js';
import type { NodeInfo, Tenant } from '../../libs/domain/replay/model.js';
import type { Moment } from '../../libs/domain/state/moment.js';
import { at, boundTo, podVersion, recorded, second, watched } from './builders.js';

const POD_ACTS = ['bind', 'nominate', 'relabel', 'resize', 'terminate', 'finish', 'remove'] as const;
const NODE_ACTS = ['taint', 'leave'] as const;

export const acts = fc.array(
  fc.record({
    act: fc.constantFrom(...POD_ACTS, 'bind', 'bind', ...NODE_ACTS, 'taint'),
    pod: fc.nat(4),
    node: fc.nat(2),
    // Several writes in one second, and tenancies of several of the index's lengths.
    after: fc.constantFrom(0.01, 0.01, 0.3, 1.5, 70, 4000, 5e6),
  }),
  { minLength: 30, maxLength: 60 },
);

type Acts = typeof acts extends fc.Arbitrary<infer Value> ? Value : never;

const line = (name: string, labels: object | undefined, cpu: number | undefined, terminating: boolean) =>
  `${name} ${Object.values(labels ?? {}).join()} ${cpu}${terminating ? ' terminating' : ''}`;

/** In the form of `Play.truths`. The tenants must have their names. */
export function described(nodes: readonly NodeInfo[]) {
  const lines = (tenants: readonly Tenant[]) =>
    tenants
      .map(({ pod, shape, terminating }) => line(pod!.name, shape.labels, shape.requests?.cpu, terminating))
      .sort();
  return nodes.map(({ name, taints, tenants, nominated }) => ({
    name,
    taints,
    tenants: lines(tenants),
    nominated: lines(nominated),
  }));
}

/** `live` is as a collector sees it. Otherwise it is a saved watch, in which a removal leaves no time. */
export function play(steps: Acts, cluster: string, live: boolean) {
  const [pods, nodes] = [new Map<number, PodVersion>(), new Map<number, NodeVersion>()];
  const records: Recorded[] = [];
  const truths: { moment: Moment; nodes: ReturnType<typeof described> }[] = [];
  let [rv, now] = [1000, 0];
  const write = <Version extends PodVersion | NodeVersion>(
    all: Map<number, Version>,
    slot: number,
    fields: Version,
  ) => {
    const record = recorded({ ...fields, cluster, rv: String((rv += 100)) });
    records.push(live ? watched(record, now) : record);
    if (fields.removed) all.delete(slot);
    else all.set(slot, record.observation);
  };
  const by = (manager: string) => ({ manager, at: second(now) });

  function actOnNode(act: Acts[number]['act'], slot: number): void {
    const node = nodes.get(slot);
    if (!node) {
      const made = { name: `node-${slot}`, uid: `n${rv}`, created: second(now), asCreated: true } as const;
      write(nodes, slot, { v: 1, type: 'node', cluster, rv: '', ...made });
    } else if (act === 'leave') write(nodes, slot, { ...node, removed: true });
    else if (node.taints) write(nodes, slot, { ...node, taints: undefined, writers: undefined });
    else write(nodes, slot, { ...node, taints: ['a:NoSchedule'], writers: { taints: by('kubectl') } });
  }

  function changeOf(act: Acts[number]['act'], pod: PodVersion, node: string): Partial<PodVersion> | undefined {
    if (act === 'remove') return { removed: true };
    if (!pod.node) {
      if (act !== 'nominate') return boundTo(node, now);
      return pod.nominated === node
        ? { nominated: undefined }
        : { nominated: node, writers: { nominated: by('autoscaler') } };
    }
    if (pod.phase) return undefined;
    if (act === 'relabel') return { labels: { app: `v${rv}` } };
    if (act === 'resize') return { requests: { cpu: pod.requests!.cpu! + 1 } };
    if (act === 'finish') return { phase: 'Succeeded', finishedAt: second(now), writers: { phase: by('kubelet') } };
    return act === 'terminate' && !pod.deletion ? { deletion: { deadline: second(now + 30), grace: 30 } } : undefined;
  }

  for (const { act, pod: slot, node, after } of steps) {
    const pod = pods.get(slot);
    if (act === 'taint' || act === 'leave' || !nodes.has(node)) actOnNode(act, node);
    else if (!pod) {
      const made = {
        name: `web-${rv}`,
        uid: `u${rv}`,
        created: second(now),
        labels: { app: 'web' },
        requests: { cpu: 1 },
      };
      write(pods, slot, podVersion(0, { ...made, edition: 2 }).observation);
    } else {
      const change = changeOf(act, pod, `node-${node}`);
      if (change) write(pods, slot, { ...pod, ...change });
    }
    const lines = (isThere: (pod: PodVersion) => boolean) =>
      [...pods.values()]
        .filter(isThere)
        .map(({ name, labels, requests, deletion }) => line(name, labels, requests!.cpu, !!deletion))
        .sort();
    const there = [...nodes.values()].sort((a, b) => a.name.localeCompare(b.name));
    const truth = there.map(({ name, taints = [] }) => ({
      name,
      taints,
      tenants: lines((pod) => pod.node === name && !pod.phase),
      nominated: lines((pod) => !pod.node && pod.nominated === name),
    }));
    truths.push({ moment: { at: at(now + after / 2), rv: String(rv + 50) }, nodes: truth });
    now += after;
  }
  return { records, truths };
}
