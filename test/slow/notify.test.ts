// Alerts from a real control plane, in each mode, to a webhook that is down and to a real Alertmanager.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { ofKind, SPLIT } from '../stack/deployment.js';
import { startAlertmanager } from '../stack/services/alertmanager.js';
import { type ControlPlane, startControlPlane } from '../stack/services/control-plane.js';
import { render } from '../stack/services/helm.js';
import { startKafka } from '../stack/services/kafka.js';
import { startPostgres } from '../stack/services/postgres.js';
import { freePort, scratchDirectory } from '../stack/services/process.js';
import { startServer, type TestServer } from '../support/cli.js';
import { type Receiver, startReceiver } from '../support/receiver.js';
import { eventually } from '../support/wait.js';

const SECRET = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;
let plane: ControlPlane;

beforeAll(async () => {
  plane = await startControlPlane();
  await plane.kube.createNode('worker');
  await pinned('before');
});
afterAll(() => plane?.stop());

const pinned = (name: string) => plane.kube.createPod('default', name, { spec: { nodeName: 'worker' } });
const watching = (): string[] => ['--kubeconfig', plane.kubeconfig, '--mark-interval', '1s', '--stuck-after', '3s'];
const metricsOf = async (server: TestServer): Promise<string> => (await fetch(`${server.url}/metrics`)).text();
const namesIn = ({ requests }: Receiver): string[] =>
  requests.map(({ json }) => /default\/(\S+)/.exec(json.data.story)![1]!);

function folder(): string {
  const scratch = scratchDirectory('notify');
  onTestFinished(() => scratch.remove());
  return scratch.path;
}

async function serve(args: string[], env?: NodeJS.ProcessEnv): Promise<TestServer> {
  const server = await startServer(args, { env });
  onTestFinished(() => server.stop());
  return server;
}

async function receive(port?: number): Promise<Receiver> {
  const receiver = await startReceiver(port);
  onTestFinished(receiver.close);
  return receiver;
}

it('a finding reaches a webhook that was down, across a kill -9, and its URL is told to nobody', async () => {
  const [data, port, traces] = [folder(), await freePort(), await receive()];
  const url = `http://me:hush@127.0.0.1:${port}/hush?token=hush`;
  const args = [...watching(), '--data', data, '--notify', url, '--otlp-endpoint', traces.url, '--log-level', 'debug'];
  const first = await serve(args);
  await pinned('while-down');
  await eventually(async () => /notify_deliveries_total\{.*"failed".* [1-9]/.test(await metricsOf(first)));
  await eventually(async () => /notify_backlog\{.* 1\n/.test(await metricsOf(first)));
  await first.stop('SIGKILL');

  const second = await serve(args);
  await eventually(() => second.log().includes('ECONNREFUSED'));
  const receiver = await receive(port);
  await eventually(async () => /notify_backlog\{.* 0\n/.test(await metricsOf(second)));
  expect(namesIn(receiver)).toEqual(['while-down']);
  const { body, headers, path: asked } = receiver.requests[0]!;
  expect([asked, headers.authorization]).toEqual(['/hush?token=hush', `Basic ${btoa('me:hush')}`]);
  const secret = readFileSync(/^Secret: +(\S+)/m.exec(first.log())![1]!, 'utf8').trim();
  const event = new Webhook(secret).verify(body, headers) as any;
  expect(event).toMatchObject({ specversion: '1.0', type: 'podtrail.finding.new' });
  expect(event.data.link).toContain(`${second.url}/pods/${event.data.finding.podUid}`);
  expect(() => new Webhook(SECRET).verify(body, headers)).toThrow('No matching signature');

  const metrics = await metricsOf(second);
  await second.get('/findings');
  await second.stop();
  expect(traces.requests).not.toEqual([]);
  expect([first.log(), second.log(), metrics, ...traces.requests.map((trace) => trace.body)].join()).not.toContain(
    'hush',
  );
});

it('a real Alertmanager takes the alert and its resolution, beside a target that hangs', async () => {
  const [data, pager, slack, dead] = [folder(), await receive(), await receive(), await receive()];
  dead.answer = () => 'hang';
  const alertmanager = await startAlertmanager(pager.url);
  onTestFinished(() => alertmanager.stop());
  const targets = [
    { name: 'dead', type: 'webhook', url: dead.url },
    { name: 'on-call', type: 'alertmanager', url: alertmanager.url, routes: [{ namespaces: ['shop'] }] },
    { name: 'team', type: 'slack', url: slack.url, routes: [{ kinds: ['WorkloadStuck'] }] },
  ];
  writeFileSync(path.join(data, 'notify.json'), JSON.stringify({ targets }));
  await serve([...watching(), '--data', data, '--notify-config', path.join(data, 'notify.json')]);
  await plane.kube.createNamespace('shop');
  await pinned('elsewhere');
  const owner = { apiVersion: 'batch/v1', kind: 'Job', name: 'big', uid: 'job-1', controller: true };
  await plane.kube.createPod('shop', 'big-0', { cpu: '100', metadata: { ownerReferences: [owner] } });

  await eventually(() => pager.requests.length > 0 && slack.requests.length > 0);
  expect(await alertmanager.firing()).toMatchObject([
    {
      labels: { alertname: 'WorkloadStuck', severity: 'warning', namespace: 'shop' },
      annotations: { description: expect.stringContaining('Job shop/big was stuck') },
    },
  ]);
  await plane.kube.createNode('large', { cpu: '128' });
  await eventually(() => pager.requests.some(({ json }) => json.status === 'resolved'));
  expect(await alertmanager.firing()).toEqual([]);
  expect(slack.requests.map(({ json }) => json.blocks[0].text.text)).toEqual(['Stuck workload (warning)']);
  expect(dead.requests).not.toEqual([]);
});

it.each(['Postgres', 'Kafka'])('with %s, one of two projectors sends, and the other takes over', async (mode) => {
  const postgres = await startPostgres({ durable: false });
  onTestFinished(() => postgres.stop());
  const kafka = mode === 'Kafka' ? await startKafka() : undefined;
  onTestFinished(() => kafka?.stop());
  const receiver = await receive();
  const store = [
    '--data',
    folder(),
    '--database-url',
    postgres.url,
    ...(kafka ? ['--kafka-brokers', kafka.brokers] : []),
  ];
  const env = {
    PODTRAIL_NOTIFY: receiver.url,
    PODTRAIL_NOTIFY_SECRET: SECRET,
    PODTRAIL_PUBLIC_URL: 'https://page.example/',
  };
  const holder = await serve([...store, '--roles', 'projector'], env);
  await serve([...store, ...watching()], env);
  const names = [1, 2, 3].map((index) => `${mode.toLowerCase()}-${index}`);
  for (const name of names.slice(0, 2)) await pinned(name);
  await eventually(
    async () =>
      /"delivered".* 2\n/.test(await metricsOf(holder)) && /notify_backlog\{.* 0\n/.test(await metricsOf(holder)),
  );
  await holder.stop('SIGKILL');
  await pinned(names[2]!);
  await eventually(() => namesIn(receiver).includes(names[2]!));
  expect(namesIn(receiver).sort()).toEqual(names);
  for (const { body, headers } of receiver.requests)
    expect((new Webhook(SECRET).verify(body, headers) as any).data.link).toMatch(/^https:\/\/page\.example\/pods\//);
});

it('the chart gives the targets and their secrets to the projectors alone, in a form that podtrail reads', async () => {
  const targets = [
    { name: 'team', type: 'slack', urlFile: 'slack-url' },
    { name: 'bot', type: 'webhook', url: 'http://127.0.0.1:1/hush', secretFile: 'signing' },
  ];
  const notify = { targets, secret: 'alerts', publicUrl: 'https://page.example' };
  const objects = await render({ ...SPLIT, notify });
  const given = ofKind(objects, 'Deployment').filter((each) => JSON.stringify(each).includes('notify'));
  expect(given.map(({ metadata }) => metadata.name)).toEqual(['podtrail-projector']);
  const { containers, volumes } = given[0].spec.template.spec;
  expect(containers[0].args).toContain('--public-url=https://page.example');

  const root = folder();
  const own = objects.filter((each) => JSON.stringify(each).includes('hush'));
  expect(own.map(({ kind }) => kind)).toEqual(['Secret']);
  const secrets: Record<string, Record<string, string>> = {
    [own[0].metadata.name]: own[0].stringData,
    alerts: { 'slack-url': 'http://127.0.0.1:1/slack', signing: SECRET },
  };
  const moved = (text: string): string => text.replace(/\/var\/run\/podtrail\/([\w-]+)\//g, `${root}/$1-`);
  for (const { name, mountPath } of containers[0].volumeMounts.filter(({ name }: any) => name.startsWith('notify'))) {
    const { secretName, items } = volumes.find((volume: any) => volume.name === name).secret;
    for (const item of items) writeFileSync(moved(`${mountPath}/${item.path}`), moved(secrets[secretName]![item.key]!));
  }
  const flag = moved(containers[0].args.find((arg: string) => arg.startsWith('--notify-config')));
  expect((await serve(['--no-watch', '--data', root, flag])).log()).toContain('team (slack), bot (webhook)');

  await expect(render({ ...SPLIT, notify: { targets } })).rejects.toThrow('Set notify.secret');
  const unsigned = [{ name: 'bot', type: 'webhook', url: 'http://127.0.0.1:1' }];
  await expect(render({ ...SPLIT, notify: { targets: unsigned } })).rejects.toThrow(
    'Give the webhook bot a secretFile',
  );
});
