// The chart and the Compose file as they are written. test/slow/deploy.test.ts puts them to work.
import { VERSION } from '../../libs/runtime/version.js';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import type { KubeObject } from './kube.js';
import { CHART, helm, render } from './services/helm.js';
import { evaluatedAlerts } from './services/prometheus.js';
import { LOOPBACK } from './services/process.js';
import { compose, LEAST, MONITORED, ofKind, SPLIT } from './deployment.js';

const GUARDED = { 'guard.enabled': true, 'guard.enforce': true };

it.each([
  // As after `helm upgrade --reuse-values` from a chart that had none of these.
  { ...LEAST, guard: null, notify: null, kubectl: null },
  { ...SPLIT, ...GUARDED },
])('the chart passes helm lint: %j', async (values) => {
  expect(await helm(['lint', '--strict', CHART], { ...values, ...MONITORED })).toContain('0 chart(s) failed');
});

it("the chart has the package's version", () => {
  expect(parse(readFileSync(path.join(CHART, 'Chart.yaml'), 'utf8')).appVersion).toBe(VERSION);
});

it.each([
  ['cluster', '', 'Set cluster'],
  ['image.repository', '', 'Set image.repository'],
  ['database.secret', '', 'Set database.secret'],
  ['signingKey.secret', '', 'Set signingKey.secret'],
  ['kafka.brokers', [], 'Set kafka.brokers'],
  ['retention', '', 'Set retention'],
  ['retention', '12m', 'set allowShortRetention'],
  ['retention', '23h59m', 'set allowShortRetention'],
  ['retention', '1y6m', 'Write months as mo'],
  ['retention', '12 months', 'does not match pattern'],
  ['auth.mode', 'oidc', 'Set auth.oidc.issuer'],
  ['guard', { enabled: true, webhook: { secret: 'own' } }, 'one of caBundle and certManagerCertificate'],
  ['namespace', ['shop'], "'namespace' not allowed"],
])('the chart refuses %s=%j', async (name, value, message) => {
  await expect(render({ ...SPLIT, [name]: value })).rejects.toThrow(message);
});

it.each([
  [{ retention: '12mo' }, ['--retention=12mo', '--tls-cert=/var/run/podtrail/tls/tls.crt']],
  [{ retention: '24h', 'tls.plainHttp': true }, ['--retention=24h']],
  [
    { retention: '12m', allowShortRetention: true, 'auth.mode': 'none' },
    ['--allow-short-retention', '--retention=12m'],
  ],
])('the chart takes %j', async (values, flags) => {
  const { args } = ofKind(await render({ ...LEAST, ...values }), 'StatefulSet')[0].spec.template.spec.containers[0];
  expect(args.filter((arg: string) => /retention|tls-cert/.test(arg))).toEqual(flags);
});

it('the chart passes on the settings for signing in, and keeps a name with a comma whole', async () => {
  const oidc = { issuer: 'https://id.example', audience: 'podtrail', clientId: 'page', scopes: ['openid', 'groups'] };
  const auth = { mode: 'oidc', oidc, auditorGroups: ['cn=audit,ou=groups', 'sox'], adminGroups: ['ops', 'sre'] };
  const [{ spec }] = ofKind(await render({ ...LEAST, auth, basePath: '/podtrail' }), 'StatefulSet');
  expect(spec.template.spec.containers[0].args.filter((arg: string) => /group|oidc-[cs]|base/.test(arg))).toEqual([
    '--admin-group=ops,sre',
    '--auditor-group=["cn=audit,ou=groups","sox"]',
    '--base-path=/podtrail',
    '--oidc-client-id=page',
    '--oidc-scopes=openid,groups',
  ]);
});

/** What each ServiceAccount may do besides reading. */
function writersOf(objects: KubeObject[]): Record<string, string[]> {
  const writers: Record<string, string[]> = {};
  for (const { roleRef, subjects } of objects.filter(({ roleRef }) => roleRef)) {
    const { rules } = ofKind(objects, roleRef.kind).find(({ metadata }) => metadata.name === roleRef.name);
    for (const { verbs, resources } of rules)
      for (const verb of verbs.filter((each: string) => !['get', 'list', 'watch'].includes(each)))
        (writers[subjects[0].name] ??= []).push(`${verb} ${resources}`);
  }
  return writers;
}

it('only a guard that is told to enforce may write, and it gets none of the secrets of podtrail serve', async () => {
  // A review is a question, and stores nothing.
  const serve = { 'podtrail-api': ['create tokenreviews', 'create subjectaccessreviews'] };
  const split = { ...SPLIT, 'tls.plainHttp': true, 'guard.webhook.enabled': false };
  const [off, watching, enforcing] = await Promise.all(
    [{ 'guard.enforce': true }, { 'guard.enabled': true }, GUARDED].map((values) => render({ ...split, ...values })),
  );
  expect(JSON.stringify(off)).not.toContain('guard');
  expect(writersOf(watching!)).toEqual(serve);
  expect(writersOf(enforcing!)).toEqual({
    ...serve,
    'podtrail-guard': [
      'delete pods',
      'create events',
      'patch jobs',
      'patch podgroups',
      'create leases',
      'update leases',
    ],
  });
  expect(enforcing!.filter(({ metadata }) => !metadata.name.includes('guard'))).toEqual(off);
  expect(JSON.stringify(ofKind(enforcing!, 'Deployment').at(-1))).not.toMatch(/secret/i);
});

it("the guard's webhooks fail open and skip kube-system, and take cert-manager's certificate", async () => {
  const own = { secret: 'own', certManagerCertificate: 'podtrail/guard' };
  const webhook = { ...own, maxGroupSize: 1_000_000, memberQuota: 0, memberQuotas: { ml: 64 } };
  const objects = await render({ ...LEAST, 'tls.plainHttp': true, guard: { enabled: true, webhook } });
  const configurations = objects.filter(({ webhooks }) => webhooks);
  expect(configurations).toHaveLength(2);
  for (const { metadata, webhooks } of configurations) {
    expect(metadata.annotations).toEqual({ 'cert-manager.io/inject-ca-from': 'podtrail/guard' });
    for (const hook of webhooks) {
      expect(hook).toMatchObject({ failurePolicy: 'Ignore', sideEffects: 'None', timeoutSeconds: 3 });
      expect(hook.namespaceSelector.matchExpressions).toMatchObject([{ operator: 'NotIn', values: ['kube-system'] }]);
      expect(hook.clientConfig).toEqual({ service: expect.objectContaining({ name: 'podtrail-guard' }) });
    }
  }
  expect(ofKind(objects, 'Secret')).toEqual([]);
  const { containers, volumes } = ofKind(objects, 'Deployment')[0].spec.template.spec;
  expect(volumes.at(-1).secret.secretName).toBe('own');
  expect(containers[0].args.filter((arg: string) => /size|quota|enforce/.test(arg))).toEqual([
    '--max-group-size=1000000',
    '--member-quota=0,ml=64',
  ]);
});

it('the projector alone is given the policies, and is told when there are none any more', async () => {
  const policies = ['one', 'two'].map((name) => ({ apiVersion: 'podtrail/v1', kind: 'Policy', metadata: { name } }));
  const [some, none] = await Promise.all(
    [policies, []].map((list) => render({ ...SPLIT, 'tls.plainHttp': true, policies: list })),
  );
  const templates = (objects: KubeObject[]) => ofKind(objects, 'Deployment').map(({ spec }) => spec.template);
  const flags = (objects: KubeObject[]) =>
    templates(objects).map(({ spec }) => spec.containers[0].args.filter((arg: string) => arg.includes('policy')));
  expect(flags(some!)).toEqual([[], ['--policy=/var/run/podtrail/policies/policies.yaml'], []]);
  expect(flags(none!)).toEqual([[], ['--no-policy'], []]);
  const { metadata, data } = ofKind(some!, 'ConfigMap').find((map) => map.metadata.namespace !== 'kube-public');
  expect(parseAllDocuments(data['policies.yaml']).map((document) => document.toJS())).toEqual(policies);
  expect(templates(some!)[1].spec.volumes).toContainEqual({ name: 'policies', configMap: { name: metadata.name } });
  expect(templates(some!).map(({ metadata }) => Object.keys(metadata.annotations).length)).toEqual([0, 1, 0]);
});

it('a further cluster runs collectors alone, with no database and no key', async () => {
  const alone = { 'projector.replicas': 0, 'api.replicas': 0, 'database.secret': '', 'signingKey.secret': '' };
  const objects = await render({ ...SPLIT, ...alone, retention: '' });
  expect([...ofKind(objects, 'Secret'), ...ofKind(objects, 'StatefulSet')]).toEqual([]);
  expect(ofKind(objects, 'Deployment').map(({ metadata }) => metadata.name)).toEqual(['podtrail-collector']);
});

it('Prometheus accepts the alerts and counts the days of disk left, and the ServiceMonitor finds every role under their job', async () => {
  const guard = { enabled: true, webhook: { enabled: false } };
  const objects = await render({ ...SPLIT, ...MONITORED, guard, 'tls.secret': 'tls', namespaces: ['shop'] });
  const { spec: rules } = ofKind(objects, 'PrometheusRule')[0];
  const began = Date.now();
  // Each sample carries its own time, so that a late scrape does not bend the line.
  const disks = (now = Date.now()) =>
    Object.entries({ steady: Infinity, roomy: 25, filling: 10, urgent: 0.5 })
      .map(([disk, days]) => [disk, 2e10 * (1 - (now - began) / (days * 86_400_000))])
      .concat([['full', 0]])
      .map(([disk, free]) => `podtrail_disk_free_bytes{namespace="default",disk="${disk}"} ${free} ${now}\n`)
      .join('');
  const evaluated = await evaluatedAlerts(rules, disks, (all) => all.flatMap(({ alerts }) => alerts).length >= 4);
  const written = rules.groups.flatMap((group: KubeObject) => group.rules).map(({ alert }: KubeObject) => alert);
  expect(written).toContain('PodtrailGuardBlind');
  expect(evaluated.map(({ name }) => name)).toEqual(written);
  const raised = evaluated.flatMap(({ alerts }) => alerts);
  expect(raised.map(({ labels }) => `${labels.severity} ${labels.disk}`).sort()).toEqual([
    'critical full',
    'critical urgent',
    'warning filling',
    'warning urgent',
  ]);
  expect(raised.find(({ labels }) => labels.disk === 'filling')!.annotations.summary).toContain('full in 10 days');
  const { jobLabel, endpoints } = ofKind(objects, 'ServiceMonitor')[0].spec;
  const scraped = ofKind(objects, 'Service').filter(({ metadata }) => metadata.labels[jobLabel] === 'podtrail');
  expect(scraped.map(({ spec }) => spec.ports[0].name)).toEqual(['http', 'http', 'https', 'http']);
  expect(endpoints.map(({ port }: KubeObject) => port)).toEqual(['http', 'https']);
});

it('Compose publishes on loopback alone, and mounts the kubeconfig read-only', async () => {
  const { services } = await compose({}, 'deploy/compose/kind.yml');
  const ports = Object.values<KubeObject>(services).flatMap((service) => service.ports ?? []);
  expect(ports.map((port) => port.host_ip)).toEqual([LOOPBACK]);
  expect(services.collector.volumes).toMatchObject([{ type: 'bind', read_only: true }]);
});
