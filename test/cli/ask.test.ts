import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { scratchDirectory } from '../stack/services/process.js';
import { runCli, startServer, type TestServer } from '../support/cli.js';
import { askTool, mcpClient, mcpCommand } from '../support/mcp.js';
import { slowIt } from '../support/slow.js';

const scratch = scratchDirectory('ask');
const file = (name: string) => path.join(scratch.path, name);
const data = ['--data', file('data')];
const DEMO = readdirSync('apps/cli/demo').map((name) => path.resolve('apps/cli/demo', name));
const HOSTILE = '=evil\nforged row \u001b[2J <b>bold</b>';
const CROWD = 1005;
let server: TestServer;

function pod(namespace: string, name: string, message?: string) {
  const at = '2026-03-01T10:00:00Z';
  const conditions = message && [
    { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message, lastTransitionTime: at },
  ];
  const metadata = {
    namespace,
    name,
    uid: `${namespace}-${name}`,
    resourceVersion: '5',
    creationTimestamp: at,
    labels: { name },
  };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata,
    spec: {},
    status: { phase: 'Pending', conditions },
  });
}

const run = (...args: string[]) => runCli([...args, '--server', server.url]);

async function output(...args: string[]) {
  const { code, stdout, stderr } = await run(...args);
  expect(code, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  const crowd = Array.from({ length: CROWD }, (_, index) => pod('crowd', `p-${index}`));
  writeFileSync(file('odd.json'), pod('odd', 'p-0', HOSTILE));
  writeFileSync(file('crowd.json'), crowd.join('\n'));
  server = await startServer([...data, '--no-watch']);
  await output('import', ...DEMO, '--cluster', 'demo');
  await output('import', file('odd.json'), file('crowd.json'), '--cluster', 'made');
});

afterAll(() => server?.stop());

it('lists the queues, and tells one', async () => {
  const queue = {
    apiVersion: 'scheduling.volcano.sh/v1beta1',
    kind: 'Queue',
    metadata: { name: 'batch', uid: 'q', resourceVersion: '5', creationTimestamp: '2026-03-01T10:00:00Z' },
    spec: { deserved: { cpu: '4' }, parent: HOSTILE },
    status: { state: 'Closing', allocated: { cpu: '6' } },
  };
  writeFileSync(file('queue.json'), JSON.stringify(queue));
  await output('import', file('queue.json'), '--cluster', 'made');
  const [list, one] = await Promise.all([output('queues'), output('queues', 'batch')]);
  expect(list).toMatch(/^QUEUE .*\nbatch .* Closed +6\/4 cpu \(2 borrowed\)/);
  expect(one).toMatch(/^Volcano queue batch .* is closed[^]*\ncpu +4 +- +6 +2 +6 /);
  expect(list + one).not.toContain('\u001b');
});

describe('why', () => {
  it('names a victim, and gives the same through --data and as the JSON of the API', async () => {
    const [{ uid, name }] = (await server.get('/pods?owner=Deployment/payments')).items;
    const told = await output('why', `shop/${name}`);
    expect(told).toMatch(
      /^shop\/payments-\S+ waited \w+: .* had no cpu free; it then preempted analytics\/sales-report-\w+ and was bound/,
    );
    expect((await runCli(['why', name, '-n', 'shop', ...data])).stdout).toBe(told);
    const answer = JSON.parse(await output('why', uid, '-o', 'json'));
    expect(answer).toEqual(await server.get(`/pods/${uid}/story?limit=1000`));
    expect(answer).toMatchObject(await server.get(`/pods/${uid}/timeline`));
    expect(answer.sentences).toHaveLength(answer.entries.length);
  });

  it('lists the nodes closest first, and says whether a manifest on standard input fits', async () => {
    const [{ uid }] = (await server.get('/pods?owner=Deployment/payments')).items;
    expect(await output('why', uid, '--nodes')).toMatch(
      /\nNODE +OBSTACLES\ngeneral-a1 +.*Job analytics\/sales-report held/,
    );
    const fit = (cpu: number) => {
      const input = `kind: Pod\nspec:\n  containers:\n    - resources: {limits: {cpu: ${cpu}}}\n`;
      return runCli(['fit', '-', '--cluster', 'demo', '--server', server.url, '-o', 'json'], { input });
    };
    const answers = (await Promise.all([fit(1), fit(999)])).map(({ code, stdout }) => [
      code,
      JSON.parse(stdout).cause?.kind,
    ]);
    expect(answers).toEqual([
      [0, undefined],
      [1, 'TooLarge'],
    ]);
  });

  it('finds a gang by its name, and mentions the Job that has it too', async () => {
    const told = await output('why', 'ml/ranker-train');
    const headline = /^Gang ml\/ranker-train waited .*: the nodes could take 3 of 4 members; the fourth lacked 2 GPUs;/;
    expect(told).toMatch(headline);
    expect(told).toContain('also stands for:\n  ml/job/ranker-train');
    expect(await output('why', 'ml/job/ranker-train')).toMatch(headline);
  });

  it.each([
    [['shop/chekout'], 1, '  shop/deployment/checkout'],
    [['p-0'], 2, '  crowd/pod/p-0\n  odd/pod/p-0'],
    [[], 2, 'Name what to explain'],
    [['-f', 'missing.json', 'a/b'], 2, 'Cannot read missing.json'],
  ])('refuses %j', async (args, code, words) => {
    expect(await run('why', ...args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(words) });
  });

  it('answers from files alone, with the target before or after them', async () => {
    const files = ['-f', file('odd.json'), DEMO.find((name) => name.includes('nodes'))!];
    const [after, before] = await Promise.all([
      runCli(['why', ...files, 'odd/p-0']),
      runCli(['why', 'odd/p-0', ...files]),
    ]);
    expect(after).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^odd\/p-0 was waiting when it was last seen/),
    });
    expect(before).toEqual(after);
  });

  it('loads no store, Nest or zod to ask a server', async () => {
    const hook =
      'export function resolve(name, context, next) { process._rawDebug(name); return next(name, context); }';
    writeFileSync(file('hook.mjs'), hook);
    writeFileSync(file('spy.mjs'), "(await import('node:module')).register('./hook.mjs', import.meta.url);");
    const env = { NODE_OPTIONS: `--import ${file('spy.mjs')}` };
    const { code, stderr } = await runCli(['why', 'odd/p-0', '--server', server.url], { env });
    expect(code).toBe(0);
    const packages = stderr.split('\n').filter((name) => /^[@a-z]/.test(name) && !/^(node|file):/.test(name));
    expect([...new Set(packages)]).toEqual(['commander']);
  });
});

it('reports on a stretch of time', async () => {
  const report = await output('report', '--cluster', 'demo');
  expect(report).toMatch(/^# Scheduling report/);
  expect(report).toMatch(/## \d\. Deployment shop\/payments preempted analytics\/sales-report/);
  expect(report).toMatch(/\*\*Impact\.\*\* .*Deployment shop\/storefront had 3 of 6 Pods ready/);
  expect(await output('report', '--since', '2020-01-01', '--until', '2020-01-02')).toContain('No Pod on record');
});

it("gives usage as a table, and as the API's CSV", async () => {
  const asked = ['stats', 'usage', '--cluster', 'demo'];
  const [text, csv] = await Promise.all([output(...asked, '--label', 'app'), output(...asked, '-o', 'csv')]);
  expect(text).toMatch(/^APP +PODS +CORE-HOURS[^]*\nstorefront +\d+ +\d\.\d\d [^]*\n\(total\) /);
  expect(csv).toBe(await (await fetch(`${server.url}/api/v1/stats/usage?cluster=demo&format=csv`)).text());
});

describe('lists', () => {
  it('go through all pages, up to --limit', async () => {
    expect((await output('pods', '-n', 'crowd')).trim().split('\n')).toHaveLength(CROWD + 1);
    const { items, nextCursor } = JSON.parse(await output('pods', '-n', 'crowd', '-o', 'json'));
    expect([new Set(items.map(({ uid }) => uid)).size, nextCursor]).toEqual([CROWD, null]);
    expect((await output('pods', '--limit', '1002', '-o', 'ndjson')).trim().split('\n')).toHaveLength(1002);
  });

  it('filter like kubectl', async () => {
    expect(await output('pods', '-n', 'odd', '-A', '-l', 'name=p-7', '--outcome', 'pending')).toMatch(
      /^NAMESPACE +NAME .*\ncrowd +p-7 +Pending .*\n$/,
    );
    expect(await run('groups', '-n', 'nowhere')).toEqual({
      code: 0,
      stdout: '',
      stderr: expect.stringMatching(/^podtrail: No groups found\.\n.*The namespace nowhere was never on record/),
    });
  });

  it.each(['wide', 'json', 'ndjson', 'csv'])(
    'says as %s that imported files may not hold everything',
    async (format) => {
      expect((await run('findings', '-o', format)).stderr).toContain('Not seen: This comes from saved files');
    },
  );

  it.each(['pods', 'groups', 'findings', 'entries', 'placements', 'nodes'])(
    "%s has a table, and the API's CSV",
    async (name) => {
      const asked = [name, '--cluster', 'demo', '-o'];
      const [wide, csv] = await Promise.all([output(...asked, 'wide'), output(...asked, 'csv')]);
      expect(wide).toMatch(/ CLUSTER .*\n.* demo /);
      expect(csv).toBe(await (await fetch(`${server.url}/api/v1/${name}?cluster=demo&format=csv`)).text());
    },
  );
});

it.each([
  ['why', 'odd/p-0'],
  ['report', '-n', 'odd'],
  ['entries', '-n', 'odd'],
])('%s lets no cluster text start a line or an escape', async (...args) => {
  const text = await output(...args);
  expect(text).toContain('=evil forged row \\u001b');
  expect(text).not.toContain('\u001b');
  expect(text.includes('<b>')).toBe(args[0] !== 'report');
});

it('reads and prints times in the zone that is given, and leaves JSON in UTC', async () => {
  const window = ['--since', '2026-03-01 15:29', '--until', '2026-03-01 15:31'];
  const asked = ['pods', '-n', 'odd', ...window, '--server', server.url];
  const [table, json] = await Promise.all([
    runCli([...asked, '--timezone', 'Asia/Kolkata']),
    runCli([...asked, '-o', 'json'], { env: { PODTRAIL_TIMEZONE: 'Asia/Kolkata' } }),
  ]);
  expect(table.stdout).toContain(' 2026-03-01T15:30:00+05:30');
  expect(JSON.parse(json.stdout).items).toMatchObject([{ createdAt: '2026-03-01T10:00:00.000000Z' }]);
});

it("tells the MCP SDK's client what the commands print, over both transports", async () => {
  const [why, pods, ...clients] = await Promise.all([
    output('why', 'deploy/storefront'),
    output('pods', '-n', 'analytics'),
    mcpCommand(['--server', server.url]),
    mcpClient(server.url),
    mcpClient(server.url, undefined, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
  ]);
  for (const client of clients)
    expect((await askTool(client, 'why', { target: 'odd/p-0' })).data).toContain('\\u001b[2J \\u{3c}b>bold');
  const [command, http] = clients;
  expect((await askTool(http, 'why', { target: 'deploy/storefront' })).data).toBe(why.trimEnd());
  expect((await askTool(command, 'pods', { namespace: 'analytics' })).data).toBe(
    `${pods}\nNot seen: This comes from saved files, which may not hold everything.`,
  );
  expect((await askTool(http, 'pods', { namespace: 'crowd' })).text).toContain('There are more rows');
  expect(await askTool(command, 'why', { target: 'p-0' })).toMatchObject({
    isError: true,
    data: expect.stringContaining('odd/pod/p-0'),
  });
  await Promise.all(clients.map((client) => client.close()));
});

slowIt('answers MCP from a folder, with nothing else on standard output, and ends with its input', async () => {
  mkdirSync(file('saved'));
  writeFileSync(file('saved/odd.json'), pod('odd', 'p-0', HOSTILE));
  writeFileSync(file('saved/notes.txt'), 'Not of Kubernetes.');
  const params = { name: 'why', arguments: { target: 'odd/p-0' } };
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`;
  const { code, stdout } = await runCli(['mcp', '-f', file('saved')], { input });
  expect([code, JSON.parse(stdout).result.content[0].text]).toEqual([0, expect.stringContaining('\nodd/p-0 ')]);
});

it('answers from a data directory that no server holds', async () => {
  const served = await output('why', 'deploy/storefront');
  await server.stop();
  expect(await runCli(['why', 'deploy/storefront', ...data])).toEqual({ code: 0, stdout: served, stderr: '' });
});
