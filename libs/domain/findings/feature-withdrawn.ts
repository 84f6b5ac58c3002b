import { causedBy } from '../node/placements.js';
import type { Violation } from './model.js';
import type { FindingRule } from './rule.js';
import { fullName } from './words.js';

export const featureWithdrawn = {
  kind: 'FeatureWithdrawn',
  severity: 'warning',
  title: 'Feature withdrawn',
  explanation: 'A node stopped declaring a feature that a live Pod on it needs.',
  check: {
    placement({ pod, entry, declared, since }) {
      if (entry.kind !== 'Bound' || declared?.removed) return [];
      const violations: Violation[] = [];
      let [before, unreported] = [declared, pod.features];
      for (const change of since) {
        if (change.removed || (pod.endedAt !== null && change.at >= pod.endedAt)) break;
        const lost = unreported.filter(
          (feature) => before?.features?.includes(feature) && change.features?.includes(feature) === false,
        );
        [before, unreported] = [change, unreported.filter((feature) => !lost.includes(feature))];
        const message = `Node ${pod.node} stopped declaring ${lost.join(', ')} while Pod ${fullName(pod)}, which needs that, was on it. Turn the feature on again, or move the Pod.`;
        if (lost.length === 0) continue;
        const isMended = since
          .slice(since.indexOf(change))
          .some(({ removed, features }) => removed || lost.every((feature) => features?.includes(feature)));
        violations.push({ ...causedBy(change, entry, lost), message, ongoing: pod.endedAt === null && !isMended });
      }
      return violations;
    },
  },
} as const satisfies FindingRule;
