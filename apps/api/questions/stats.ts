import { z } from 'zod';
import { DEFAULT_WAIT_THRESHOLD, NOMINATION_DIMENSIONS, WAIT_DIMENSIONS } from '../../../libs/domain/stats/answers.js';
import { choice, compared, namespace, owner, scheduler, seconds, text, time, window } from './parameters.js';
import { type Question, question } from './question.js';

const MAX_COUNT = 1e9;
const MAX_IGNORED_GATES = 500;

const count = (description: string): z.ZodOptional<z.ZodInt> =>
  z.int().min(0).max(MAX_COUNT).describe(description).optional();
const poolLabel = text(
  "The node label that names a pool; the server's, or the well-known ones, by default.",
).optional();

export const statsQuestions: Question[] = [
  question({
    name: 'waitStats',
    path: '/stats/waits',
    summary: 'How long the Pods created in a window waited, and for what',
    rows: 'items',
    parameters: {
      ...window,
      namespace,
      owner,
      scheduler,
      threshold: seconds(`The seconds that \`shareWithin\` is about; ${DEFAULT_WAIT_THRESHOLD} by default.`).optional(),
      groupBy: choice(WAIT_DIMENSIONS, 'Break the figures down by this.').optional(),
      poolLabel,
      ...compared,
    },
  }),
  question({
    name: 'nominationStats',
    path: '/stats/nominations',
    summary: 'What came of the nominations first made in a window',
    rows: 'items',
    parameters: {
      ...window,
      namespace,
      scheduler,
      source: choice(['preemption', 'external', 'unknown'], 'Only nominations from this source.').optional(),
      algorithm: text('Only this value of `podtrail/nomination-algorithm`.').optional(),
      compareAlgorithm: text('Another value to compare `algorithm` with.').optional(),
      groupBy: choice(NOMINATION_DIMENSIONS, 'Break the figures down by this.').optional(),
      ...compared,
    },
  }),
  question({
    name: 'overview',
    path: '/overview',
    summary: 'Pods waiting over time, by reason; by default the last day on record',
    parameters: { ...window, namespace },
  }),
  question({
    name: 'rollout',
    path: '/rollout',
    summary: "Whether a node feature's rollout may go on, or back",
    rows: 'pools',
    parameters: {
      feature: text('As nodes declare it in `status.declaredFeatures`.'),
      pool: text('Only this pool.').optional(),
      poolLabel,
      rollback: z.boolean().describe('Ask whether the feature may be taken away again.').optional(),
      since: time('Count binds, rejections, findings and latency from this time on.').optional(),
      baselineSince: time('The start of the window that latency is compared with.').optional(),
      baselineUntil: time('The end of that window.').optional(),
      maxMissing: count('Nodes that may lack the feature; 0 by default.'),
      maxStale: count('Nodes whose report may be stale; 0 by default.'),
      minBound: count('Dependent Pods that must have been bound; 1 by default.'),
      maxRejections: count('Dependent Pods that may be waiting because nodes lack a feature.'),
      maxUpdateRejections: count('Updates that may have been refused for lack of the feature.'),
      maxFindings: count('Findings about declarations that may stand.'),
      maxLatencyIncrease: seconds(
        "Seconds by which the 95th percentile of waits may exceed the baseline's.",
      ).optional(),
      ignoreGates: z
        .array(text("A gate's name, or a component's address."))
        .max(MAX_IGNORED_GATES)
        .describe('Gates that may differ, and addresses whose fingerprints no longer count.')
        .optional(),
    },
  }),
  question({
    name: 'features',
    path: '/features',
    summary: 'The node features and pools on record',
    rows: 'items',
    parameters: { poolLabel },
  }),
];
