import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { headlines, printedStories } from '../../support/printed.js';
import { pod, pretty, read, SECRET } from './wire.js';

const FULL = '0/3 nodes are available: 1 node(s) were unschedulable, 2 Insufficient memory.';
const EVENTS = `Events:
  Type     Reason             Age                From                Message
  ----     ------             ----               ----                -------
  Warning  FailedScheduling   9s (x4 over 7m2s)  default-scheduler   ${FULL}
  Normal   NotTriggerScaleUp  5s                 cluster-autoscaler  pod didn't trigger scale-up: 1 max node group size reached
`;

const described = (
  name,
  { node = '<none>', status = 'Pending', state = '', events = EVENTS } = {},
) => `Name:             ${name}
Namespace:        shop
Node:             ${node}
Start Time:       Sun, 01 Mar 2026 10:00:00 +0000
Annotations:      note:
                    Name: decoy
Status:           ${status}
IP:
Controlled By:    ReplicaSet/api-7c5ddbdf54
Containers:
  main:${state}
    Requests:
      cpu:     250m
      memory:  1Gi
    Environment:
      KEY:  ${SECRET}
  proxy:
    Requests:
      memory:  1Gi
Volumes:
  settings:
    Type:      ConfigMap (a volume populated by a ConfigMap)
    Name:      settings
Node-Selectors:    pool=main
${events}`;

const PENDING =
  'shop/a had been pending for at least 7m2s when this was printed, blocked by insufficient memory; the autoscaler could add no node.';

const PASTES = {
  plain: (text) => text,
  'after a prompt': (text) => `me@box:~$ kubectl something\n${text}me@box:~$ `,
  'in a code fence': (text) => `Here is what I see:\n\n\`\`\`console\n${text}\`\`\`\n\nAny ideas?\n`,
  'after another table': (text) =>
    `NAME   READY   STATUS    RESTARTS   AGE\na      0/1     Pending   0          7m\n\n${text}`,
  coloured: (text) => text.replace(/Warning|Name|LAST SEEN/g, '\x1b[33m$&\x1b[0m'),
  quoted: (text) => text.replace(/^/gm, '> '),
  indented: (text) => text.replace(/^/gm, '    '),
  'with single spaces': (text) => text.replace(/ +/g, ' ').replace(/^ /gm, ''),
  'with tabs': (text) => text.replace(/(?<=\S) {2,}/g, '\t'),
  wrapped: (text) => text.replace('2 Insufficient', '2\nInsufficient'),
  'from PowerShell': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
};

const table = (...rows) =>
  `LAST SEEN   TYPE     REASON   OBJECT   MESSAGE\n${rows.map((row) => `${row.replaceAll('|', '   ')}\n`).join('')}`;
const failed = (age, name = 'a') => `${age}|Warning|FailedScheduling|pod/${name}|${FULL}`;
const bound = (age, name = 'a', node = 'n1') =>
  `${age}|Normal|Scheduled|pod/${name}|Successfully assigned shop/${name} to ${node}`;
const evicted = (age, name = 'a') => `${age}|Normal|Evicted|pod/${name}|Evicted pod: Drifted`;
const PLACED = 'shop/a was blocked by insufficient memory, then was bound to n1.';

it.each(Object.entries(PASTES))('reads a description and a table %s', async (_paste, paste) => {
  expect(await headlines(paste(`${described('b')}\n\n${described('a')}`), 'shop/a')).toEqual([PENDING]);
  expect(await headlines(paste(table(failed('3m'), bound('2m'))), 'a')).toEqual([PLACED]);
});

describe('a description', () => {
  it('gives the causes, the requests and the command for more, but no time of day and no env value', async () => {
    const [story] = await printedStories(described('a'), 'a');
    const text = JSON.stringify(story);
    for (const words of ['250m cpu and 2Gi memory', 'max node group size', '4 times, first at age 7m2s', '-o json'])
      expect(text).toContain(words);
    expect(text).not.toMatch(new RegExp(`${SECRET}|2026|\\d\\d:\\d\\d|"at":"`));
  });

  const [node, events] = ['n1/10.0.0.1', 'Events:  <none>\n'];
  const state = (name, ...lines) => [`\n    State:  ${name}`, ...lines].join('\n      ');
  it.each([
    [{ events }, 'was pending when this was printed, and no Event says why.'],
    [{ node, status: 'Running' }, 'was blocked by insufficient memory, then was bound to n1.'],
    [
      { node, events, state: state('Waiting', 'Reason:  ErrImagePull') },
      'was bound to n1, but could not start (ErrImagePull).',
    ],
    [
      { node, events, status: 'Failed', state: state('Terminated', 'Reason:  OOMKilled', 'Exit Code:  137') },
      'was bound to n1, and then failed (OOMKilled, exit code 137).',
    ],
    [
      { node, events, status: 'Failed\nReason:  Evicted\nMessage:  The node was low on resource: memory.' },
      'was bound to n1, and then was evicted: "The node was low on resource: memory."',
    ],
    [{ node, events, status: 'Terminating (lasts 3h)' }, 'was bound to n1, and was terminating when this was printed.'],
  ])('of %j says that it %s', async (pod, words) => {
    expect(await headlines(described('a', pod), 'a')).toEqual([`shop/a ${words}`]);
  });

  it('is found by its workload, and not in another namespace', async () => {
    expect(await headlines(described('a'), 'deploy/api')).toEqual([PENDING]);
    for (const target of ['other/a', 'decoy', 'sts/api']) expect(await headlines(described('a'), target)).toEqual([]);
  });

  it('cut down to its Events says that it does not name the Pod', async () => {
    const [story] = await printedStories(EVENTS, 'a');
    expect(story.headline).toMatch(/^a was blocked by insufficient memory; the autoscaler/);
    expect(JSON.stringify(story)).toContain('do not name their Pod');
  });
});

describe('a table', () => {
  const ASSIGNED = 'Successfully assigned shop/a to n1';
  it.each([
    [
      'NAMESPACE|LAST SEEN|TYPE|REASON|OBJECT|MESSAGE',
      `shop|3m (x2 over 4m)|Warning|FailedScheduling|Pod/a|${FULL}`,
      `shop|2m|Normal|Scheduled|Pod/a|${ASSIGNED}`,
    ],
    [
      'LAST SEEN|TYPE|REASON|OBJECT|SUBOBJECT|SOURCE|MESSAGE|FIRST SEEN|COUNT|NAME',
      `<unknown>|Warning|FailedScheduling|pod/a|||${FULL}|<unknown>|0|a.17c3f1e2a4b5c6d7`,
      `2m|Normal|Scheduled|pod/a||default-scheduler, default-scheduler-cp|${ASSIGNED}|2m|1|a.17c3f1e2a4b5c6d8`,
    ],
    [
      'LAST SEEN|FIRST SEEN|COUNT|NAME|KIND|SUBOBJECT|TYPE|REASON|SOURCE|MESSAGE',
      `3m|4m|2|a.17c3f1e2a4b5c6d7|Pod||Warning|FailedScheduling|default-scheduler|${FULL}`,
      `2m|2m|1|a.17c3f1e2a4b5c6d8|Pod||Normal|Scheduled|default-scheduler|${ASSIGNED}`,
    ],
    [
      'LASTSEEN|FIRSTSEEN|COUNT|NAME|KIND|SUBOBJECT|TYPE|REASON|SOURCE|MESSAGE',
      `3m|4m|2|a|Pod||Warning|FailedScheduling|{default-scheduler }|${FULL}`,
      `2m|2m|1|a|Pod||Normal|Scheduled|{default-scheduler }|${ASSIGNED}`,
    ],
    ['$ kubectl get events --no-headers', failed('3m'), bound('2m')],
  ])('is read under %s', async (...lines) => {
    expect(await headlines(lines.join('\n').replaceAll('|', '   '), 'shop/a')).toEqual([PLACED]);
  });

  it('tells the same in any order of its rows', async () => {
    const rows = [failed('10m'), bound('10m'), evicted('10m'), failed('1m', 'b')];
    const orders = (rest) =>
      rest.length < 2 ? [rest] : rest.flatMap((row, i) => orders(rest.toSpliced(i, 1)).map((tail) => [row, ...tail]));
    const told = await Promise.all(orders(rows).map((order) => headlines(table(...order), 'a')));
    expect(new Set(told.flat())).toEqual(
      new Set([PLACED.replace(/\.$/, ', and then was evicted by Karpenter as drifted.')]),
    );
  });

  it.each([
    [[bound('9m', 'db-0'), evicted('5m', 'db-0'), failed('4m', 'db-0')], 'was blocked by insufficient memory; no bind'],
    [
      [failed('9m', 'db-0'), bound('8m', 'db-0'), evicted('5m', 'db-0'), bound('5m', 'db-0', 'n2')],
      'db-0 was bound to n2.',
    ],
    [[evicted('10m', 'db-0'), bound('10m', 'db-0', 'n2')], 'db-0 was bound to n2.'],
    [[bound('9m', 'db-0'), evicted('5m', 'db-0')], 'was bound to n1, and then was evicted'],
  ])('does not join the Pods that had one name in %j', async (rows, words) => {
    expect(await headlines(table(...rows), 'db-0')).toEqual([expect.stringContaining(words)]);
  });

  it('of warnings alone does not leave a Pod waiting that has run since', async () => {
    const text = table(failed('9m'), '1m|Warning|BackOff|pod/a|Back-off restarting failed container');
    expect(await headlines(text, 'a')).toEqual([expect.stringContaining('memory, then was on a node')]);
  });

  it('keeps namespaces apart', async () => {
    const text = `NAMESPACE   ${table(`shop|${bound('2m')}`, `test|${failed('1m')}`)}`;
    expect(await headlines(text, 'shop/a')).toEqual(['shop/a was bound to n1.']);
    expect(await headlines(text, 'a')).toHaveLength(2);
  });

  it('says why a workload could not create its Pods', async () => {
    const row =
      '1m|Warning|FailedCreate|replicaset/api-7c5ddbdf54|Error creating: pods "api-1" is forbidden: exceeded quota: compute, requested: pods=1, used: pods=2, limited: pods=2';
    expect(await headlines(table(row), 'deploy/api')).toEqual([expect.stringContaining('exceeded quota: compute')]);
  });
});

it.each([
  [described('a'), 'cannot be stored'],
  [table(bound('1m')), 'cannot be stored'],
  ['Name:   n1\nRoles:  <none>\n', 'not of a Pod'],
  [
    `LAST SEEN   TYPE   REASON   KIND   MESSAGE\n1m   Warning   FailedScheduling   Pod   ${FULL}\n`,
    'no row names its object',
  ],
])('gives a store nothing of %j, and names the command that would', async (text, words) => {
  await expect(read(text)).rejects.toMatchObject({ code: 'BAD_INPUT', message: expect.stringContaining(words) });
  await expect(read(text)).rejects.toThrow(/kubectl get \S+ -A -o json/);
});

it.each([pretty, stringify])('stores the objects that follow a description, and nothing of it', async (write) => {
  const text = `${described('a')}$ kubectl get pod b\n${write(pod('b'))}${described('c')}`;
  const { names, problems } = await read(text);
  expect([names, problems]).toEqual(['b', [{ line: 1, message: expect.stringContaining('cannot be stored') }]]);
});
