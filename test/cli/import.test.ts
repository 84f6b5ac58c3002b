import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import * as limits from '../../libs/kube/limits.js';
import { scratchDirectory } from '../stack/services/process.js';
import { CLI, isolatedEnv, runCli, startServer, type TestServer } from '../support/cli.js';
import { createDatabase, testServerUrl } from '../support/store.js';
import { zip } from '../unit/kube/packing.js';
import { audit, frame, jsonLines, node, pod } from '../unit/kube/wire.js';

const scratch = scratchDirectory('import');
let database: Awaited<ReturnType<typeof createDatabase>> | undefined;
let server: TestServer;
let store: string[];

// The server holds the embedded store, so that it is opened once and not by every command.
beforeAll(async () => {
  const postgres = testServerUrl();
  database = postgres ? await createDatabase(postgres) : undefined;
  store = database ? ['--database-url', database.url] : ['--data', path.join(scratch.path, 'data')];
  server = await startServer(['--no-watch', ...store, '--scheduler-user', 'packer']);
});
afterAll(async () => {
  await server?.stop();
  await database?.drop();
  await scratch.remove();
});

function save(name, content) {
  writeFileSync(path.join(scratch.path, name), content);
  return name;
}

const watch = (names) => jsonLines([...names].map((name) => frame(pod(name))));
const run = (args, options = {}) => runCli(['import', ...args], { cwd: scratch.path, ...options });
const names = async (cluster) =>
  (await server.get(`/pods?cluster=${cluster}&sort=name`)).items.map(({ name }) => name).join('');

describe('podtrail import', () => {
  it('reads gzip, standard input and an empty file, and adds nothing the second time', async () => {
    const args = [save('a.gz', gzipSync(watch('ab'))), '-', save('empty', ''), ...store];
    expect(await run(args, { input: watch('c') })).toEqual({
      code: 0,
      stderr: '',
      stdout: [
        'a.gz: 2 observations of cluster default.',
        'standard input: 1 observation of cluster default.',
        'empty: 0 observations of cluster default.',
        'Found 3 Pods and no nodes, at 2026-03-01T10:00:00Z.\n',
      ].join('\n'),
    });
    expect(await names('default')).toBe('abc');
    const { nextCursor } = await server.get('/feed');
    expect((await run(args, { input: watch('c') })).stdout.match(/all on record already/g)).toHaveLength(2);
    expect((await server.get(`/feed?cursor=${nextCursor}`)).items).toEqual([]);
  });

  describe.each(['the store', 'a server'])('into %s', (where) => {
    const cluster = where.slice(-5);
    const target = () => (where === 'a server' ? ['--server', server.url] : store);

    it('names a damaged record by file and line, keeps the others, and exits 1', async () => {
      const file = save('cut.jsonl', `${watch('a')}${watch('b').slice(0, 40)}\n${watch('c')}`);
      expect(await run([file, '--cluster', cluster, ...target()])).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^podtrail: cut\.jsonl: line 2: [^\n]+\n$/),
      });
      expect(await names(cluster)).toBe('ac');
    });

    it('exits 2 for a file of no known form, and still reads the next', async () => {
      const files = [save('notes.txt', 'Dear diary\n'), save('d.jsonl', watch('d'))];
      expect(await run([...files, '--cluster', cluster, ...target()])).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/^podtrail: notes\.txt: .*This is not a watch stream[^\n]+\n$/),
      });
      expect(await names(cluster)).toBe('acd');
    });

    it('reads a folder and a zip, names damage by its path, and ends with what it found', async () => {
      mkdirSync(path.join(scratch.path, cluster));
      save(`${cluster}/notes.txt`, 'Dear diary\n');
      save(`${cluster}/cut.jsonl`, watch('ef').slice(0, -9));
      const archive = save('nodes.zip', zip({ 'nodes.json': jsonLines([node('n')]) }));
      expect(await run([cluster, archive, '--cluster', cluster, ...target()])).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^podtrail: \w+: cut\.jsonl: line 2: [^\n]+\n$/),
        stdout: expect.stringMatching(/passed over 1 file .*\nFound 1 Pod and 1 node, at 2026-03-01T10:00:00Z\.\n$/s),
      });
      expect(await names(cluster)).toBe('acde');
    });

    it('must be told the cluster when there are several', async () => {
      expect(await run(['-', ...target()], { input: watch('z') })).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/several clusters \(default, .*--cluster/),
      });
    });
  });

  it("judges a cluster that is new to the store by the server's --scheduler-user", async () => {
    const binds = ['packer', 'ann'].flatMap((username) => [
      frame(pod(username)),
      audit('create', 'pods/binding', {
        auditID: username,
        user: { username },
        objectRef: {
          resource: 'pods',
          subresource: 'binding',
          namespace: 'shop',
          name: username,
          uid: `uid-${username}`,
        },
      }),
    ]);
    await server.get('/import?cluster=new', { method: 'POST', body: jsonLines(binds) });
    expect((await server.get('/findings?cluster=new')).items).toMatchObject([{ podUid: 'uid-ann' }]);
  });

  it('exits 2 for a missing file before it reads any', async () => {
    expect(await run([save('e.jsonl', watch('e')), 'missing', '--cluster', 'default', ...store])).toEqual({
      code: 2,
      stdout: '',
      stderr: 'podtrail: Cannot read missing: there is no such file.\n',
    });
  });

  // Only util-linux's script(1) takes these flags.
  it.runIf(process.platform === 'linux')('shows its progress on a terminal, and wipes it', () => {
    const command = [process.execPath, CLI, 'import', save('f.jsonl', watch('f')), '--cluster', 'tty', ...store];
    const { stdout } = spawnSync('script', ['-qec', command.map((word) => `'${word}'`).join(' '), '/dev/null'], {
      cwd: scratch.path,
      env: isolatedEnv(),
      encoding: 'utf8',
    });
    expect(stdout).toContain('\rf.jsonl: 0 MiB (100%)\u001b[K\r\u001b[Kf.jsonl: 1 observation');
  });
});

describe('with 256 MiB of heap', () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=256' };
  const good = watch('a');
  const yaml = (text) => `---\n${JSON.stringify(pod('a'))}\n---\napiVersion: v1\nkind: Pod\nspec: ${text}\n`;
  const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);
  const spaces = gzipSync(Buffer.alloc(2 ** 24, ' '), { level: 9 });
  const kindless = JSON.stringify({ metadata: { name: 'x'.repeat(2 ** 20) } });
  const PAST_LIMITS = {
    'larger than 16 MiB': () => gzipSync(`${good}{"kind":"${'x'.repeat(limits.MAX_RECORD_BYTES)}"}\n`),
    'more than 10000 levels': () => `${good}{"spec":${nested(limits.MAX_JSON_NESTING)}}\n`,
    'more than 200 levels': () => yaml(nested(limits.MAX_YAML_NESTING + 1)),
    'more than 100 aliases': () => yaml(`[&a x${', *a'.repeat(limits.MAX_YAML_ALIASES + 1)}]`),
    'more than 500000 tokens': () => yaml(`[${'1,'.repeat(limits.MAX_YAML_TOKENS / 2)}]`),
    'expands more than 500 times': () => Buffer.concat([gzipSync(good), ...Array(64).fill(spaces)]),
    'more than 8 times over': () =>
      Array.from({ length: limits.MAX_WRAPPINGS + 1 }).reduce((bytes: any) => gzipSync(bytes), good),
    'more than 8 MiB of items': () =>
      `{"items":[${Array(limits.MAX_UNTYPED_BYTES / 2 ** 20 + 1)
        .fill(kindless)
        .join(',\n')}],"kind":"SecretList"}`,
    'more than 1000000 objects': () => `${good}{"spec":[${'{},'.repeat(limits.MAX_RECORD_BYTES / 4)}0]}\n`,
    'This is not a watch stream': () => 'prose\n'.repeat(limits.MAX_LEADING_PROBLEMS + 1) + good,
    'the rest was not read': () => good + '{"a":1}\n'.repeat(limits.MAX_PROBLEMS + 1),
  };

  it('refuses what is past each limit, and says which', async () => {
    const cases = Object.entries(PAST_LIMITS).map(([words, make], index) => ({
      words,
      file: save(`limit-${index}`, make()),
    }));
    const { code, stderr } = await run([...cases.map(({ file }) => file), '--cluster', 'limits', ...store], { env });
    const lines = stderr.split('\n');
    const said = ({ words, file }) =>
      lines.some((line) => line.startsWith(`podtrail: ${file}: `) && line.includes(words));
    expect(cases.filter((each) => !said(each))).toEqual([]);
    expect(code).toBe(2);
    expect(await names('limits')).toBe('a');
  });
});
