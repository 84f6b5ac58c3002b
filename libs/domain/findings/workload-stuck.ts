import { compareText } from '../order.js';
import { plural } from '../text.js';
import { addSeconds, type Instant, NEVER } from '../time.js';
import { PROMPT } from '../wait/model.js';
import { isRefusal } from '../workload/controller-holdups.js';
import type { Holdup } from '../workload/holdups.js';
import { workloadName } from '../workload/names.js';
import { refusalCause } from '../workload/refusals.js';
import { type Run, runsOf } from '../workload/runs.js';
import type { FindingRule, LimitAt } from './rule.js';
import { STUCK_AFTER } from './stuck-after.js';
import { spell } from './words.js';

/** A rollout is held up anew with each Pod. Within this many seconds, that is still the same trouble. */
const SAME_STRETCH = 60;

/** When it was first held up for the whole limit with no Pod getting through. */
function stalledFrom({ from, to, members }: Run<Holdup>, limitAt: LimitAt): Instant | undefined {
  const passes = members.flatMap((holdup) => (holdup.passed && holdup.to) || []).sort();
  return [from, ...passes].find((start, index) => addSeconds(start, limitAt(start)) < (passes[index] ?? to ?? NEVER));
}

/** `NotReady` only says that something is wrong, so any other cause comes first. */
const byWeight = (a: Holdup, b: Holdup): number =>
  Number(a.kind === 'NotReady') - Number(b.kind === 'NotReady') ||
  compareText(a.from, b.from) ||
  compareText(a.podUid ?? '', b.podUid ?? '') ||
  compareText(a.message, b.message) ||
  compareText(a.observations.join(), b.observations.join());

function causeWords(main: Holdup, standing: readonly Holdup[]): string {
  if (isRefusal(main)) return `: ${refusalCause(main.message).message}`;
  const { length } = standing.filter(({ kind, key, podUid }) => podUid && kind === main.kind && key === main.key);
  return `${length > 1 ? `, with ${plural(length, 'Pod')} held up` : ''}: ${main.message}`;
}

export const workloadStuck = {
  kind: 'WorkloadStuck',
  severity: 'warning',
  title: 'Stuck workload',
  explanation: 'A workload could not create, place or start its Pods for too long, and none got through meanwhile.',
  needs: ['workloads'],
  limit: STUCK_AFTER,
  check: {
    workload({ workload, holdups }, limitAt) {
      const own = holdups.filter(({ queued }) => !queued);
      return runsOf(own, (end) => Math.min(limitAt(end), SAME_STRETCH)).flatMap((stretch) => {
        const starts = runsOf(stretch.members, PROMPT).map((run) => stalledFrom(run, limitAt));
        const start = starts.find((each) => each !== undefined);
        if (!start) return [];
        const limit = limitAt(start);
        const due = addSeconds(start, limit);
        const unended = stretch.members.filter(({ to }) => (to ?? NEVER) > due).sort(byWeight);
        const standing = unended.filter(({ from }) => from <= due);
        const main = standing[0] ?? unended[0]!;
        const message = `${workloadName(workload)} was stuck for more than ${spell(limit)}${causeWords(main, standing)}.`;
        const { podUid, observations } = main;
        const about = { ongoing: stretch.to === null, ...(podUid && { podUid }) };
        return { key: [stretch.from], at: due, quietFrom: start, message, observations, ...about };
      });
    },
  },
} as const satisfies FindingRule;
