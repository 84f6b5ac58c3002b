import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { remediesOf } from '../../../libs/domain/explanation/remedies.js';
import { placeMembers } from '../../../libs/domain/gang/members.js';
import { diagnoseOnTrial } from '../../../libs/domain/gang/trial.js';
import { blockerOf, parseFailure } from '../../../libs/domain/messages/index.js';
import type { Candidate, ClusterState } from '../../../libs/domain/replay/model.js';
import { candidate, explained, node, rule, tenant, using } from '../explanation/builders.js';
import { stateWith } from '../replay/builders.js';

const member = (more: Partial<Candidate> = {}) =>
  candidate({ groups: [{ system: 'native', name: 'train' }], requests: { cpu: 2 }, ...more });

function onTrial(pod: Candidate, state: ClusterState, message: string) {
  const parsed = parseFailure(message);
  return diagnoseOnTrial(pod, state, { failure: { ...parsed, blocker: blockerOf(parsed.reasons) } });
}

describe('a member that failed among its siblings', () => {
  const said = '0/2 nodes are available: 2 Insufficient cpu.';
  const state = stateWith([node('a'), node('b', { tenants: using(3) })]);

  it('agrees once they are placed, and gets no remedy that they would undo', () => {
    expect(explained(member(), state, said).check).toBe('differs');
    const tried = onTrial(member(), state, said)!;
    expect(tried.state.onTrial).toBe(2);
    expect(tried.diagnosis).toMatchObject({ check: 'agrees', cause: { kind: 'Full' } });
    expect(remediesOf(member(), tried.state, tried.diagnosis).map(({ kind }) => kind)).toEqual(['AddNode']);
  });

  it('agrees where they keep each other off a node', () => {
    const apart = member({ affinity: rule('podAntiAffinity', 'web'), requests: { cpu: 0.25 } });
    const words = "0/2 nodes are available: 2 node(s) didn't match pod anti-affinity rules.";
    expect(onTrial(apart, state, words)?.diagnosis.cause?.kind).toBe('PodAntiAffinity');
  });

  it('blames no siblings for other counts, for a Pod without a gang, or where Pods may be missing', () => {
    expect(
      onTrial(member(), state, '0/2 nodes are available: 1 Insufficient cpu, 1 extender said no.'),
    ).toBeUndefined();
    expect(onTrial(member({ groups: [{ system: 'kueue', name: 'train' }] }), state, said)).toBeUndefined();
    expect(onTrial(member(), { ...state, lacks: [{ part: 'pods', reason: 'LaterVersion' }] }, said)).toBeUndefined();
  });
});

describe('the members that the nodes could take', () => {
  it('are as many as there are places, and never more than the gang', () => {
    const sizes = fc.array(fc.integer({ min: 0, max: 9 }), { maxLength: 6 });
    fc.assert(
      fc.property(sizes, fc.integer({ min: 1, max: 20 }), (cpus, count) => {
        const state = stateWith(cpus.map((cpu, index) => node(`n${index}`, { allocatable: { cpu } })));
        const places = cpus.reduce((sum, cpu) => sum + Math.floor(cpu / 2), 0);
        expect(placeMembers(Array(count).fill(member()), member(), state).fitting).toBe(Math.min(count, places));
      }),
      { seed: 15 },
    );
  });

  it('count a launcher before the workers that fail', () => {
    const [worker, launcher] = [member(), member({ requests: { cpu: 1 } })];
    const { fitting, state } = placeMembers([worker, worker, launcher], worker, stateWith([node('a')]));
    expect(fitting).toBe(2);
    expect(explained(worker, state).cause?.message).toContain('1 cpu short');
  });
});

describe("Volcano's counts", () => {
  const pod = member({ scheduler: 'volcano', nodeSelector: { pool: 'a' } });
  const [full, free] = [using(4), []].map((tenants) => node('a', { labels: { pool: 'a' }, tenants }));
  const strangers = [node('b', { tenants: using(4) }), node('c')];
  const said = (short: number) =>
    `0/3 nodes are unavailable: ${short} Insufficient cpu, ${3 - short} node(s) didn't match Pod's node affinity/selector.`;
  const check = (message: string, ...nodes: (typeof full)[]) => explained(pod, stateWith(nodes), message).check;

  it('test resources before the selector, unlike those of kube-scheduler', () => {
    expect(check(said(2), full, ...strangers)).toBe('agrees');
    expect(explained({ ...pod, scheduler: undefined }, stateWith([full, ...strangers]), said(2)).check).toBe('differs');
  });

  it('may be stale about nodes that the Pod does not select, but not about those that it does', () => {
    expect(check(said(1), full, ...strangers)).toBe('agrees');
    expect(check(said(2), free, ...strangers)).toBe('differs');
    expect(check(said(0), full, ...strangers)).toBe('differs');
  });

  it('take the room of terminating Pods as free', () => {
    const leaving = { ...full, tenants: [{ ...tenant({ requests: { cpu: 4 } }), terminating: true }] };
    expect(check(said(2), leaving, ...strangers)).toBe('differs');
    expect(onTrial(pod, stateWith([leaving, ...strangers]), said(2))?.state.onTrial).toBe(2);
  });
});
