// One store, and a cluster for each case. Rounds are run by hand, and the clock is moved instead of waited for.
import { pino } from 'pino';
import { Webhook } from 'standardwebhooks';
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { enrol } from '../../apps/projector/notify/intake.js';
import type { Target } from '../../apps/projector/notify/options.js';
import { Sender } from '../../apps/projector/notify/sender.js';
import type { TargetType } from '../../libs/domain/notice/model.js';
import { hashEnvelopes } from '../../libs/eventstore/hash.js';
import { announceAll } from '../../libs/projections/feed/announce.js';
import { rebuild } from '../../libs/projections/rebuild.js';
import { Store } from '../../libs/projections/store.js';
import { erase } from '../../libs/retention/erase.js';
import { prune } from '../../libs/retention/prune.js';
import { at, boundTo, second } from '../support/builders.js';
import { Histories } from '../support/histories.js';
import { startReceiver } from '../support/receiver.js';
import { openTestStore, testServerUrl } from '../support/store.js';

const KEY = Buffer.alloc(32, 7);
/** Now, in the builders' seconds. */
const NOW = Math.floor((Date.now() - Date.parse(at(0))) / 1000);

let store: Store;
beforeAll(async () => void (store = await openTestStore()));
afterEach(() => void vi.useRealTimers());
afterAll(() => store.close());

const later = (seconds: number): void => void vi.setSystemTime(Date.now() + seconds * 1000);

async function scene(cluster: string, type: TargetType = 'webhook') {
  const [receiver, seen, logged] = [await startReceiver(), new Histories(cluster), [] as string[]];
  onTestFinished(receiver.close);
  const url = new URL(`${receiver.url}/hush`);
  const target: Target = { name: cluster, type, routes: [{ clusters: [cluster] }], url, key: KEY };
  const start = (changed: Partial<Target> = {}): Sender => {
    const logger = pino({}, { write: (line) => logged.push(line) });
    const sender = new Sender(store.db, { ...target, ...changed }, logger, new AbortController().signal);
    onTestFinished(() => sender.close());
    return sender;
  };
  const record = async (): Promise<void> => {
    await store.append(seen.take());
    await store.drain();
  };
  const pod = (uid: string, made: number) => ({
    type: 'pod',
    namespace: 'shop',
    name: uid,
    uid,
    created: second(made),
  });
  const gated = (uid: string) => ({ ...pod(uid, NOW - 400), owners: [{ kind: 'Job', name: uid }] });
  await enrol(store.db, cluster);
  await store.db.query('UPDATE notice_targets SET since = $2 WHERE name = $1', [cluster, at(NOW - 86_400)]);
  seen.mark(NOW, NOW - 86_400);
  return {
    ...{ receiver, seen, logged, start, record },
    /** A Pod that has waited past the limit, which makes a `WorkloadStuck`. */
    stuck: (uid: string) => seen.version(NOW - 400, { ...gated(uid), gates: ['example.com/hold'] }),
    bound: (uid: string, when: number) => seen.version(when, { ...gated(uid), ...boundTo('node-a', when) }),
    /** A Pod that was made on its node, which makes a `SchedulerBypassed`. */
    pinned: (uid: string, made: number, fields = {}) =>
      seen.version(made, { ...pod(uid, made), node: 'node-a', createdBound: true, ...fields }),
    events: () =>
      receiver.requests.map(({ json, status }) => `${status} ${json.data.change} ${json.data.finding.podUid}`),
  };
}

it('keeps a finding and its withdrawal for a target that is down, in order and under the same ids', async () => {
  const { receiver, logged, start, record, stuck, bound, events } = await scene('down');
  receiver.answer = () => [503, { 'retry-after': '120' }];
  const first = start();
  stuck('web');
  await record();
  await first.round('http://page');
  bound('web', NOW - 399);
  await record();
  await first.round('http://page');
  expect(first.backlog.waiting).toBe(2);
  await first.close();

  receiver.answer = () => 204;
  const restarted = start();
  later(100);
  await restarted.round('http://page');
  expect(events()).toEqual(['503 new web']);
  later(21);
  await restarted.round('http://page');
  expect(events()).toEqual(['503 new web', '204 new web', '204 withdrawn web']);
  const [failed, sent, withdrawn] = receiver.requests;
  expect(sent!.body).toBe(failed!.body);
  expect(withdrawn!.json.id).not.toBe(sent!.json.id);
  expect(new Webhook(KEY.toString('base64')).verify(sent!.body, sent!.headers)).toMatchObject({
    id: sent!.headers['webhook-id'],
    data: { story: expect.stringContaining('Job shop/web was stuck'), link: 'http://page/pods/web?cluster=down' },
  });
  expect(logged.join()).toContain('It answered 503');
  expect(logged.join() + JSON.stringify(await store.db.query('SELECT * FROM notice_targets'))).not.toContain('hush');
  expect(await store.db.query(`SELECT FROM notices WHERE target = 'down'`)).toEqual([]);
});

it('backs off, and lets others pass a message that the target refuses', async () => {
  const { receiver, start, record, pinned, events } = await scene('refused');
  receiver.answer = ({ json }) => (json.data.finding.podUid === 'odd' ? 400 : 200);
  const sender = start();
  for (const uid of ['odd', 'plain']) await (pinned(uid, NOW), record());
  later(0);
  for (let round = 0; round < 2; round++) await sender.round();
  expect(events()).toEqual(['400 new odd']);
  later(1);
  await sender.round();
  receiver.answer = () => 200;
  later(31);
  await sender.round();
  expect(events()).toEqual(['400 new odd', '200 new plain', '200 new odd']);
});

it('repeats an alert while it fires, and resolves it when its trouble ends or it is withdrawn', async () => {
  const { receiver, start, record, stuck, bound } = await scene('alerts', 'alertmanager');
  const sender = start();
  const sent = async (): Promise<string[]> => {
    await record();
    await sender.round();
    const alerts = receiver.requests.splice(0).flatMap(({ json }) => json);
    const state = ({ endsAt }: any): string => (Date.parse(endsAt) > Date.now() ? 'firing' : 'resolved');
    return alerts.map((alert) => `${/shop\/(\w+)/.exec(alert.annotations.description)![1]} ${state(alert)}`).sort();
  };
  for (const uid of ['ends', 'wrong']) stuck(uid);
  expect(await sent()).toEqual(['ends firing', 'wrong firing']);
  expect(await sent()).toEqual([]);
  later(1000);
  expect(await sent()).toEqual(['ends firing', 'wrong firing']);
  bound('ends', NOW);
  bound('wrong', NOW - 399);
  expect(await sent()).toEqual(['ends resolved', 'wrong resolved']);
  later(1000);
  expect(await sent()).toEqual([]);
});

it('does not call a Pod stuck whose binding is stored and not yet derived', async () => {
  const { seen, start, record, events } = await scene('lag');
  const pod = { type: 'pod', namespace: 'shop', name: 'quick', uid: 'quick', created: second(NOW) };
  const owned = { ...pod, owners: [{ kind: 'Job', name: 'quick' }] };
  seen.version(NOW, { ...owned, gates: ['example.com/hold'] });
  seen.version(NOW, { ...owned, name: 'slow', uid: 'slow', owners: [{ kind: 'Job', name: 'slow' }], gates: ['a/b'] });
  await record();
  // As after a stop of ten minutes, which leaves a gap.
  later(600);
  await store.append(
    seen
      .version(NOW + 5, { ...owned, ...boundTo('node-a', NOW + 5) })
      .mark(NOW + 600, NOW + 599)
      .take(),
  );
  await announceAll(store.db);
  const sender = start();
  await sender.round();
  await record();
  await sender.round();
  expect(events()).toEqual(['200 new slow']);
});

it('lets others pass a message on which the target keeps crashing', async () => {
  const { receiver, start, record, pinned, events } = await scene('crash');
  receiver.answer = ({ json }) => (json.data.finding.podUid === 'odd' ? 500 : 200);
  const sender = start();
  for (const uid of ['odd', 'plain']) await (pinned(uid, NOW), record());
  for (let round = 0; round < 7; round++) await (later(61), sender.round());
  expect(events().slice(0, 7)).toEqual([...Array<string>(6).fill('500 new odd'), '200 new plain']);
});

it('withdraws a warning that later evidence makes a mere note', async () => {
  const { seen, start, record, pinned, events } = await scene('milder');
  const sender = start();
  await (pinned('agent', NOW), record());
  await sender.round();
  const request = { type: 'request', resource: 'pods', namespace: 'shop', name: 'agent', uid: 'agent', auditId: 'a' };
  const user = 'system:serviceaccount:kube-system:job-controller';
  seen.see(NOW, { ...request, verb: 'create', user, code: 201, receivedAt: at(NOW) });
  await record();
  await sender.round();
  expect(await store.db.query(`SELECT severity FROM findings WHERE cluster = 'milder'`)).toEqual([
    { severity: 'info' },
  ]);
  expect(events()).toEqual(['200 new agent', '200 withdrawn agent']);
});

it('neither sends nor repeats what changed routes no longer match', async () => {
  const { receiver, start, record, stuck } = await scene('rerouted', 'alertmanager');
  const first = start();
  await (stuck('firing'), record());
  await first.round();
  receiver.answer = () => 503;
  await (stuck('waiting'), record());
  await first.round();
  await first.close();
  expect(receiver.requests.splice(0)).toHaveLength(2);
  later(120);
  const restarted = start({ routes: [{ namespaces: ['ml'] }] });
  await restarted.round();
  expect([receiver.requests, restarted.backlog.waiting]).toEqual([[], 0]);
});

it('fires for a trouble that came and went while Alertmanager was down', async () => {
  const { receiver, start, record, stuck, bound } = await scene('missed', 'alertmanager');
  const sender = start();
  receiver.answer = () => 503;
  await (stuck('web'), record());
  await sender.round();
  await (bound('web', NOW), record());
  receiver.answer = () => 200;
  const firing = [];
  for (const seconds of [60, 60, 900]) {
    later(seconds);
    await sender.round();
    firing.push(Date.parse(receiver.requests.at(-1)!.json[0].endsAt) > Date.now());
  }
  expect(firing).toEqual([true, true, false]);
});

it('gives a proxy the plain request for an http target, since many tunnel only to port 443', async () => {
  const { receiver, start, record, pinned } = await scene('proxied');
  const proxy = await startReceiver();
  onTestFinished(proxy.close);
  await (pinned('web', NOW), record());
  await start({ proxy: proxy.url }).round();
  expect(proxy.requests.map(({ path }) => path)).toEqual([`${receiver.url}/hush`]);
  expect(() => start({ proxy: proxy.url.replace('http', 'socks5h') })).not.toThrow();
});

it.runIf(testServerUrl())('of two replicas one sends, and the other takes over', async () => {
  const { receiver, start, record, pinned, events } = await scene('replicas');
  const replicas = [start(), start()];
  await (pinned('one', NOW), record());
  await Promise.all(replicas.map((sender) => sender.round()));
  expect(events()).toEqual(['200 new one']);
  await (pinned('two', NOW), record());
  const heir = start();
  await heir.round();
  expect(receiver.requests).toHaveLength(1);
  await store.db.query(`UPDATE notice_targets SET held_until = now() - interval '1 second'`);
  await heir.round();
  expect(events()).toEqual(['200 new one', '200 new two']);
});

it('sends nothing for old history, a rebuild or a prune, and keeps no copy past an erasure or a prune', async () => {
  const { seen, start, record, pinned, events } = await scene('history');
  const sender = start();
  const copies = () => store.db.query<any>(`SELECT finding FROM notices WHERE target = 'history' ORDER BY place`);
  pinned('old', NOW - 7200);
  pinned('late', NOW - 600);
  pinned('late', NOW - 500, { created: second(NOW - 600), removed: true });
  await record();
  await sender.round();
  await rebuild(store.db);
  await store.drain();
  await sender.round();
  expect(await copies()).toHaveLength(1);
  await prune(store.db, { before: at(NOW - 450), cluster: 'history' });
  await sender.round();
  expect(events()).toEqual(['200 new late']);
  expect(await copies()).toEqual([]);

  const request = {
    type: 'request',
    resource: 'pods',
    namespace: 'shop',
    name: 'private',
    uid: 'private',
    auditId: 'a',
  };
  pinned('private', NOW).see(NOW, { ...request, verb: 'create', user: 'hush-user', code: 201, receivedAt: at(NOW) });
  const { id } = hashEnvelopes(seen.envelopes).at(-1)!;
  await record();
  await sender.round();
  expect(JSON.stringify(await copies())).toContain('hush-user');
  // It stops right after the body is gone, and is asked for again.
  const crash = vi.spyOn(Store.prototype, 'deriveQueued').mockResolvedValueOnce().mockRejectedValueOnce('killed');
  onTestFinished(() => crash.mockRestore());
  await expect(erase(store.db, { id, reason: 'A test.' }, null)).rejects.toBe('killed');
  expect(JSON.stringify(await copies())).not.toContain('hush-user');
  await expect(erase(store.db, { id, reason: 'A test.' }, null)).rejects.toThrow('already erased');
  expect(JSON.stringify(await copies())).not.toContain('removed by an erasure');
  await sender.round();
  expect(JSON.stringify(await copies())).not.toContain('hush-user');
  expect(events()).toEqual(['200 new late', '200 new private']);
});

it('keeps no copy for ever for a target that was removed', async () => {
  const { start, record, pinned } = await scene('removed');
  const copies = () => store.db.query(`SELECT FROM notices WHERE target = 'removed'`);
  await (pinned('web', NOW), record());
  await start().round();
  expect(await copies()).toHaveLength(1);
  later(32 * 86_400);
  await start({ name: 'renamed' }).round();
  expect(await copies()).toEqual([]);
});
