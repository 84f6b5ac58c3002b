import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { openApi } from '../support/api.js';
import { isolatedEnv, runCli, startServer, type TestServer } from '../support/cli.js';
import { run } from '../stack/services/install.js';
import { scratchDirectory } from '../stack/services/process.js';
import { installSchemathesis } from '../stack/services/tools.js';

const CHECKS = [
  'not_a_server_error',
  'status_code_conformance',
  'content_type_conformance',
  'response_headers_conformance',
  'response_schema_conformance',
];

let server: TestServer;

beforeAll(async () => {
  const [demo, kueue] = ['../../apps/cli/demo', '../fixtures/recordings/kueue'].map((folder) =>
    path.resolve(import.meta.dirname, folder),
  );
  // The demo has no queues.
  const files = [
    ...readdirSync(demo).map((name) => path.join(demo, name)),
    path.join(kueue, 'clusterqueues.watch.jsonl.gz'),
  ];
  const data = ['--data', scratchDirectory('schemathesis-data').path];
  expect(await runCli(['import', ...files, '--cluster', 'demo', ...data])).toMatchObject({ code: 0 });
  server = await startServer(['--no-watch', ...data]);
});
afterAll(() => server?.stop());

/** Names that exist, by the start of the routes that take them. Made-up ones alone would get only 404s and empty lists. */
async function knownValues(): Promise<Record<string, Record<string, (string | number)[]>>> {
  const items = async (route: string): Promise<any[]> => (await server.get(route)).items;
  const [pods, groups, nodes, entries] = await Promise.all([
    items('/pods?limit=1000'),
    items('/groups'),
    items('/nodes'),
    items('/entries?limit=1000'),
  ]);
  const uids = pods.map(({ uid }) => uid);
  const { namespace, owner } = pods.find((pod) => pod.owner);
  const times = entries.map(({ at }) => at);
  return {
    '/': {
      'query.cluster': ['demo'],
      'query.namespace': pods.map((pod) => pod.namespace),
      'query.node': nodes.map(({ name }) => name),
      'query.since': times.slice(0, 1),
      'query.until': times,
      'query.at': times,
      'query.target': uids,
      'query.pod': uids,
      'query.podUid': uids,
      'query.feature': nodes.flatMap((node) => node.declaredFeatures ?? []),
      'path.uid': uids,
    },
    '/groups/': { 'path.id': groups.map(({ id }) => id) },
    '/findings/': { 'path.id': (await items('/findings')).map(({ id }) => id) },
    '/nodes/': { 'path.name': nodes.map(({ name }) => name) },
    '/queues/': { 'path.name': (await items('/queues')).map(({ name }) => name) },
    '/observations/': { 'path.id': entries.flatMap(({ observations }) => observations) },
    '/workloads/': { 'path.namespace': [namespace], 'path.kind': [owner.kind], 'path.name': [owner.name] },
    '/ledger/': { 'query.from': [1, 2, 30] },
  };
}

function configOf(known: Awaited<ReturnType<typeof knownValues>>): string {
  const dictionaries: string[] = [];
  const sections = Object.entries(known).map(([start, parameters]) => {
    const bindings = Object.entries(parameters).map(([name, values]) => {
      const dictionary = `known${dictionaries.length}`;
      dictionaries.push(`[dictionaries.${dictionary}]\nvalues = ${JSON.stringify([...new Set(values)])}`);
      return `"${name}" = { dictionary = "${dictionary}", probability = 0.8 }`;
    });
    const head =
      start === '/' ? '' : `[[operations]]\ninclude-path-regex = "^/api/v1${start}"\n[operations.parameters]`;
    return [head || '[parameters]', ...bindings].join('\n');
  });
  return [...dictionaries, ...sections].join('\n\n');
}

it('no generated request gets a 5xx, or an answer that departs from the OpenAPI schema', async () => {
  const cwd = scratchDirectory('schemathesis').path;
  writeFileSync(path.join(cwd, 'schemathesis.toml'), configOf(await knownValues()));
  writeFileSync(path.join(cwd, 'openapi.json'), JSON.stringify(openApi));
  const flags = {
    url: server.url,
    checks: CHECKS.join(','),
    phases: 'examples,coverage,fuzzing',
    seed: 1,
    'max-examples': 25,
    'max-redirects': 0,
    'request-timeout': 120,
    'generation-database': 'none',
    'suppress-health-check': 'all',
    'report-har-path': 'requests.har',
  };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  await run(await installSchemathesis(), ['run', 'openapi.json', '--no-shrink', '--continue-on-failure', ...args], {
    cwd,
    env: isolatedEnv(),
  });

  // A route that only ever refused would have passed without its answer being looked at.
  const answered: string[] = JSON.parse(readFileSync(path.join(cwd, 'requests.har'), 'utf8'))
    .log.entries.filter(({ response }: any) => response.status === 200)
    .map(({ request }: any) => new URL(request.url).pathname);
  const { paths } = openApi;
  const unanswered = Object.keys(paths).filter((route) => {
    const pattern = new RegExp(`^${route.replace(/\{\w+\}/g, '[^/]+')}$`);
    return paths[route].get && !answered.some((asked) => pattern.test(asked));
  });
  expect(unanswered).toEqual([]);
});
