import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { packed } from '../../../apps/cli/folder.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { describeFound, describePassedOver, foundInBoth } from '../../../libs/domain/imports.js';
import { MAX_ARCHIVE_DEPTH, MAX_HELD_ZIP_BYTES, MAX_MEMBERS, MAX_UNTYPED_BYTES } from '../../../libs/kube/limits.js';
import { scratchDirectory } from '../../stack/services/process.js';
import { slowIt } from '../../support/slow.js';
import { type Files, imported, inChunks, tar, zip } from './packing.js';
import { at, audit, event, jsonLines, list, node, pod, pretty } from './wire.js';

const bare = ({ kind, apiVersion, ...item }) => item;
const pods = (names: string) => pretty(list([...names].map((name) => pod(name))));
const forged = jsonLines([pod('forged')]);

const FOREIGN: Files = {
  'README.md': '# Notes\n\nIt broke.\n',
  '__MACOSX/._pods.json': Buffer.from('\0\x05\x16\x07\0\x02\0\0Mac OS X'),
  'app.log': '{"level":"info"}\n'.repeat(5),
  'ticket.txt': `${'It broke.\n'.repeat(5)}${forged}`,
  'analysis.json': '[{"name":"check","severity":"debug"}]',
  'resources.json': '[{"kind":"APIResourceList","groupVersion":"v1","resources":[]}]',
  'manifest.yaml': 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: wish\n',
  'chart/templates/pod.yaml': 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n',
  'cluster-resources/pods/logs/shop/a/main.log': forged,
  'namespaces/shop/pods/a/main/main/logs/current.log': forged,
  'rke2/podlogs/shop-a': forged,
  'shop/a/logs.txt': `==== START logs for container c of pod shop/a ====\n${forged}==== END logs for container c of pod shop/a ====\n`,
  empty: '',
};
const MIXED: Files = {
  'pods.json': pods('ab'),
  ...FOREIGN,
  '../more.yaml.gz': gzipSync(stringify(pod('c'))),
  'windows.json': Buffer.from(`\ufeff${pods('d')}`, 'utf16le'),
};
const counts = { read: 3, passedOver: Object.keys(FOREIGN).length, unopened: [] };

it.each<[string, (files: Files) => Buffer | Promise<Buffer>]>([
  ['tar', tar],
  ['tar.gz', async (files) => gzipSync(await tar(files))],
  ['zip', zip],
  ['zip without compression', (files) => zip(files, { method: 0 })],
  ['zip in a tar.gz in a zip', async (files) => zip({ 'a.tgz': gzipSync(await tar({ 'b.zip': zip(files) })) })],
])('reads the Kubernetes files in a %s, and counts the others', async (_form, packing) => {
  for (const size of [100, Infinity]) {
    const result = await imported(inChunks(await packing(MIXED), size));
    expect(result).toMatchObject({ names: 'abcd', problems: [], files: counts });
  }
});

it('reads a folder, with no link followed in a circle and no hidden folder entered', async () => {
  const scratch = scratchDirectory('folder');
  const place = (name: string): string => path.join(scratch.path, name);
  for (const folder of ['top/in', 'top/.git']) mkdirSync(place(folder), { recursive: true });
  const files = { 'top/in/a.json': pods('a'), 'b.json': pods('b'), 'top/.git/c': pods('c'), 'top/notes': 'Hello' };
  for (const [name, text] of Object.entries(files)) writeFileSync(place(name), text);
  const links = { again: 'in/a.json', outside: '../b.json', up: '..', loop: 'loop', lost: 'nowhere' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, place(`top/${name}`));
  const faults = [];
  const result = await imported(packed(place('top'), (fault) => faults.push(fault)));
  await scratch.remove();
  expect({ ...result, faults }).toMatchObject({ names: 'ab', faults: [], files: { read: 2, passedOver: 1 } });
});

it("passes over the containers' logs of a support bundle that was unpacked", async () => {
  const scratch = scratchDirectory('folder');
  const top = path.join(scratch.path, 'support-bundle-2026');
  mkdirSync(path.join(top, 'app'), { recursive: true });
  writeFileSync(path.join(top, 'app/main.log'), forged);
  writeFileSync(path.join(top, 'pods.json'), pods('a'));
  const result = await imported(packed(top, () => {}));
  await scratch.remove();
  expect(result).toMatchObject({ names: 'a', files: { read: 1, passedOver: 1 } });
});

it("keeps a member's name on one line", async () => {
  const { problems } = await imported(await tar({ 'a\nb.json': pods('ab').slice(0, -200) }));
  expect(problems[0].file).toBe('a\\nb.json');
});

it('does not take a dump that begins with a long ConfigMap for a Helm template', async () => {
  const data = { alerts: `{{ template "title" . }}\n${'x'.repeat(70_000)}\n` };
  const dump = stringify(list([{ apiVersion: 'v1', data, kind: 'ConfigMap', metadata: { name: 'c' } }, pod('a')]));
  expect((await imported(dump)).names).toBe('a');
});

it.each([
  ['apps/v1', 'Deployment', { spec: { template: {}, strategy: {} } }],
  ['apps/v1', 'DaemonSet', { spec: { template: {}, updateStrategy: {} }, status: { desiredNumberScheduled: 0 } }],
  ['v1', 'Service', { spec: { sessionAffinity: 'None' } }],
])('reads a long list of %s %ss whose kind comes last', async (apiVersion, kind, rest) => {
  const item = { metadata: pod('a').metadata, ...rest, pad: 'x'.repeat(MAX_UNTYPED_BYTES) };
  const expected = await imported(jsonLines([{ apiVersion, kind, ...item, pad: '' }]));
  const { all, problems } = await imported(jsonLines([{ apiVersion, items: [item], kind: `${kind}List` }]));
  expect([all, problems]).toEqual([expected.all, []]);
});

it("tells the kinds of an older support bundle's bare arrays", async () => {
  const metadata = { name: 'w', namespace: 'shop', uid: 'uid-w', resourceVersion: '1' };
  const { all, problems } = await imported(
    await tar({
      'cluster-resources/pods/shop.json': pretty([bare(pod('a'))]),
      'cluster-resources/statefulsets/shop.json': pretty([{ metadata, spec: { replicas: 1 } }]),
      'cluster-resources/services/shop.json': pretty([{ metadata, spec: { ports: [] } }]),
      'cluster-resources/namespaces.json': pretty({ metadata: {}, items: [{ metadata }] }),
    }),
  );
  expect([all.map(({ type }) => type), problems]).toEqual([['pod', 'statefulSet', 'namespace'], []]);
});

it('takes the files of a snapshot for one time, and any other for its own', async () => {
  const spans = async (files: Files) =>
    (await imported(await tar(files))).marks.map(
      ({ spans, at }) => `${spans.map((s) => s.resource)} ${at.slice(11, 16)}`,
    );
  const files = { 'x/shop/pods.json': pods('a'), 'x/shop/events.json': pretty(event()) };
  expect(await spans(files)).toEqual(['pods 10:00', 'events 10:05']);
  const dump = {
    'x/shop/replication-controllers.json': pretty({ kind: 'ReplicationControllerList', apiVersion: 'v1', items: [] }),
    'x/audit.log': jsonLines([audit('delete', 'pods')]),
  };
  expect(await spans({ ...files, ...dump })).toEqual(['events,pods 10:05', 'audit 10:00']);
});

describe('damage', () => {
  it.each([
    ['in its second record', pods('xy').slice(0, -200), 'axb'],
    ['in its first record', pods('xy').slice(0, 330), 'ab'],
    ['before any uid', pods('xy').slice(0, 120), 'ab'],
    ['after a prompt', `$ kubectl get pods -o json\n${pods('xy').slice(0, 330)}`, 'ab'],
    ['under its gzip', gzipSync(pods('xy')).subarray(0, 12), 'ab'],
  ])('to a member %s is named by its path, and spares the others', async (_where, content, names) => {
    const result = await imported(zip({ a: pods('a'), 'in/cut.json': content, b: pods('b') }));
    expect(result).toMatchObject({ names, problems: [{ file: 'in/cut.json' }] });
  });

  it('that cuts a tar short is told wherever it is, and what came before is kept', async () => {
    const whole = await tar({ a: jsonLines([pod('a')]), notes: 'x'.repeat(1000), b: jsonLines([pod('b')]) });
    for (let length = 1024; length <= whole.length - 1024; length += 128) {
      const { names, problems } = await imported(whole.subarray(0, length));
      expect([length, names[0], problems.at(-1)?.message]).toEqual([length, 'a', expect.stringContaining('cut short')]);
    }
  });

  it("that only a zip's checksum shows is told", async () => {
    const bytes = zip({ a: pods('a') }, { method: 0 });
    bytes.write('z', bytes.indexOf('uid-a'));
    expect((await imported(bytes)).problems).toMatchObject([{ file: 'a', message: expect.stringMatching(/checksum/) }]);
  });

  it('never crashes the reader', async () => {
    const files = { a: pods('a'), 'b.gz': gzipSync(pods('b')), 'c.zip': zip({ c: pods('c') }) };
    const archives = [await tar(files), gzipSync(await tar(files)), zip(files)];
    const hurt = fc.asyncProperty(
      fc.constantFrom(...archives),
      fc.nat(),
      fc.nat(255),
      fc.boolean(),
      async (whole, place, byte, cut) => {
        const bytes = Buffer.from(whole).fill(byte, place % whole.length, (place % whole.length) + 1);
        await imported(cut ? bytes.subarray(0, place % whole.length) : bytes).catch((error) =>
          expect(error).toBeInstanceOf(PodtrailError),
        );
      },
    );
    await fc.assert(hurt, { seed: 1, numRuns: 150 });
  });
});

describe('limits', () => {
  it('opens archives only so deep', async () => {
    const nested = (depth: number): Buffer => zip(depth === 1 ? { b: pods('b') } : { in: nested(depth - 1) });
    const within = (depth: number) => imported(zip({ a: pods('a'), in: nested(depth - 1) }));
    expect(await within(MAX_ARCHIVE_DEPTH)).toMatchObject({ names: 'ab', problems: [] });
    expect(await within(MAX_ARCHIVE_DEPTH + 1)).toMatchObject({ names: 'a', problems: [{ file: 'in/in/in/in' }] });
  });

  it('counts what all members expand to together', async () => {
    const inner = zip({ wide: ' '.repeat(2 ** 23) }, { copies: 1000 });
    const { names, problems } = await imported(zip({ a: pods('a'), inner, b: pods('b') }));
    expect([names, problems.at(-1).message]).toEqual(['a', expect.stringContaining('expands more than')]);
  });

  slowIt('stops at too many members', async () => {
    const many = zip({ 'folder/': '' }, { method: 0, copies: MAX_MEMBERS / 4 });
    const { names, problems } = await imported(
      await tar({ a: pods('a'), p: many, q: many, r: many, s: many, b: pods('b') }),
    );
    expect([names, problems]).toEqual(['a', [{ line: 0, message: expect.stringContaining(`${MAX_MEMBERS} files`) }]]);
  });

  it('holds a piped zip only up to its limit', async () => {
    async function* endless() {
      for (const chunk = Buffer.alloc(2 ** 20, 'PK\x03\x04'); ;) yield chunk;
    }
    await expect(imported(endless())).rejects.toThrow(`${MAX_HELD_ZIP_BYTES / 2 ** 20} MiB`);
  });
});

describe('kubectl cluster-info dump', () => {
  const around = (log: string): string =>
    ['START', 'END'].map((word) => `==== ${word} logs for container c of pod shop/a ====\n`).join(log);
  const typed = (name: string) => ({ apiVersion: 'v1', items: [bare(pod(name))], kind: 'PodList' });

  it('has logs that are neither records nor damage, whatever they hold', async () => {
    const parts = [forged, pods('z'), '---\n', '{"a": [', '\r', 'x', around('').replaceAll('shop/a', 'shop/b'), '\0'];
    const logs = fc.array(fc.constantFrom(...parts)).map((chosen) => around(chosen.join('')));
    const formats = fc.constantFrom(pretty, (value) => `---\n${stringify(value)}`);
    const skipped = fc.asyncProperty(logs, formats, async (log, write) => {
      expect(await imported(write(typed('a')) + log + write(typed('b')))).toMatchObject({ names: 'ab', problems: [] });
    });
    await fc.assert(skipped, { seed: 2, numRuns: 60 });
  });

  slowIt("has more ReplicaSets in YAML than may wait for their list's kind", async () => {
    const metadata = { name: 'r', ownerReferences: [{ kind: 'Deployment' }] };
    const item = `- ${JSON.stringify({ metadata, spec: { template: { pad: 'x'.repeat(MAX_UNTYPED_BYTES / 2) } } })}\n`;
    expect((await imported(`apiVersion: apps/v1\nitems:\n${item.repeat(2)}kind: ReplicaSetList\n`)).problems).toEqual(
      [],
    );
  });

  it('finds the end of a log whose last line is very long', async () => {
    expect((await imported(pods('a') + around('x'.repeat(2 ** 20 - 10)) + pods('b'))).names).toBe('ab');
  });

  it('is damaged if it stops within a log', async () => {
    const { names, problems } = await imported(pods('a') + around(forged).slice(0, -20));
    expect([names, problems.map(({ message }) => message)]).toEqual(['a', [expect.stringContaining('cut short')]]);
  });
});

describe('what an import found', () => {
  it('counts each Pod and node once, over all its files', async () => {
    const gone = event({ involvedObject: { kind: 'Pod', namespace: 'shop', name: 'z', uid: 'uid-z' } });
    const { found } = await imported(pods('ab'), jsonLines([pod('b'), node('n'), gone]), pretty(list([])));
    expect(describeFound(found)).toBe(`Found 3 Pods and 1 node, from ${at('10:00:00')} to ${at('10:05:00')}.`);
  });

  it('does not add up uploads that may share Pods', async () => {
    const [a, b, n] = await Promise.all([pods('ab'), pods('b'), pretty(node('n'))].map((text) => imported(text)));
    expect(describeFound(foundInBoth(a.found, b.found))).toMatch(/^Found at least 2 Pods and no nodes/);
    expect(describeFound(foundInBoth(a.found, n.found))).toMatch(/^Found 2 Pods and 1 node/);
  });

  it('names a member that it could not unpack', async () => {
    const { files } = await imported(zip({ a: pods('a'), 'b.xz': Buffer.from('\xfd7zXZ\0', 'latin1') }));
    expect(describePassedOver(files)).toMatch(/^passed over 1 file\. Unpack .*: b\.xz\.$/);
  });
});
