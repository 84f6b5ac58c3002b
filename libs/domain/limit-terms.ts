// Which limits hold when. A new limit must not rewrite the findings of the time that was watched under another.
import { DEFAULT_FINDING_LIMITS, EVERY_CLUSTER, type FindingLimits } from './finding.js';
import { compareText } from './order.js';
import { type Instant, NEVER } from './time.js';

/** The limits for a clock that starts at an instant. */
export type LimitsAt = (start: Instant) => FindingLimits;

export interface GivenLimits {
  /** Its own, or `EVERY_CLUSTER`. */
  cluster: string;
  at: Instant;
  value: Partial<FindingLimits>;
}

export interface LimitTerm {
  /** Empty for the first. */
  from: Instant;
  limits: FindingLimits;
}

/**
 * One term for each change. Files have no time at which a limit was in force, so what was last given before the cluster was
 * first watched holds for all earlier time. A cluster's own limits outrank the store's.
 */
export function limitTerms(given: readonly GivenLimits[], watchedFrom: Instant | null): LimitTerm[] {
  const inOrder = given.toSorted((a, b) => compareText(a.at, b.at));
  const asOf = (time: Instant): FindingLimits => {
    const made = inOrder.filter(({ at }) => at <= time);
    const standing = made.findLast(({ cluster }) => cluster !== EVERY_CLUSTER) ?? made.at(-1);
    return { ...DEFAULT_FINDING_LIMITS, ...standing?.value };
  };
  const since = watchedFrom ?? NEVER;
  const terms = [{ from: '', limits: asOf(since) }];
  for (const { at } of inOrder.filter((each) => each.at > since)) {
    const limits = asOf(at);
    if (JSON.stringify(limits) !== JSON.stringify(terms.at(-1)!.limits)) terms.push({ from: at, limits });
  }
  return terms;
}

export const limitsUnder =
  (terms: readonly LimitTerm[]): LimitsAt =>
  (start) =>
    terms.findLast(({ from }) => from <= start)!.limits;
