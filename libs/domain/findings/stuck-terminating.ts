import { overstayCause, stuckTogether } from '../outage/overstays.js';
import { plural } from '../text.js';
import { secondsBetween } from '../time.js';
import type { FindingRule } from './rule.js';
import { STUCK_AFTER } from './stuck-after.js';
import { fullName, spell } from './words.js';

export const stuckTerminating = {
  kind: 'StuckTerminating',
  severity: 'warning',
  title: 'Stuck terminating',
  explanation: 'Pods were still there long after they were deleted, and past their grace period.',
  limit: STUCK_AFTER,
  check: {
    overstayers: ({ overstays }) =>
      stuckTogether(overstays).map((run) => {
        const first = run[0]!;
        const { uid, node, nodeDown, askedAt, dueAt, workload, namespace, observations } = first;
        // The finding is derived ahead of time, so it counts only those that are terminating by then.
        const stuck = run.filter((each) => each.askedAt < dueAt);
        const among = nodeDown ? `on ${node}` : `of ${workload?.replace('/', ` ${namespace}/`)}`;
        const others =
          stuck.length > 1
            ? `, as ${stuck.length > 2 ? 'were' : 'was'} ${plural(stuck.length - 1, 'other Pod')} ${among}`
            : '';
        const cause = overstayCause(stuck);
        const lead = `${fullName(first)} was still terminating ${spell(Math.round(secondsBetween(askedAt, dueAt)))} after it was deleted${others}`;
        const message = cause
          ? `${lead}: ${cause}.`
          : `${lead}. Check its finalizers${node ? ` and the kubelet of ${node}` : ''}.`;
        return {
          key: [uid],
          at: dueAt,
          quietFrom: askedAt,
          node,
          observations,
          message,
          ongoing: run.some(({ goneAt }) => goneAt === null),
          ...(!nodeDown && { podUid: uid }),
        };
      }),
  },
} as const satisfies FindingRule;
