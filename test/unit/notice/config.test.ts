import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import type { ServeFlags } from '../../../apps/cli/serve/flags.js';
import { notifyOf } from '../../../apps/cli/serve/notify.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { targetsIn } from '../../../libs/domain/notice/config.js';
import { scratchDirectory } from '../../stack/services/process.js';

const scratch = scratchDirectory('notify');
afterAll(() => scratch.remove());

const KEY = Buffer.alloc(32, 7);
const SECRET = `whsec_${KEY.toString('base64')}`;
const URL = 'http://127.0.0.1:1/hush';

function saved(name: string, content: string | Buffer): string {
  writeFileSync(path.join(scratch.path, name), content);
  return path.join(scratch.path, name);
}

const read = (flags: Partial<ServeFlags>) =>
  notifyOf({ data: path.join(scratch.path, 'data'), ...flags } as ServeFlags);
const readFile = (content: string | Buffer) => read({ notifyConfig: saved('notify.yaml', content) });

it('--notify alone makes a secret that only its owner reads, and keeps it', async () => {
  const [first, second] = [await read({ notify: [URL] }), await read({ notify: [URL, URL] })];
  expect(readFileSync(first.ownSecretFile!, 'utf8')).toBe(`whsec_${first.targets[0]!.key!.toString('base64')}\n`);
  expect(statSync(first.ownSecretFile!).mode & 0o777).toBe(0o600);
  expect(second.targets).toEqual([first.targets[0], { ...first.targets[0], name: 'notify-2' }]);
  expect(await read({ notify: [URL], notifySecret: SECRET })).toMatchObject({
    ownSecretFile: undefined,
    targets: [{ key: KEY }],
  });
});

it("reads the manual's example, however it and its files were saved", async () => {
  const example = /```yaml\n(targets:.*?)```/s.exec(readFileSync('docs/alerts.md', 'utf8'))![1]!;
  const asWindows = (text: string): Buffer => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  saved('slack-url', asWindows(`${URL}\n`));
  saved('siem-secret', `${SECRET}\n`);
  const { targets } = await readFile(example);
  expect(targets.map(({ url }) => url.pathname)).toEqual(['/api/v2/alerts', '/hush', '/podtrail']);
  expect(targets[1]!.routes).toEqual([
    { namespaces: ['shop', 'checkout'] },
    { namespaces: ['shop-staging'], severities: ['critical'] },
  ]);
  expect(targets[2]!.key).toEqual(KEY);
  expect((await readFile(example.replaceAll('\n', '\r'))).targets).toEqual(targets);
  expect((await readFile(asWindows(example.replace('  - name: security', '---\ntargets:\n$&')))).targets).toEqual(
    targets,
  );
});

it('sends a password as a header, and finds the API beneath a path', async () => {
  const { targets } = await readFile(`targets: {name: a, type: alertmanager, url: 'http://me:p%40ss@127.0.0.1:1/am/'}`);
  expect(targets[0]!.url.href).toBe('http://127.0.0.1:1/am/api/v2/alerts');
  expect(targets[0]!.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});

it.each([
  [`type: slak, url: '${URL}'`, 'The type "slak" is unknown. Did you mean "slack"?'],
  [`type: '${URL}'`, 'The type is unknown'],
  [`type: slack, url:${URL}`, 'The key is unknown'],
  ['type: slack', 'either url or urlFile'],
  ['type: slack, url: example.com/hush', 'target a: Its URL is not valid'],
  [`type: slack, urlFile: '${URL}'`, 'urlFile: It cannot be read: ENOENT'],
  [`type: slack, url: '${URL}', url: '${URL}'`, 'line 1: The key "url" is given twice'],
  [`type: slack, url: '${URL}`, 'not valid YAML'],
  [`type: webhook, url: '${URL}', secretFile: notify.yaml`, 'A secret is whsec_'],
  [`type: slack, url: '${URL}', routes: [{namespace: shop}]`, 'route 1: The key "namespace" is unknown. Did you mean'],
  [`type: slack, url: '${URL}', routes: [{namespaces: [shop-*]}]`, 'List whole names'],
  [`type: slack, url: '${URL}', routes: [{kinds: []}]`, 'kinds is empty'],
  [`type: slack, url: '${URL}'}, {name: a, type: slack, url: '${URL}'`, 'Two targets are named a'],
])('refuses %s, and repeats no URL', async (fields, message) => {
  const error = await readFile(`targets: [{name: a, ${fields}}]`).catch((thrown: Error) => thrown);
  expect((error as Error).message).toContain(message);
  expect((error as Error).message).not.toContain('hush');
});

it('repeats no URL on which the parser stumbles', async () => {
  await expect(readFile(`targets:\n  - url: >${URL}`)).rejects.toThrow(/line 2: .* extra characters: \(a URL\)$/);
});

it('refuses any other value in its own words', () => {
  const fields = fc.dictionary(fc.constantFrom('name', 'type', 'url', 'routes', 'tokenFile'), fc.jsonValue());
  fc.assert(
    fc.property(fields, (odd) => {
      try {
        expect(targetsIn([{ targets: [{ name: 'a', type: 'slack', url: URL, ...odd }] }])).toHaveLength(1);
      } catch (error) {
        expect(error).toBeInstanceOf(PodtrailError);
      }
    }),
    { seed: 1 },
  );
});
