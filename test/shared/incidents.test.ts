import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { layOut } from '../../libs/text/layout.js';
import type { Report, Story } from '../../libs/domain/story/responses.js';
import { useRecord } from '../support/asking.js';
import { importFiles } from '../support/import.js';

interface Expected {
  incident: string;
  why: string;
  cause?: object;
  mentions: string[];
}

const folder = path.resolve('../shared/recordings/incidents');
const expected: Expected[] = JSON.parse(readFileSync(path.join(folder, 'expected.json'), 'utf8'));
const record = useRecord();

/** What `podtrail why` prints. */
async function why(cluster: string, target: string): Promise<string> {
  const { ask } = record;
  const { matches, nodes } = await ask.lookup('all', { cluster, target });
  const told = (): Promise<{ story: Story }> => {
    if (nodes) return ask.nodeStory('all', { cluster, name: nodes[0]!.name });
    const { id, namespace, kind, name } = matches[0]!;
    return id
      ? ask.podStory('all', { cluster, uid: id })
      : ask.workloadStory('all', { cluster, namespace, kind, name });
  };
  return layOut(await told(), Infinity);
}

describe('the recorded incidents', () => {
  const cluster = 'incidents';
  const explain = (incident: string) =>
    record.ask.podExplanation('all', {
      cluster,
      uid: expected.find((row) => row.incident === incident && row.cause)!.why,
    });

  beforeAll(() => {
    const files = readdirSync(folder).filter((name) => name.endsWith('.gz'));
    return importFiles(
      record.store,
      files.map((name) => path.join(folder, name)),
      cluster,
    );
  }, 120_000);

  it.each(expected)('$incident: why $why', async ({ incident, why: target, cause, mentions }) => {
    const text = await why(cluster, target);
    for (const mention of mentions) expect(text).toContain(mention);
    expect(text).not.toContain('field manager');
    if (cause) expect(await explain(incident)).toMatchObject({ cause, check: 'agrees' });
  });

  it.each([
    ['anti-affinity', ['Rollout'], ['WorkloadChanged']],
    ['zone-spread', ['Rollout', 'WorkloadCreated'], ['NodeJoined']],
    ['selector-typo', ['Rollout'], ['Rollback']],
    ['too-large', ['WorkloadCreated'], ['Rollout']],
    ['full-pool', ['ScaledUp', 'ScaledUp'], ['ScaledDown']],
    ['missing-class', ['WorkloadCreated'], ['StorageChanged', 'StorageChanged']],
    ['cron-pileup', ['WorkloadCreated', 'WorkloadCreated'], ['WorkloadDeleted']],
    ['job-limits', ['WorkloadCreated', 'WorkloadCreated'], ['WorkloadFailed']],
    ['blocked-drain', ['Cordoned', 'Eviction'], ['Uncordoned']],
    ['cascade', ['Preemption', 'Preemption', 'WorkloadCreated'], ['PodFinished']],
  ])('%s began with %j and ended with %j', async (incident, ...kinds) => {
    const { began, ended } = await explain(incident);
    expect([began, ended].map((turn) => [turn!, ...turn!.related].map(({ kind }) => kind))).toEqual(kinds);
  });

  describe('in a report', () => {
    let report: Report;
    beforeAll(async () => {
      report = await record.ask.report('all', { cluster });
    });

    it.each([
      [
        'anti-affinity/web',
        /stuck in a rollout.*ProgressDeadlineExceeded/,
        /anti-affinity.*own.*maxUnavailable 0/,
        /maxUnavailable from 0 to 1/,
      ],
      ['zone-spread/api', /stuck in a rollout/, /only zone eu-1c.*500m.*reindex held 2500m/, /zone-spread-c2/],
      ['selector-typo/cart', /stuck in a rollout/, /disktype=sdd.*ssd/, /rolled back/],
      ['too-large/search', /0 of 1 Pod ready/, /64Gi.*16Gi/, /from 64Gi to 6Gi/],
      ['full-pool/checkout', /2 of 4 Pods ready/, /full-pool-etl\/spark held 6/, /spark was scaled from 4 to 1/],
      ['missing-class/uploads', /0 of 1 Pod ready/, /uploads-data.*fast-ssd did not exist/, /fast-ssd was created/],
      ['quota/worker', /2 of 5 Pods ready/, /compute.*requests.cpu/, /raised.*from 2 to 8/],
      ['cron-pileup/sync', /2 Pods waited/, /sync held 4 cpu.*concurrencyPolicy Allow/, /sync was deleted/],
      ['job-limits/migrate', /failed/, /BackoffLimitExceeded.*exit code 1/, /does not try again/],
      ['job-limits/export', /failed/, /activeDeadlineSeconds is 80/, /does not try again/],
      ['job-limits/invoice', /failed with DeadlineExceeded/, /export held 3/, /activeDeadlineSeconds is 45/],
      [
        'blocked-drain/license',
        /drain.*held up.*license/,
        /budget blocked-drain\/auth.*cordoned/,
        /minAvailable 1.*uncordoned/,
      ],
      ['cascade/batch', /0 of 2 Pods ready/, /urgent.* preempted cascade\/api.*In turn.*batch/, /urgent.*finished/],
    ])('%s is in one incident, with its impact, cause and end', (workload, impact, cause, resolution) => {
      const own = report.incidents.filter(({ workloads }) =>
        workloads.some(({ namespace, name }) => `${namespace}/${name}` === workload),
      );
      const told = [impact, cause, resolution].map((words) => expect.stringMatching(words));
      expect(own.map((each) => [each.impact, each.cause, each.resolution])).toEqual([told]);
      expect(own[0]!.to).not.toBeNull();
    });

    it('has nothing else, and nothing of the healthy namespace', () => {
      expect(report.incidents).toHaveLength(13);
      expect(report.markdown).not.toMatch(/healthy[/-]|field manager/);
    });

    it('tells a tenant its own incident, and no name of another', async () => {
      const own = await record.ask.report([{ cluster, namespace: 'full-pool' }], { cluster });
      expect(own.incidents).toMatchObject([{ causeKind: 'Full', workloads: [{ name: 'checkout' }] }]);
      expect(JSON.stringify(own)).not.toMatch(/etl|spark|cascade|blocked-drain/);
    });
  });

  it("tells the full pool's tenant nothing of the team that filled it", async () => {
    const { why: uid } = expected.find(({ incident }) => incident === 'full-pool')!;
    const answer = await record.ask.podStory([{ cluster, namespace: 'full-pool' }], { cluster, uid });
    expect(JSON.stringify(answer)).not.toMatch(/etl|spark/);
    expect(answer.explanation!.holders).toMatchObject([
      { namespace: null, count: 4, requests: { cpu: 6 } },
      { count: 2 },
    ]);
  });
});

it.each([
  ['pv-zone.yaml', 'mon/metrics-0', /claim data-metrics-0 is tied to zone eu-west-1b, and .* nodes were in eu-west-1a/],
  ['hidden-taint.yaml', 'ml/infer-0', /one node that matched pool=gpu, gpu-1, had the taint .* does not tolerate/],
  [
    'too-many-pods-affinity.yaml',
    'test/backend-6d6784c5f-aaaaa',
    /one node that met its Pod affinity, node-a, had no Pod slot left/,
  ],
  ['anti-affinity-rollout.yaml', 'deploy/web', /3 Pods of its own/],
])('leads with the cause in %s', async (file, target, cause) => {
  await importFiles(record.store, [path.resolve('../shared/cases', file)], file);
  expect(
    (await why(file, target))
      .split('\n\n')
      .slice(0, target.startsWith('deploy/') ? 2 : 1)
      .join(),
  ).toMatch(cause);
});
