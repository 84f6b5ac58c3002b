import { causedBy, precedes } from '../node/placements.js';
import { later, secondsBetween } from '../time.js';
import type { FindingRule } from './rule.js';
import { byWhom, fullName } from './words.js';

/** A healthy scheduler takes a moment to notice that a node is gone. */
const CLEARING_SECONDS = 60;

export const staleNomination = {
  kind: 'StaleNomination',
  severity: 'warning',
  title: 'Stale nomination',
  explanation: 'A nomination stood past its expiry, or named a node that was gone.',
  check: {
    pod: ({ state, totals: { stale, expiring } }) =>
      stale.concat(expiring ?? []).map((nominated) => {
        const { id, at, node, observations, decision } = nominated;
        const expires = decision!.expires!;
        const message = `Pod ${fullName(state)} was still nominated to node ${node}${byWhom(nominated)} after that decision expired at ${expires}, which keeps room there from other Pods. Make the nominator clear or renew its nominations in time.`;
        return {
          key: [id],
          at: later(expires, at),
          quietFrom: at,
          node,
          observations,
          message,
          ongoing: nominated === expiring,
        };
      }),

    placement({ pod, entry, next, declared, since }) {
      const declarations = declared ? [declared, ...since] : since;
      const gone = declarations.find(({ removed }) => removed);
      if (entry.kind !== 'Nominated' || !gone || (next && !precedes(gone, next))) return [];
      const mended = next?.entry.at ?? declarations[declarations.indexOf(gone) + 1]?.at;
      const brief = mended !== undefined && secondsBetween(later(gone.at, entry.at), mended) <= CLEARING_SECONDS;
      const message = `Pod ${fullName(pod)} was nominated to node ${entry.node} while that node was gone. Whoever set the nomination should clear it or choose again.`;
      return [
        { ...causedBy(gone, entry), message, ongoing: mended === undefined, severity: brief ? 'info' : undefined },
      ];
    },
  },
} as const satisfies FindingRule;
