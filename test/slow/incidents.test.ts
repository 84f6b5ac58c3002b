import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import type { PodCause } from '../../libs/domain/explanation/model.js';
import type { TriggerKind } from '../../libs/domain/explanation/responses.js';
import type { Access } from '../../libs/domain/responses.js';
import { useRecord } from '../support/asking.js';
import { importFiles } from '../support/import.js';
import { textOf } from '../support/outages.js';
import { PLAYS, recordIncidents } from './incidents/play.js';

const record = useRecord();
const [WHOLE, DUMP] = ['whole', 'dump'];
const GPU = 'nvidia.com/gpu';

type Wait = [namespace: string, cause: Partial<PodCause>, mentions: string[], began: TriggerKind, ended?: TriggerKind];

// prettier-ignore
const WAITS: Wait[] = [
  ['death', { kind: 'Full', node: 'death-b' }, ['death-a was down', 'cache'], 'NodeDown', 'NodeUp'],
  ['lone', { kind: 'NodeDown', node: 'lone-a' }, ['lone-b'], 'NodeDown', 'NodeJoined'],
  ['idle-gpus', { kind: 'Full', resource: GPU }, [`idle-gpus-b had 4 ${GPU} idle`, 'train'], 'WorkloadCreated', 'Rollout'],
  ['gpu-taint', { kind: 'Tainted', key: GPU }, [`4 ${GPU} idle`, 'sre-oncall'], 'WorkloadCreated', 'Untainted'],
  ['unlabelled', { kind: 'NoMatchingNode', key: 'tier' }, ['tier=fast removed by sre-oncall'], 'NodeChanged', 'NodeChanged'],
  ['tainted', { kind: 'Tainted', key: 'maintenance' }, ['sre-oncall'], 'Tainted', 'Untainted'],
  ['domains', { kind: 'Spread' }, ['minDomains asks for 3'], 'WorkloadCreated', 'NodeJoined'],
  ['dead-zone', { kind: 'Spread' }, ['eu-1c', 'dead-zone-c was down'], 'NodeDown', 'NodeUp'],
  ['turning', { kind: 'Full', resource: 'cpu' }, ['batch'], 'WorkloadCreated', 'ScaledDown'],
  ['pressure', { kind: 'Tainted', key: 'node.kubernetes.io/disk-pressure' }, [], 'Tainted', 'Untainted'],
  ['gpu-pieces', { kind: 'Fragmented', resource: GPU }, [`6 ${GPU} free`, 'notebook'], 'WorkloadCreated', 'ScaledDown'],
  ['cpu-pieces', { kind: 'Fragmented', resource: 'cpu' }, ['4500m', 'web'], 'WorkloadCreated'],
  ['port', { kind: 'PortTaken' }, ['8080'], 'ScaledUp', 'ScaledDown'],
  ['daemon-port', { kind: 'PortTaken' }, ['9100', 'monitoring/exporter'], 'WorkloadCreated', 'WorkloadDeleted'],
  ['slots', { kind: 'Full', resource: 'pods' }, ['tiny'], 'WorkloadCreated', 'ScaledDown'],
  ['daemon', { kind: 'Full', node: 'daemon-a' }, ['300m', 'hog'], 'WorkloadCreated', 'WorkloadDeleted'],
  ['affinity', { kind: 'PodAffinity' }, ['cache was scaled from 1 to 0'], 'ScaledDown', 'PodBound'],
  ['shunned', { kind: 'PodAntiAffinity' }, ['secrets/vault'], 'WorkloadCreated', 'NodeJoined'],
  ['burst', { kind: 'Full', resource: 'memory' }, ['from 4 to 8', 'horizontal-pod-autoscaler'], 'ScaledUp', 'ScaledDown'],
  ['surge', { kind: 'Full', resource: 'cpu' }, ['maxUnavailable'], 'Rollout', 'WorkloadChanged'],
  ['zone-cordon', { kind: 'Cordoned', node: 'zone-cordon-a' }, ['eu-1a', 'data-db-0'], 'Cordoned', 'Uncordoned'],
  ['zone-full', { kind: 'Full', node: 'zone-full-a' }, ['eu-1a', 'batch'], 'PodDeleted', 'PodFinished'],
  ['zone-gone', { kind: 'VolumeUnreachable', claim: 'data-db-0' }, ['eu-1a'], 'NodeRemoved', 'NodeJoined'],
  ['local-disk', { kind: 'VolumeUnreachable', claim: 'scratch' }, ['makes none'], 'WorkloadCreated', 'StorageChanged'],
  ['no-driver', { kind: 'ClaimUnbound', claim: 'uploads' }, ['disks.example.com'], 'WorkloadCreated'],
  ['no-claim', { kind: 'ClaimUnbound', claim: 'media' }, ['did not exist'], 'WorkloadCreated', 'StorageChanged'],
  ['scheduler', { kind: 'NoScheduler' }, ['volcanoo'], 'WorkloadCreated', 'Rollout'],
  ['gate', { kind: 'Gated' }, ['example.com/approval'], 'WorkloadCreated'],
];

async function longestWait(namespace: string, cluster = WHOLE, access: Access = 'all') {
  const { items } = await record.ask.pods(access, { cluster, namespace });
  const [pod] = items.sort((a, b) => b.minWaitSeconds - a.minWaitSeconds);
  const { story, explanation } = await record.ask.podStory(access, { cluster, uid: pod!.uid });
  return { text: textOf(story), explanation: explanation! };
}

beforeAll(async () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'podtrail-incidents-'));
  const saved = ([name, text]: [string, string]): string => {
    writeFileSync(path.join(folder, name), text);
    return path.join(folder, name);
  };
  try {
    const { 'dump.json': dump, ...streams } = await recordIncidents();
    await importFiles(record.store, Object.entries(streams).map(saved), WHOLE);
    await importFiles(record.store, [saved(['dump.json', dump!])], DUMP);
  } finally {
    rmSync(folder, { recursive: true });
  }
}, 900_000);

describe('incidents beside real controllers', () => {
  it.each(WAITS)('%s: the longest wait has its cause, its beginning and its end', async (namespace, ...expected) => {
    const [[cause, mentions, began, ended], { truth }] = [expected, PLAYS[namespace]!];
    const { text, explanation } = await longestWait(namespace);
    expect(explanation.cause, truth).toMatchObject(cause);
    expect(explanation.check).not.toBe('differs');
    expect([explanation.began?.kind, explanation.ended?.kind], truth).toEqual([began, ended]);
    for (const mention of mentions) expect(text).toContain(mention);
  });

  it('shrunk: names the autoscaler, whether the Pod failed before or after the node was gone', async () => {
    const { text, explanation } = await longestWait('shrunk');
    expect(explanation).toMatchObject({ cause: { kind: 'Full' }, began: { node: 'shrunk-b' } });
    expect(text).toContain('cluster-autoscaler');
  });

  it.each([
    ['death', 'sts', 'db', /db-0 was still terminating on death-a, which had gone down/],
    ['lone', 'sts', 'db', /db-0 was still terminating on lone-a, which had gone down.*sre-oncall/],
    ['finalizer', 'sts', 'db', /example.com\/backup.*sre-oncall/],
    ['limits', 'deploy', 'api', /maximum cpu usage per Container is 1/],
    ['priority', 'sts', 'db', /no PriorityClass with name gold/],
    ['no-driver', 'deploy', 'api', /had chosen no-driver-a/],
    ['broken', 'deploy', 'thumbnails', /had a node but could not start: ImagePullBackOff/],
    ['broken', 'deploy', 'worker', /had 0 of 1 Pods? ready/],
  ])('%s: %s/%s leads with what held it up', async (namespace, kind, name, words) => {
    const { story } = await record.ask.workloadStory('all', { cluster: WHOLE, namespace, kind, name });
    expect(story.headline).toMatch(words);
  });

  it('keeps the incidents apart, but for the nodes that died together', async () => {
    const { items } = await record.ask.incidents('all', { cluster: WHOLE, limit: 100 });
    const told = items.filter(({ kind, causeKind }) => kind !== 'Wait' || causeKind !== null);
    const places = told.map(({ workloads }) => [...new Set(workloads.map(({ namespace }) => namespace))].sort());
    expect(places.filter(({ length }) => length > 1)).toEqual([['dead-zone', 'death', 'lone']]);
    expect(new Set(items.flatMap(({ workloads }) => workloads.map(({ namespace }) => namespace)))).toEqual(
      new Set(Object.keys(PLAYS)),
    );
  });

  it.each(['daemon-port', 'shunned'])('%s: a tenant learns no name of the other namespace', async (namespace) => {
    const access = [{ cluster: WHOLE, namespace }];
    const answers = [await longestWait(namespace, WHOLE, access), await record.ask.report(access, { cluster: WHOLE })];
    expect(JSON.stringify(answers)).not.toMatch(/monitoring|exporter|secrets|vault/);
  });

  it.each(WAITS)('%s: the dump alone gives no other cause', async (namespace, { kind }) => {
    const { cause } = (await longestWait(namespace, DUMP)).explanation;
    expect([kind, 'Other']).toContain(cause?.kind ?? 'Other');
  });
});
