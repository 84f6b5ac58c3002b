import { Command } from 'commander';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { inCommandersForm, namesCluster } from '../../../apps/cli/kubectl/flags.js';
import { namespacesAsked, takesContextNamespace } from '../../../apps/cli/kubectl/namespace.js';
import { gapsOf } from '../../../libs/domain/coverage/gaps.js';
import { type CoverageSpan, OTHER_NAMESPACES, READ_ONCE } from '../../../libs/domain/coverage/model.js';
import { announcementIn, chooseRelease } from '../../../libs/kube/plugin/announcement.js';

it.each([
  ['why web-0 -n shop', 'why web-0 -n shop'],
  ['-n shop why web-0', 'why web-0 -n shop'],
  ['--context=a -n a stats waits -n=b', 'stats waits --context=a -n a -n b'],
  ['-A pods -l=app=web', 'pods -A -l app=web'],
  ['-n shop fit - -f a b', 'fit - -n shop -f a b'],
  ['-n shop why -- -n=x', 'why -n shop -- -n=x'],
  ['--help', '--help'],
])('"%s" is read as "%s"', (given, read) => {
  expect(inCommandersForm(given.split(' ')).join(' ')).toBe(read);
});

it('moving flags loses and adds no word', () => {
  const word = fc.constantFrom('-n', '--context', '-A', '-nshop', 'why', 'pods', '--', '-', '--since');
  const keepsAll = (words: string[]) => inCommandersForm(words).sort().join() === words.toSorted().join();
  fc.assert(fc.property(fc.array(word), keepsAll), { seed: 18 });
});

it.each([
  [{}, undefined],
  [{ context: 'cli' }, true],
  [{ context: 'cli', server: 'cli' }, false],
  [{ once: 'cli', server: 'env' }, true],
  [{ context: 'env', data: 'env' }, false],
  [{ kubeconfig: 'env', filename: 'cli' }, false],
])('with %j, whether the cluster is named is %s', (sources, expected) => {
  const command = new Command();
  for (const [name, source] of Object.entries(sources)) command.setOptionValueWithSource(name, 'x', source);
  expect(namesCluster(command)).toBe(expected);
});

it("the context's namespace narrows no question about nodes or about an id", () => {
  const open = [
    { allNamespaces: true },
    { namespace: 'a' },
    { about: 'nodes' },
    { kind: 'NodeEvent' },
    { sharedWith: 'u' },
  ];
  expect(open.filter(takesContextNamespace)).toEqual([]);
  expect([{}, { kind: 'Bound' }, { about: 'pods' }].every(takesContextNamespace)).toBe(true);
});

it.each([
  ['web-0', ['own']],
  ['deploy/web', ['own']],
  ['bank/vault', ['bank', 'own']],
  ['../secrets', ['own']],
])('the target %s is looked for in %j', (target, namespaces) => {
  expect(namespacesAsked(target, undefined, 'own')).toEqual(namespaces);
});

it('one reading lacks the Pods of every namespace but those that it could list', () => {
  const [from, to] = ['2026-03-01T09:00:00.000000Z', '2026-03-01T12:00:00.000000Z'];
  const spans: CoverageSpan[] = [
    { resource: READ_ONCE, state: 'Imported', from, to },
    { resource: 'pods', state: 'Imported', namespace: 'shop', from, to },
    { resource: 'pods', state: 'Forbidden', namespace: OTHER_NAMESPACES, from, to },
  ];
  const isClosed = (namespace?: string) =>
    gapsOf({ cluster: 'c', spans }, 'pods', namespace, to).some(({ reason }) => reason === 'Forbidden');
  expect(['shop', 'bank', undefined].map(isClosed)).toEqual([false, true, true]);
});

const api = { pod: 'podtrail-0', port: 7480, auth: 'kubernetes', tls: true, ca: '' };
const served = { namespace: 'a', name: 'podtrail', cluster: 'prod', api };

it.each(['', '[]', JSON.stringify({ ...served, api: { ...api, pod: '../../bank/pods/x' } })])(
  'the announcement %j is refused by name',
  (text) => {
    const map = { metadata: { name: 'podtrail.a.b' }, data: { 'announcement.json': text } };
    expect(() => announcementIn(map)).toThrow('kube-public/podtrail.a.b');
  },
);

it('of several releases, only one that alone has an API is taken unasked', () => {
  const [collector, other] = [
    { ...served, namespace: 'b', api: undefined },
    { ...served, namespace: 'c' },
  ];
  expect(chooseRelease([collector, served], undefined)).toBe(served);
  expect(chooseRelease([served, other], 'c/podtrail')).toBe(other);
  expect(() => chooseRelease([served, other], undefined)).toThrow('a/podtrail, c/podtrail');
  expect(() => chooseRelease([], 'c/podtrail')).toThrow('Nor is any other');
});
