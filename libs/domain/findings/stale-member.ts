import { FOLLOWING_SECONDS } from '../group/member-set.js';
import { addSeconds, NEVER } from '../time.js';
import type { FindingRule } from './rule.js';
import { fullName } from './words.js';

const MAX_FOR_A_RETRY = 100;

export const staleMember = {
  kind: 'StaleMember',
  severity: 'warning',
  title: 'Stale member',
  explanation: "A member from before its group's removal lived on in the next generation.",
  needs: ['groups'],
  check: {
    group: ({ group, steps }) =>
      steps.flatMap(({ at, observations, generation, left }) => {
        if (!left) return [];
        const quietFrom = addSeconds(at, FOLLOWING_SECONDS);
        const stale = left.members.filter(({ endedAt }) => (endedAt ?? NEVER) > quietFrom);
        return stale.slice(0, MAX_FOR_A_RETRY).map(({ pod, endedAt }) => {
          const message = `Pod ${fullName(pod)} was made before group ${group.name} was deleted, and is still live in generation ${generation} (${stale.length} in all). A scheduler may count it towards the new gang. Delete it.`;
          return {
            key: [pod.uid],
            at,
            quietFrom,
            podUid: pod.uid,
            node: pod.node,
            observations,
            message,
            ongoing: !endedAt,
          };
        });
      }),
  },
} as const satisfies FindingRule;
