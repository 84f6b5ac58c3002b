import type { Stake } from '../group/rivalry.js';
import { addSeconds, later } from '../time.js';
import type { FindingRule } from './rule.js';
import { fullName, spell } from './words.js';

const TAKEN: Record<Stake['kind'], (name: string) => string> = {
  queue: (name) => `took quota of its queue ${name}`,
  cohort: (name) => `took quota of its cohort ${name}`,
  parent: (name) => `took quota of its parent queue ${name}`,
  node: (name) => `was bound to ${name}, a node that it may use too`,
};

export const groupStarved = {
  kind: 'GroupStarved',
  severity: 'warning',
  title: 'Group starved',
  explanation: 'A gang waited too long while a younger gang of no higher priority took the same quota or nodes.',
  needs: ['groups', 'queues'],
  limit: { name: 'starvedAfter', seconds: 1800, description: 'how long a gang may be overtaken' },
  check: {
    overtaken({ group, generation, from, to, rival, overtakenAt, stake, observations }, limitAt) {
      const limit = limitAt(from);
      const at = later(addSeconds(from, limit), overtakenAt);
      const who = rival.namespace === group.namespace ? fullName(rival) : `${rival.id} of another namespace`;
      const remedy = stake.kind === 'node' ? 'reserve room for it' : 'raise the quota';
      const message = `Gang ${fullName(group)} waited for more than ${spell(limit)} while the younger gang ${who}, of no higher priority, ${TAKEN[stake.kind](stake.name)}. Raise its priority, ${remedy}, or have its queue admit in order of arrival.`;
      return [{ key: [String(generation)], at, quietFrom: from, observations, message, ongoing: to === null }];
    },
  },
} as const satisfies FindingRule;
