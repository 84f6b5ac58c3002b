import { addSeconds } from '../time.js';
import type { FindingRule } from './rule.js';
import { fullName } from './words.js';

export const slowVictim = {
  kind: 'SlowVictim',
  severity: 'warning',
  title: 'Slow victim',
  explanation: 'A preemptor waited too long for a victim to leave.',
  limit: { name: 'slowVictimAfter', seconds: 300, description: 'how long a preemptor may wait for a victim' },
  check: {
    preemptor: ({ pod, victims }, limitAt) =>
      victims.flatMap(({ uid, endedAt, scheduler, entry: { at, node, observations } }) => {
        const limit = limitAt(at);
        const due = addSeconds(at, limit);
        // If only Events speak of the victim, it has no scheduler, and its end could not have been seen.
        if (scheduler === null || [endedAt, pod.waitEndedAt].some((end) => end !== null && end <= due)) return [];
        const message = `${fullName(pod)} waited more than ${limit} s for its victim ${uid} to leave ${node ?? 'its node'}. Check the victim's grace period, preStop hooks and finalizers.`;
        const ongoing = endedAt === null && pod.waitEndedAt === null;
        return { key: [uid], at: due, quietFrom: at, node, observations, message, ongoing };
      }),
  },
} as const satisfies FindingRule;
