import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { retryAfterOf } from '../../../apps/projector/notify/post.js';
import type { Finding } from '../../../libs/domain/finding.js';
import { isFiring } from '../../../libs/domain/notice/firing.js';
import { alertOf, linkOf, slackMessageOf } from '../../../libs/domain/notice/formats.js';
import { isRouted, type Notice, type Route } from '../../../libs/domain/notice/model.js';
import { type Circumstances, isNews } from '../../../libs/domain/notice/news.js';
import { addSeconds } from '../../../libs/domain/time.js';
import { at } from '../../support/builders.js';

const [HOUR, DAY] = [3600, 86_400];
const PAGE = 'https://podtrail.example/base';

const finding = (fields: Partial<Finding> = {}): Finding => ({
  ...{ id: 'f1', kind: 'WorkloadStuck', severity: 'warning', at: at(0), raisedAt: at(1), message: 'It was stuck.' },
  ...{ cluster: 'prod', namespace: 'shop', podUid: null, groupId: null, node: null, observations: [] },
  ...fields,
});
const notice = (fields?: Partial<Finding>): Notice => ({
  id: 'n1',
  change: 'new',
  noticedAt: at(1),
  finding: finding(fields),
});

it.each<[Route[], Partial<Finding>, boolean]>([
  [[{}], {}, true],
  [[{}], { severity: 'critical' }, true],
  [[{}], { severity: 'info' }, false],
  [[{ severities: ['info'] }], { severity: 'info' }, true],
  [[{ namespaces: ['shop'] }], { namespace: null }, false],
  [[{ clusters: ['test'] }], {}, false],
  [[{ namespaces: ['shop'], kinds: ['DrainBlocked'] }], {}, false],
  [[{ namespaces: ['ml'] }, { kinds: ['WorkloadStuck'] }], {}, true],
])('the routes %j, for %j, give %s', (routes, fields, expected) => {
  expect(isRouted(routes, finding(fields))).toBe(expected);
});

describe('news', () => {
  const usual = { since: at(0), watchedFrom: at(-DAY), arrivedLate: false, ongoingAt: null };

  it.each<[string, Pick<Circumstances, 'at' | 'raisedAt'> & Partial<Circumstances>, boolean]>([
    ['a finding of this moment', { at: at(10), raisedAt: at(12) }, true],
    [
      'one of the second in which all began',
      { at: at(0), raisedAt: at(2), since: at(0.9), watchedFrom: at(0.9) },
      true,
    ],
    ['a late one about something recent', { at: at(10), raisedAt: at(HOUR) }, true],
    ['an import of yesterday', { at: at(DAY), raisedAt: at(2 * DAY), ongoingAt: at(DAY + 60) }, false],
    ['what began in a long stop and goes on', { at: at(HOUR), raisedAt: at(DAY), ongoingAt: at(DAY) }, true],
    ['what the store held at the first start', { at: at(-5), raisedAt: at(2), ongoingAt: at(2) }, false],
    ['a late audit entry about the minute before that', { at: at(-60), raisedAt: at(2), arrivedLate: true }, true],
    ["a further cluster's first list", { at: at(50), raisedAt: at(62), watchedFrom: at(60) }, false],
  ])('%s: %j is %s', (_name, circumstances, expected) => {
    const after = (seconds: number): boolean =>
      isNews({ ...usual, ...circumstances }, addSeconds(circumstances.raisedAt, seconds));
    expect([after(0), after(2 * HOUR), after(2 * DAY)]).toEqual([expected, expected, false]);
  });
});

it('an alert fires while its trouble lasts, and that of a deed for a quarter of an hour', () => {
  const sentAt = at(0);
  expect(isFiring({ lasting: true, ongoingAt: at(9 * DAY), sentAt }, at(9 * DAY))).toBe(true);
  expect(isFiring({ lasting: true, ongoingAt: null, sentAt }, at(1))).toBe(false);
  expect(isFiring({ lasting: true, ongoingAt: at(0), sentAt }, at(2 * DAY))).toBe(false);
  const deed = { lasting: false, ongoingAt: null };
  expect([899, 900].map((seconds) => isFiring({ ...deed, sentAt }, at(seconds)))).toEqual([true, false]);
  expect(isFiring({ ...deed, sentAt: null }, at(DAY))).toBe(true);
});

it("a resolved alert ends in Alertmanager's past, and not before it starts, though clocks differ", () => {
  expect(alertOf(notice({ at: at(30) }), false, at(0))).toMatchObject({ startsAt: at(-10), endsAt: at(-10) });
});

it('a link leads to what the finding is about', () => {
  const links = [{ podUid: 'u/1', node: 'a' }, { groupId: 'g1' }, { node: 'a' }, {}].map((of) =>
    linkOf(finding(of), PAGE),
  );
  expect(links.map((link) => link!.slice(PAGE.length))).toEqual([
    '/pods/u%2F1?cluster=prod',
    '/groups/g1?cluster=prod',
    '/nodes/a?cluster=prod',
    '/findings?cluster=prod&namespace=shop&kind=WorkloadStuck',
  ]);
});

it('cluster text stays text in Slack, and fits its blocks', () => {
  const piece = fc.constantFrom(
    '<!channel>',
    '<@U1>',
    '<https://x.example|a>',
    '|',
    '>',
    '&lt;',
    '*a*',
    '\n',
    '&'.repeat(999),
  );
  const hostile = fc.array(fc.oneof(piece, fc.string()), { minLength: 1 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(hostile, hostile, (message, name) => {
      const sent = slackMessageOf(notice({ message, cluster: name, podUid: name }), PAGE) as any;
      const [header, section, { elements }] = sent.blocks;
      for (const { type, text } of [header.text, section.text, elements[0], { type: 'plain_text', text: sent.text }]) {
        expect(type).toBe('plain_text');
        expect(text).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)/);
        expect(text.length).toBeLessThanOrEqual(3000);
      }
      expect(sent.mrkdwn).toBe(false);
      expect(elements[1].text).toMatch(/^<https:\/\/podtrail\.example\/base\/[^<>|\s]*\|Open in podtrail>$/);
    }),
    { seed: 1 },
  );
});

it.each([
  ['120', 120],
  ['Thu, 01 Jan 1970 00:01:00 GMT', 50],
  ['Thu, 01 Jan 1970 00:00:01 GMT', undefined],
  ['999999', 3600],
  ['soon', undefined],
])('Retry-After: %s is %s s', (header, seconds) => {
  expect(retryAfterOf(header, 10_000)).toBe(seconds);
});
