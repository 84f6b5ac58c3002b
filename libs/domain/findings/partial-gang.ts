import { addSeconds, type Instant, NEVER } from '../time.js';
import type { FindingRule, GroupStep } from './rule.js';
import { fullName, spell } from './words.js';

export const partialGang = {
  kind: 'PartialGang',
  severity: 'warning',
  title: 'Partial gang',
  explanation: 'Some members of a waiting gang held nodes for too long, but too few to work.',
  needs: ['groups'],
  limit: { name: 'partialGangAfter', seconds: 300, description: 'how long part of a gang may hold nodes' },
  check: {
    group({ group, steps, caveat }, limitAt) {
      const stretches: (GroupStep & { due: Instant; until: Instant })[] = [];
      for (const step of steps) {
        const last = stretches.at(-1);
        if (last?.until !== NEVER) {
          if (step.partial) stretches.push({ ...step, due: addSeconds(step.at, limitAt(step.at)), until: NEVER });
        } else if (!step.partial) last.until = step.at;
        else if (step.at <= last.due) last.holding = step.holding;
      }
      return stretches
        .filter(({ due, until }) => until > due)
        .map(({ at, due, until, observations, holding, minCount }, index) => {
          const message = `Gang ${fullName(group)} held nodes for more than ${spell(limitAt(at))} with only ${holding} of the ${minCount} members that it needs. They keep that room idle. Make room for the rest, or delete them, and check that a gang scheduler places its Pods.${caveat}`;
          return { key: [String(index)], at: due, quietFrom: at, observations, message, ongoing: until === NEVER };
        });
    },
  },
} as const satisfies FindingRule;
