import { groupBy } from '../collections.js';
import type { DatedObject, ObjectHistory, ObjectOf } from '../objects/model.js';
import type { PodSummary } from '../pod/model.js';
import { labelSelectorOf, matches } from '../replay/selectors.js';
import { addSeconds, earlier, type Instant, later, secondsBetween } from '../time.js';
import type { BudgetChange, Suspect, Veto } from './account.js';
import type { Fates, Outage } from './model.js';
import { impairmentOf } from './outages.js';

type Budget = ObjectOf<'budget'>;
export type BudgetHistory = ObjectHistory<Budget>;

/** A Pod that a drain evicts later than this was probably held back. */
const HELD_AFTER_SECONDS = 30;

function ruleOf({ minAvailable, maxUnavailable }: Budget): string | null {
  if (minAvailable !== undefined) return `minAvailable ${minAvailable}`;
  return maxUnavailable === undefined ? null : `maxUnavailable ${maxUnavailable}`;
}

function stateAt(history: BudgetHistory | undefined, at: Instant): Budget | undefined {
  const held = history?.versions.findLast((version) => version.at <= at);
  return held?.removed ? undefined : held?.object;
}

/** The one budget that covered the Pod then. */
function budgetOf(pod: PodSummary, at: Instant, budgets: readonly BudgetHistory[]): BudgetHistory | undefined {
  const covering = budgets.filter((history) => {
    const budget = history.namespace === pod.namespace ? stateAt(history, at) : undefined;
    return budget !== undefined && matches(labelSelectorOf(budget.selector), pod.labels);
  });
  return covering.length === 1 ? covering[0] : undefined;
}

function changesOf(history: BudgetHistory | undefined, from: Instant, to: Instant): BudgetChange[] {
  const isNewRule = ({ changed }: DatedObject): boolean =>
    changed.includes('minAvailable') || changed.includes('maxUnavailable');
  return (history?.versions ?? [])
    .filter((version) => version.at > from && version.at <= to && (version.removed || isNewRule(version)))
    .map(({ at, removed, object, actor }) => ({ at, rule: removed ? null : (ruleOf(object) ?? 'no limit'), actor }));
}

/** The one that refused longest first. A refusal that speaks of no budget may have been mere throttling. */
export function vetoesOf({ refusals }: Fates, budgets: readonly BudgetHistory[], until: Instant): Veto[] {
  const named = refusals.map((refusal) => {
    const { pod, entry } = refusal;
    const covering = /disruption budget/.test(entry.message ?? '') ? budgetOf(pod, entry.at, budgets) : undefined;
    return { refusal, namespace: pod.namespace, budget: entry.budget ?? covering?.name ?? null };
  });
  const vetoes = [...groupBy(named, ({ namespace, budget }) => `${namespace} ${budget}`).values()].map((own): Veto => {
    const { namespace, budget } = own[0]!;
    const history = budgets.find((each) => each.namespace === namespace && each.name === budget);
    const refused = own.map(({ refusal }) => refusal);
    const [from, to] = [refused[0]!.entry.at, refused.map(({ entry }) => entry.lastAt!).reduce(later)];
    const state = stateAt(history, from);
    const end = refused.map(({ leftAt }) => earlier(leftAt ?? until, until)).reduce(later);
    const inferred = budget !== null && refused.every(({ entry }) => entry.budget === undefined);
    const changes = changesOf(history, from, end);
    return { namespace, budget, inferred, rule: state ? ruleOf(state) : null, from, to, refusals: refused, changes };
  });
  return vetoes.sort((a, b) => secondsBetween(b.from, b.to) - secondsBetween(a.from, a.to));
}

/** The Pods that stayed for a while on a cordoned node with no refusal on record. */
export function lingerersIn(outage: Outage, { movable, refusals }: Fates, until: Instant): Fates['movable'] {
  const cordon = impairmentOf(outage, 'Cordoned');
  if (!cordon || refusals.length > 0) return [];
  return movable.filter(({ leftAt }) => earlier(leftAt ?? until, until) > addSeconds(cordon.at, HELD_AFTER_SECONDS));
}

export function suspectsIn(outage: Outage, fates: Fates, budgets: readonly BudgetHistory[], until: Instant): Suspect[] {
  const from = impairmentOf(outage, 'Cordoned')?.at ?? outage.from;
  const at = addSeconds(from, HELD_AFTER_SECONDS);
  const byBudget = groupBy(lingerersIn(outage, fates, until), ({ pod }) => budgetOf(pod, at, budgets));
  return [...byBudget].flatMap(([history, own]) => {
    const state = stateAt(history, at);
    if (!history || state?.allowed !== 0) return [];
    const to = own.map(({ leftAt }) => earlier(leftAt ?? until, until)).reduce(later);
    const { namespace, name: budget } = history;
    return {
      namespace,
      budget,
      rule: ruleOf(state),
      from,
      to,
      pods: own.map(({ pod }) => pod),
      lasts: outage.to === null && own.some(({ leftAt }) => leftAt === null),
      changes: changesOf(history, from, to),
    };
  });
}
