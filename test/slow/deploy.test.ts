import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { runCli } from '../support/cli.js';
import { eventually } from '../support/wait.js';
import { Kube, type KubeObject, send } from '../stack/kube.js';
import { ACCOUNT_FOLDER, type Container, containerOf, startContainer } from '../stack/services/container.js';
import { type ControlPlane, startControlPlane } from '../stack/services/control-plane.js';
import { CHART, helm } from '../stack/services/helm.js';
import { run } from '../stack/services/install.js';
import { type Kafka, KAFKA_USER, startKafka } from '../stack/services/kafka.js';
import { installPostgres, type Postgres, startPostgres } from '../stack/services/postgres.js';
import { LOOPBACK, scratchDirectory } from '../stack/services/process.js';
import { compose, LEAST, SPLIT } from '../stack/deployment.js';

const scratch = scratchDirectory('deploy');

describe('at work', () => {
  let plane: ControlPlane;
  let postgres: Postgres;
  let kafka: Kafka;
  const running: Container[] = [];

  beforeAll(async () => {
    [plane, postgres, kafka] = await Promise.all([
      startControlPlane(),
      startPostgres({ durable: false }),
      startKafka(),
    ]);
    await Promise.all([plane.kube.createNode('node-a'), plane.kube.createNamespace('shop')]);
  });
  afterEach(() => Promise.all(running.splice(0).map((container) => container.stop())));
  afterAll(() => Promise.all([plane?.stop(), postgres?.stop(), kafka?.stop()]));

  async function start(...args: Parameters<typeof startContainer>): Promise<Container> {
    const container = await startContainer(...args);
    running.push(container);
    return container;
  }

  async function newDatabase(name: string): Promise<string> {
    await run(path.join(await installPostgres(), 'createdb'), [`--maintenance-db=${postgres.url}`, name]);
    return new URL(name, postgres.url).href;
  }

  /** Installs a release, has the API server admit its Pods as `restricted`, and runs one of each until it is ready. */
  async function install(namespace: string, values: object, secrets: Record<string, object> = {}) {
    const { kube } = plane;
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await kube.post('/api/v1/namespaces', { metadata: { name: namespace, labels } });
    for (const [name, stringData] of Object.entries(secrets))
      await kube.post(`/api/v1/namespaces/${namespace}/secrets`, { metadata: { name }, stringData });
    await helm(['install', 'podtrail', CHART, '-n', namespace, '--kubeconfig', plane.kubeconfig], values);

    const admit = (spec: object) =>
      kube.post(`/api/v1/namespaces/${namespace}/pods?dryRun=All`, { metadata: { name: 'trial' }, spec });
    const list = async (plural: string) => (await kube.get(`/apis/apps/v1/namespaces/${namespace}/${plural}`)).items;
    const roles = [...(await list('deployments')), ...(await list('statefulsets'))].map(async ({ spec }) => {
      const pod = spec.template.spec;
      for (const { metadata } of spec.volumeClaimTemplates ?? [])
        pod.volumes.push({ name: metadata.name, persistentVolumeClaim: { claimName: metadata.name } });
      await admit(pod);
      await expect(admit({ ...pod, securityContext: {} })).rejects.toThrow('violates PodSecurity');
      const container = await start(await containerOf(plane, namespace, pod));
      const { scheme, path: probe } = pod.containers[0].readinessProbe.httpGet;
      const tls = pod.volumes.find(({ name }: KubeObject) => name === 'tls')?.secret.secretName;
      const own = tls && (await kube.get(`/api/v1/namespaces/${namespace}/secrets/${tls}`)).data['ca.crt'];
      const get = getter(container, scheme, own ? atob(own) : plane.ca);
      await eventually(() => get(probe));
      return [spec.template.metadata.labels['app.kubernetes.io/component'], { ...container, get, scheme }] as const;
    });
    return Object.fromEntries(await Promise.all(roles));
  }

  function getter({ port }: Container, scheme = 'HTTP', ca = plane.ca) {
    return async (route: string, token = plane.tokenOf('admin')): Promise<string> => {
      const url = `${scheme}://${LOOPBACK}:${port}${route}`;
      const headers = { authorization: `Bearer ${token}` };
      const answer = await (scheme === 'HTTP' ? fetch(url, { headers }) : send(url, { ca, headers }));
      const [status, body] =
        answer instanceof Response ? [answer.status, await answer.text()] : [answer.statusCode, await text(answer)];
      if (status !== 200) throw new Error(`${route} answered ${status}: ${body}`);
      return body;
    };
  }

  async function expectRecorded(get: ReturnType<typeof getter>, name: string): Promise<void> {
    const { uid } = (await plane.kube.createPod('shop', name)).metadata;
    await eventually(async () => expect(JSON.parse(await get(`/api/v1/pods/${uid}/timeline`)).pod.node).toBe('node-a'));
  }

  const clientOf = (token: string) =>
    new Kube({ url: plane.url, ca: plane.ca, tokens: new Map([['pod', token]]) }, 'pod');

  /** Of what each name stands for, those that the ServiceAccount's own token is not forbidden. */
  async function allowed(namespace: string, account: string): Promise<string[]> {
    const kube = clientOf(await plane.kube.serviceAccountToken(namespace, account));
    const trials = {
      'shop Pods': () => kube.get('/api/v1/namespaces/shop/pods'),
      'all Pods': () => kube.get('/api/v1/pods'),
      Nodes: () => kube.get('/api/v1/nodes'),
      reviews: () => kube.post('/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token: 'any' } }),
      Secrets: () => kube.get(`/api/v1/namespaces/${namespace}/secrets`),
      'shop Secrets': () => kube.get('/api/v1/namespaces/shop/secrets'),
      'create a Pod': () => kube.createPod('shop', 'forbidden'),
      'delete a Pod': () => kube.delete('/api/v1/namespaces/shop/pods/any'),
      'change a Node': () => kube.patch('/api/v1/nodes/node-a', {}),
    };
    const names = [];
    for (const [name, trial] of Object.entries(trials)) {
      if (await trial().then(Boolean, (error) => error.status !== 403)) names.push(name);
    }
    return names;
  }

  it('all-in-one records with its own ServiceAccount, which lacks nothing, and follows a new token', async () => {
    const { 'all-in-one': pod } = await install('single', LEAST);
    await expectRecorded(pod!.get, 'first');
    await expect(pod!.get('/api/v1/pods', 'no-such-token')).rejects.toThrow('401');
    expect(await allowed('single', 'podtrail')).toEqual(['shop Pods', 'all Pods', 'Nodes', 'reviews']);
    expect(pod!.log()).not.toMatch(/Grant |forbidden/i);
    expect(pod!.scheme).toBe('HTTPS');
    expect(await pod!.get('/metrics')).toMatch(/^podtrail_disk_free_bytes(\{.*\})? [1-9]/m);

    const certificate = async () => (await plane.kube.get('/api/v1/namespaces/single/secrets/podtrail-own-tls')).data;
    const first = await certificate();
    await helm(['upgrade', 'podtrail', CHART, '-n', 'single', '--kubeconfig', plane.kubeconfig], LEAST);
    expect(await certificate()).toEqual(first);

    // An account made anew voids the old one's tokens, and the restart makes every watch sign in again.
    const tokenFile = pod!.pathOf(`${ACCOUNT_FOLDER}/token`);
    const old = clientOf(readFileSync(tokenFile, 'utf8'));
    await plane.kube.delete('/api/v1/namespaces/single/serviceaccounts/podtrail');
    await plane.kube.post('/api/v1/namespaces/single/serviceaccounts', { metadata: { name: 'podtrail' } });
    writeFileSync(tokenFile, await plane.kube.serviceAccountToken('single', 'podtrail'));
    await plane.restartApiServer();
    await expect(old.get('/api/v1/nodes')).rejects.toMatchObject({ status: 401 });
    await expectRecorded(pod!.get, 'second');
  });

  it('split roles record one namespace over TLS and SASL, sign with the Secret, and export what alerts read', async () => {
    const url = await newDatabase('split');
    const keyFile = path.join(scratch.path, 'signing.key');
    const made = await runCli(['key', 'show', '--database-url', url, '--signing-key', keyFile]);
    const read = (file: string) => readFileSync(file, 'utf8');
    const { collector, projector, api } = await install(
      'split',
      {
        ...SPLIT,
        namespaces: ['shop'],
        retention: '400d',
        'signingKey.checkpointClaim': 'checkpoints',
        'tls.secret': 'tls',
        'audit.secret': 'audit',
        'database.caSecret': 'ca',
        'kafka.brokers': [kafka.secure.brokers],
        'kafka.topic': 'split',
        'kafka.caSecret': 'ca',
        'kafka.clientSecret': 'tls',
        'kafka.sasl.secret': 'sasl',
      },
      {
        db: { url },
        key: { 'signing.key': read(keyFile) },
        tls: { 'tls.crt': plane.ca, 'tls.key': read(path.join(plane.directory, 'apiserver.key')) },
        audit: { token: 'a-long-token-only-for-this-test' },
        ca: { 'ca.crt': read(kafka.secure.caFile) },
        sasl: KAFKA_USER,
      },
    );
    await expectRecorded(api!.get, 'third');
    expect(JSON.parse(await api!.get('/api/v1/ledger')).key).toBe(made.stdout.trim());
    await eventually(() => expect(readdirSync(projector!.pathOf('/var/lib/podtrail-checkpoints'))).not.toEqual([]));
    expect(await allowed('split', 'podtrail-collector')).toEqual(['shop Pods']);
    expect(await allowed('split', 'podtrail-projector')).toEqual([]);
    expect(await allowed('split', 'podtrail-api')).toEqual(['reviews']);

    const exported = (await Promise.all([collector, projector, api].map((role) => role!.get('/metrics')))).join('\n');
    const alerted = read(path.join(CHART, 'alerts.yaml')).match(/podtrail_\w+/g)!;
    const absent = alerted.filter((name) => !new RegExp(`^${name}[{ ]`, 'm').test(exported));
    // Only the embedded store has a disk of its own, and only a target for alerts has a backlog.
    expect(new Set(absent)).toEqual(new Set(['podtrail_disk_free_bytes', 'podtrail_notify_backlog_age_seconds']));
  });

  it.each(['oidc', 'none'])('with auth %s nothing may review tokens', async (mode) => {
    const oidc = { issuer: plane.url, audience: 'podtrail', grants: ['team=prod/shop', 'ops=prod/*'] };
    const auth = { mode, oidc, auditorGroups: ['audit'], adminGroups: ['ops'], allowedHosts: ['podtrail.example'] };
    const values = { ...LEAST, auth, namespaces: ['shop'], readClusterState: true, 'database.secret': 'db' };
    await install(`auth-${mode}`, values, { db: { url: await newDatabase(mode) } });
    expect(await allowed(`auth-${mode}`, 'podtrail')).toEqual(['shop Pods', 'Nodes']);
  });

  it("Compose's three roles record a Pod, pass their health check, and share one key", async () => {
    const { services } = await compose({ PODTRAIL_KUBECONFIG: plane.kubeconfig });
    const own = { PODTRAIL_KAFKA_BROKERS: kafka.brokers, PODTRAIL_DATABASE_URL: await newDatabase('compose') };
    const root = scratchDirectory('compose').path;
    const [, projector, api] = await Promise.all(
      ['collector', 'projector', 'api'].map(async (name) => {
        const { command: args, environment, volumes, healthcheck } = services[name];
        const env = Object.entries<string>(environment).map(([key, value]) => [key, (own as any)[key] ?? value]);
        const files = volumes
          .filter(({ type }: KubeObject) => type === 'bind')
          .map(({ source, target }: KubeObject) => [target, readFileSync(source, 'utf8')]);
        const container = await start({ args, env: Object.fromEntries(env), files: Object.fromEntries(files) }, root);
        const [program, ...check] = healthcheck.test
          .slice(1)
          .map((word: string) => word.replace('7480', `${container.port}`));
        await eventually(() => run(program, check));
        return container;
      }),
    );
    await expectRecorded(getter(api!), 'fourth');
    const { key } = JSON.parse(await getter(api!)('/api/v1/ledger'));
    await eventually(() => expect(projector!.log()).toContain(key));
  });
});
