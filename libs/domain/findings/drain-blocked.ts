import { wasAskedFor } from '../outage/fates.js';
import { impairmentOf } from '../outage/outages.js';
import { plural } from '../text.js';
import { addSeconds, type Instant, NEVER, secondsBetween } from '../time.js';
import type { Violation } from './model.js';
import type { FindingRule, Subjects } from './rule.js';
import { STUCK_AFTER } from './stuck-after.js';
import { byWhom, fullName, spell } from './words.js';

/** A drain evicts as soon as it has cordoned. An eviction that comes later may be anyone's. */
const AT_ONCE_SECONDS = 60;

type Blocked = Omit<Violation, 'key'> | undefined;

const isAfter = (end: Instant | null, due: Instant): boolean => (end ?? NEVER) > due;

function refused({ outage, fates }: Subjects['outage'], limit: number): Blocked {
  const first = fates.refusals.find(({ entry, leftAt }) =>
    [leftAt, outage.to].every((end) => isAfter(end, addSeconds(entry.at, limit))),
  );
  if (!first) return undefined;
  const { pod, entry } = first;
  const at = addSeconds(entry.at, limit);
  const held = new Set(
    fates.refusals.filter((each) => each.entry.at < at && isAfter(each.leftAt, at)).map((each) => each.pod.uid),
  );
  const refuser = entry.budget ? `the disruption budget ${pod.namespace}/${entry.budget}` : 'the API server';
  const others = held.size > 1 ? ` Evictions of ${plural(held.size - 1, 'other Pod')} were refused too.` : '';
  const message = `The drain of ${outage.node}${byWhom(entry)} was blocked for more than ${spell(limit)}: ${refuser} refused to let ${fullName(pod)} go.${others}`;
  const ongoing = outage.to === null && fates.refusals.some(({ leftAt }) => leftAt === null);
  return {
    at,
    ...(entry.lastAt! < at && { quietFrom: entry.lastAt }),
    observations: entry.observations,
    message,
    ongoing,
  };
}

/** Without refusals on record, a drain shows by the evictions that did succeed. */
function unfinished({ outage, fates }: Subjects['outage'], limit: number): Blocked {
  const cordon = impairmentOf(outage, 'Cordoned')!;
  const at = addSeconds(cordon.at, limit);
  const evicted = fates.displaced.find(
    ({ entry }) => wasAskedFor(entry) && secondsBetween(cordon.at, entry.at) <= Math.min(limit, AT_ONCE_SECONDS),
  );
  const [first, ...others] = fates.movable.filter(({ leftAt }) => isAfter(leftAt, at));
  if (!evicted || !first || !isAfter(outage.to, at) || cordon.kind === 'NodeAdded') return undefined;
  const left =
    others.length > 0
      ? `${fullName(first.pod)} and ${plural(others.length, 'other Pod')} were`
      : `${fullName(first.pod)} was`;
  const message = `The drain of ${outage.node}${byWhom(cordon)} was not finished after ${spell(limit)}: ${left} still on it. Check the disruption budgets; only an audit log shows refused evictions.`;
  const ongoing = outage.to === null && fates.movable.some(({ leftAt }) => leftAt === null);
  return {
    at,
    quietFrom: cordon.at,
    observations: [...cordon.observations, ...evicted.entry.observations],
    message,
    ongoing,
  };
}

export const drainBlocked = {
  kind: 'DrainBlocked',
  severity: 'warning',
  title: 'Drain blocked',
  explanation: 'A node was being drained, and some of its Pods did not leave.',
  needs: ['audit'],
  limit: STUCK_AFTER,
  check: {
    outage(subject, limitAt) {
      const cordon = impairmentOf(subject.outage, 'Cordoned');
      if (!cordon) return [];
      const limit = limitAt(cordon.at);
      const blocked = refused(subject, limit) ?? unfinished(subject, limit);
      return blocked ? [{ key: [cordon.id], node: subject.outage.node, ...blocked }] : [];
    },
  },
} as const satisfies FindingRule;
