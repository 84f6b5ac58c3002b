import type { FindingRule } from './rule.js';

export const policyViolated = {
  kind: 'PolicyViolated',
  severity: 'critical',
  title: 'Policy violated',
  explanation: 'A Pod broke a rule of a policy that was in force.',
  needs: ['audit', 'binders'],
  check: {
    breach: ({ policy, key, violation: { from, to, node, observations }, account }) => [
      {
        key,
        at: from,
        node,
        observations,
        message: `The policy ${policy} was broken. ${account}`,
        ongoing: to === null,
      },
    ],
  },
} as const satisfies FindingRule;
