import { describe, expect, it } from 'vitest';
import type { PodFacts } from '../../../libs/domain/story/pod-facts.js';
import { podStory } from '../../../libs/domain/story/pod.js';
import { measured } from '../../../libs/domain/wait/measure.js';
import {
  at,
  boundTo,
  NO_CPU,
  NO_MEMORY,
  podEvent,
  podVersion,
  second,
  timelineOf,
  unschedulable,
} from '../../support/builders.js';

const COMPLETE = { complete: true, gaps: [] };
const gap = (reason, from, to, resource = 'pods') => ({ cluster: 'default', resource, reason, from, to });
const failed = (message: string, fields = {}) => podVersion(2, { scheduled: unschedulable(message), ...fields });
const character = (name: string, priority: number) => ({
  type: 'pod' as const,
  id: name,
  namespace: 'other',
  name,
  priority,
});

/** The story as it stands ten minutes after the Pod's creation. */
function tell(observations, facts: Partial<PodFacts> = {}, context?) {
  const { pod, entries } = timelineOf(observations, context);
  const { headline, sections } = podStory({
    pod: measured(pod, [], at(600)),
    entries,
    skippedEntries: 0,
    needs: {},
    victims: [],
    displaced: [],
    nameLookup: new Map(),
    groups: [],
    findings: [],
    sameName: { items: [], more: false },
    coverage: COMPLETE,
    ...facts,
  });
  const on = (topic: string) => sections.find((section) => section.topic === topic)?.lines.map(({ text }) => text);
  return { headline, sections, on };
}

describe('the headline', () => {
  it.each([
    ['was bound to node-a at once', [podVersion(1), podVersion(2, boundTo('node-a', 0))]],
    ['has been waiting for 10m, blocked by insufficient cpu', [failed(NO_CPU)]],
    ['has been waiting for 10m, with no attempt by volcano on record', [podVersion(1, { scheduler: 'volcano' })]],
    ['has been waiting for 10m: it was held by the scheduling gate a.io/b', [podVersion(1, { gates: ['a.io/b'] })]],
    [
      'waited 1m30s, blocked by insufficient cpu, then was bound to node-a',
      [failed(NO_CPU), podVersion(3, boundTo('node-a', 90))],
    ],
    ['was created on node-a, bypassing the scheduler', [podVersion(1, { node: 'node-a', createdBound: true })]],
    [
      'waited 20s, blocked by insufficient cpu, and was deleted without ever being bound',
      [
        failed(NO_CPU),
        podVersion(3, { scheduled: unschedulable(NO_CPU), deletion: { deadline: second(20), grace: 0 } }),
      ],
    ],
    [
      'was bound to node-a at once, but could not start (ImagePullBackOff)',
      [podVersion(1), podVersion(2, { ...boundTo('node-a', 0), blocked: ['ImagePullBackOff'] })],
    ],
    ['was bound, but could not start (FailedMount)', [podEvent('FailedMount', 'No such secret', 5)]],
  ])('says that it %s', (words, observations) => {
    expect(tell(observations).headline).toBe(`shop/web-0 ${words}.`);
  });

  it('does not say that a Pod still waits once the record has stopped', () => {
    const coverage = { complete: false, gaps: [gap('Disconnected', at(600), null)] };
    expect(tell([failed(NO_CPU)], { coverage }).headline).toContain('had waited 10m by the end of the record');
  });

  it('does not guess the end of a Pod that vanished', () => {
    const { headline, on } = tell([failed(NO_CPU)], {}, { vanished: { at: at(60), observations: [] } });
    expect(headline).toContain('vanished unseen; whether it was ever bound is not on record');
    expect(on('timeline')?.at(-1)).toContain('inferred');
  });
});

describe('the blocker', () => {
  it('is what stopped the closest nodes, beside what the Pod requests', () => {
    const message = '0/50 nodes are available: 2 Insufficient cpu, 48 node(s) had untolerated taint(s).';
    expect(tell([failed(message, { requests: { cpu: 0.5, memory: 2 ** 31 } })]).on('blocker')).toEqual([
      'Insufficient cpu (2 of 50 nodes). It requests 500m cpu and 2Gi memory.',
      '2 Insufficient cpu.',
      '48 node(s) had untolerated taint(s).',
    ]);
  });

  it.each([
    ['had untolerated taint(s)', 'node affinity, or taints on the nodes that match'],
    ['were unschedulable', 'node affinity, or cordons on the nodes that match'],
  ])('is in doubt if affinity failed and other nodes %s', (clause, words) => {
    const message = `0/3 nodes are available: 1 node(s) ${clause}, 2 node(s) didn't match Pod's node affinity/selector.`;
    const terms = [{ matchExpressions: [{ key: 'zone', operator: 'In', values: ['a', 'b'] }] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } } };
    const { headline, on } = tell([failed(message)], { needs: { nodeSelector: { pool: 'gpu' }, affinity } });
    expect(headline).toContain(words);
    expect(on('blocker')?.[0]).toContain('It needs a node with pool=gpu and zone In (a, b).');
  });

  it('is the longest, and for a wait that lasts also the latest', () => {
    const attempts = [
      podVersion(1),
      podEvent('FailedScheduling', NO_CPU, 0.5, { anchor: 1 }),
      podEvent('FailedScheduling', NO_MEMORY, 500, { anchor: 1 }),
    ];
    const ended = tell([...attempts, podVersion(3, boundTo('node-a', 510))]);
    expect(ended.headline).toContain('mostly blocked by insufficient cpu');
    expect(ended.on('wait')?.slice(1)).toEqual([
      '8m20s blocked by insufficient cpu.',
      '10s blocked by insufficient memory.',
    ]);
    expect(ended.on('blocker')).toContain('At other times: insufficient memory.');
    expect(tell(attempts).headline).toContain('mostly blocked by insufficient cpu, now blocked by insufficient memory');
  });

  it('is quoted on one line if podtrail does not know it', () => {
    expect(tell([failed('moon\nis full')]).headline).toContain('blocked by "moon is full"');
  });
});

it('names the victims that the caller may see, and gives only the uid of the others', () => {
  const victims = ['etl', 'hidden'].map((victimUid) => ({ preemptorUid: 'u1', victimUid, node: 'node-a', at: at(1) }));
  const { on, sections } = tell([failed(NO_CPU)], { victims, nameLookup: new Map([['etl', character('etl', 5)]]) });
  expect(on('preemption')).toEqual(['It preempted other/etl (priority 5) and uid hidden on node-a.']);
  expect(sections.find(({ topic }) => topic === 'preemption')?.lines[0]?.links).toEqual([
    { type: 'pod', id: 'etl', text: 'other/etl' },
    { type: 'node', id: 'node-a', text: 'node-a' },
  ]);
});

it('gives files one line, and each gap of a live recording its own', () => {
  const gapsOf = (...gaps) => tell([podVersion(1)], { coverage: { complete: false, gaps } }).on('gaps');
  expect(tell([podVersion(1)]).on('gaps')).toBeUndefined();
  expect(
    gapsOf(gap('BeforeRecording', null, at(0)), gap('Imported', at(0), null), gap('Imported', at(0), null, 'events')),
  ).toEqual(['This comes from saved files, which may not hold everything.']);
  expect(gapsOf(gap('WatchExpired', at(5), at(65)), gap('WatchExpired', at(5), at(65), 'events'))).toEqual([
    'Changes to Pods and Events from 2026-03-01 10:00:05 UTC to 10:01:05: the watch expired.',
  ]);
});

it('keeps both ends of a long timeline, and counts the rest', () => {
  const attempts = Array.from({ length: 99 }, (_, index) =>
    podEvent('FailedScheduling', index % 2 ? NO_CPU : NO_MEMORY, index + 1, { anchor: 1 }),
  );
  const timeline = tell([podVersion(1), ...attempts]).on('timeline');
  expect(timeline).toHaveLength(30);
  expect(timeline).toContain('(71 more left out.)');
});

it('does not call a Pod ineligible to preempt when it only waits for its victim', () => {
  const storyWith = (why: string) =>
    JSON.stringify(tell([failed(`${NO_CPU} preemption: not eligible due to ${why}.`)]));
  expect(storyWith('preemptionPolicy=Never')).toContain('It was not eligible');
  expect(storyWith('a terminating pod on the nominated node')).not.toContain('It was not eligible');
});

describe('the Pod that had its name before', () => {
  const prompt = [podVersion(1), podVersion(2, boundTo('node-a', 0))];
  const earlier = (observations) => ({ ...measured(timelineOf(observations).pod, [], at(600)), uid: 'old' });

  it('comes first if it was stuck terminating', () => {
    const overstay: any = { node: 'node-a', nodeDown: true, finalizers: [], askedAt: at(0), goneAt: at(400) };
    const [first] = tell(prompt, { predecessor: { pod: earlier(prompt), overstay } }).sections;
    expect(first!.lines.map(({ text }) => text)).toEqual([
      'The Pod that had this name before it was stuck terminating for 6m40s: node node-a was down, so no kubelet could confirm that it had stopped.',
      'For its story, ask about old.',
    ]);
  });

  it('is told if it waited long, and not if nothing held it', () => {
    const waited = earlier([failed(NO_CPU), podVersion(3, boundTo('node-a', 90))]);
    expect(tell(prompt, { predecessor: { pod: waited } }).on('namesakes')![0]).toBe(
      'The Pod that had this name before it waited 1m30s, blocked by insufficient cpu.',
    );
    expect(tell(prompt, { predecessor: { pod: earlier(prompt) } }).on('namesakes')).toBeUndefined();
  });
});
