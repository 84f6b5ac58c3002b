import fc from 'fast-check';
import { expect, it } from 'vitest';
import { NamedPods } from '../../../libs/kube/read/named-pods.js';
import { imported } from './packing.js';
import { at, audit, event, jsonLines, node, options, pod } from './wire.js';

const REAL_LOOKING = '12345678-1234-1234-1234-123456789012';
const PLACEHOLDERS = ['00000000-0000-0000-0000-000000000000', 'REDACTED', '<uid>', 'xxx', '***HIDDEN***', '[removed]'];

const about = (name: string, uid: string, own = uid) =>
  event({ metadata: { namespace: 'shop', uid: own }, involvedObject: { kind: 'Pod', namespace: 'shop', name, uid } });

function world(uid: string) {
  const owned = (name: string, job: string) =>
    pod(name, { metadata: { uid, ownerReferences: [{ kind: 'Job', name: job, uid }] } });
  const job = (name: string) => ({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name, namespace: 'shop', uid } });
  const nodes = ['m', 'n'].map((name) => node(name, { metadata: { uid } }));
  return [
    owned('a', 'j'),
    owned('b', 'j'),
    owned('c', 'k'),
    job('j'),
    job('k'),
    ...nodes,
    about('a', uid),
    about('b', uid),
  ];
}

it.each([...PLACEHOLDERS, REAL_LOOKING])('keeps apart the objects that share the uid %s, in any order', async (uid) => {
  const objects = world(uid);
  const apart = fc.asyncProperty(fc.shuffledSubarray(objects, { minLength: objects.length }), async (shuffled) => {
    const { all, found } = await imported(jsonLines(shuffled.slice(0, 4)), jsonLines(shuffled.slice(4)));
    const uidOf = (name: string): string => all.find((each) => each.name === name).uid;
    expect(new Set(all.map((each) => `${each.type} ${each.uid}`)).size).toBe(objects.length);
    for (const { owners = [], regarding } of all) {
      for (const owner of owners) expect(owner.uid).toBe(uidOf(owner.name));
      // Without a uid, an Event goes to the Pod that had the name at the time.
      if (regarding) expect([undefined, uidOf(regarding.name)]).toContain(regarding.uid);
    }
    expect(found).toMatchObject({ pods: 3, nodes: 2, scrubbed: true });
  });
  await fc.assert(apart, { seed: 1, numRuns: 25 });
});

it('tells two Pods of one name apart by their creation, and keeps the versions of each together', async () => {
  const version = (clock: string, resourceVersion: string) =>
    pod('a', { metadata: { uid: 'xxx', creationTimestamp: at(clock), resourceVersion } });
  const { all } = await imported(
    jsonLines([version('10:00:00', '1'), version('10:00:00', '2'), version('11:00:00', '3')]),
  );
  expect(all.map(({ uid }) => uid === all[0].uid)).toEqual([true, true, false]);
});

it("leaves alone a uid that is one object's own", async () => {
  const uids = [REAL_LOOKING, '<uid-1>', 'redacted-2', '00000000-0000-0000-0000-000000000001'];
  const objects = uids.flatMap((uid, n) => [pod(`p${n}`, { metadata: { uid } }), about(`p${n}`, uid, `e${n}`)]);
  const { all, found } = await imported(jsonLines(objects));
  expect(all.map((each) => (each.regarding ?? each).uid)).toEqual(uids.flatMap((uid) => [uid, uid]));
  expect(found.scrubbed).toBe(false);
});

it('does not take the uid in a refused request for a shared one', async () => {
  const objectRef = { resource: 'pods', namespace: 'shop', name: 'copy', uid: 'uid-a' };
  const { all } = await imported(
    jsonLines([audit('update', 'pods', { objectRef, responseStatus: { code: 409 } }), pod('a')]),
  );
  expect(all.at(-1).uid).toBe('uid-a');
});

it('makes a Pod of each life that only Events tell of', async () => {
  const said = (name: string, reason: string, clock: string) => ({
    ...about(name, 'xxx'),
    reason,
    source: { component: 'default-scheduler' },
    lastTimestamp: at(clock),
  });
  const lives = [said('a', 'FailedScheduling', '11:00:00'), said('a', 'Scheduled', '10:01:00')];
  const others = [said('b', 'Scheduled', '10:00:00'), pod('b', { metadata: { uid: 'xxx' } })];
  const { all } = await imported(jsonLines([...lives, said('a', 'FailedScheduling', '10:00:00'), ...others]));
  const named = new NamedPods();
  named.note(all.map((observation) => ({ observation, seen: options.seen })));
  const births: any[] = named.births().map(({ observation }) => observation);
  expect(births.map(({ firstAt }) => firstAt)).toEqual([at('10:00:00'), at('11:00:00')]);
  expect(new Set(births.map(({ regarding }) => regarding.uid)).size).toBe(2);
});
