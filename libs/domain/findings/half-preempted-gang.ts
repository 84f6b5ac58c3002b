import { FOLLOWING_SECONDS, type MemberSet } from '../group/member-set.js';
import { addSeconds, type Instant, later, NEVER } from '../time.js';
import type { FindingRule } from './rule.js';
import { fullName } from './words.js';

export const halfPreemptedGang = {
  kind: 'HalfPreemptedGang',
  severity: 'warning',
  title: 'Half preempted gang',
  explanation: 'Preemption took a gang below its minCount, and its other members lived on.',
  needs: ['groups'],
  check: {
    group({ group, steps, caveat }) {
      const firstFailures = steps
        .filter(({ failure }) => failure !== undefined)
        .filter(({ generation }, index, failed) => generation > (failed[index - 1]?.generation ?? 0));
      // One pass over each member set, however often the gang was preempted.
      let scan: { memberSet?: MemberSet; joined: number; lastEnd: Instant } = { joined: 0, lastEnd: '' };
      return firstFailures.flatMap(({ at, observations, failure, memberSet, joined, generation, live, minCount }) => {
        if (failure !== 'Preempted' || live === 0) return [];
        if (scan.memberSet !== memberSet) scan = { memberSet, joined: 0, lastEnd: '' };
        for (const { endedAt } of memberSet.members.slice(scan.joined, joined))
          scan.lastEnd = later(scan.lastEnd, endedAt ?? NEVER);
        scan.joined = joined;
        const quietFrom = addSeconds(at, FOLLOWING_SECONDS);
        const message = `Preemption took gang ${fullName(group)} below its ${minCount} members and left ${live} live. They hold their nodes and cannot work. Restart or delete the job, and have its scheduler preempt it as a whole.${caveat}`;
        const ongoing = scan.lastEnd === NEVER;
        return scan.lastEnd > quietFrom
          ? { key: [String(generation)], at, quietFrom, observations, message, ongoing }
          : [];
      });
    },
  },
} as const satisfies FindingRule;
