import { groupBy } from '../collections.js';
import { type Coverage, type Gap, READ_ONCE } from '../coverage/model.js';
import { gapLines } from '../story/caveats.js';
import { addSeconds, earlier, later } from '../time.js';
import type { PolicyPeriod, PolicyUnknown, RuleResult, UnknownReason } from './model.js';

/** `partial` is whether the Pods of the policy's own namespaces were watched at a time when the cluster's were not. */
function messageOf(gap: Gap, partial: boolean): string {
  const { resource, reason, from, to } = gap;
  const [told = ''] = gapLines({ complete: false, asOf: null, gaps: [gap] }).map(({ text }) => text);
  if (gap.detail === READ_ONCE) return told;
  if (reason === 'Imported') return 'The record comes from files, which cannot show that nothing else happened.';
  if (reason === 'NeverRecorded' || gap.cluster === '*') return told;
  if (reason === 'Restricted' && to === null)
    return 'You may not read all the namespaces that this rule is about. Ask someone who may to run the check.';
  if (reason === 'BeforeRecording' && from === null && to === null) {
    if (resource === 'audit')
      return 'No audit log is on record, and only that shows who placed a Pod. Send podtrail one.';
    if (partial) return 'Only some namespaces are watched, so a Pod of another may have shared a node unseen.';
  }
  const remedy = reason === 'Retention' ? ' Check a period that begins after that.' : '';
  return `Not on record: ${told.charAt(0).toLowerCase()}${told.slice(1)}${remedy}`;
}

/** Gaps that read alike are told once. */
export function unknownsOf({ complete, gaps }: Coverage, ownGaps: readonly Gap[]): PolicyUnknown[] {
  if (!complete && gaps.length === 0)
    return [{ reason: 'BeforeRecording', message: 'Nothing is on record yet.', from: null, to: null }];
  const unknowns = gaps.map((gap): PolicyUnknown => {
    const { cluster, resource, reason, from, to } = gap;
    const partial = resource === 'pods' && !ownGaps.some((own) => own.reason === reason && own.to === to);
    return { reason, message: messageOf(gap, partial), cluster, resource, from, to };
  });
  return [...new Map(unknowns.map((one) => [`${one.cluster} ${one.message}`, one])).values()];
}

/** What a rule could not settle is missing from the answer as much as what was not watched. */
const AS_GAP: Partial<Record<UnknownReason, Pick<Gap, 'resource' | 'reason' | 'detail'>>> = {
  NotAudited: { resource: 'audit', reason: 'NotAudited' },
  UnknownBinder: { resource: 'audit', reason: 'UnknownBinder' },
  NodeNotOnRecord: { resource: 'nodes', reason: 'NotOnRecord', detail: "some nodes' labels" },
  LabelsNotOnRecord: { resource: 'pods', reason: 'NotOnRecord', detail: "some Pods' labels" },
  TimesUncertain: { resource: 'pods', reason: 'NotOnRecord', detail: 'the times of some changes' },
  TooManyPods: { resource: 'pods', reason: 'TooManyPods' },
};

/** One gap for each kind in each cluster. An unknown that names no cluster is of all `clusters`. */
export function gapsOfUnknowns(rules: readonly RuleResult[], clusters: readonly string[], period: PolicyPeriod): Gap[] {
  const gaps = rules.flatMap(({ unknowns, truncated }) =>
    unknowns.flatMap(({ reason, cluster, from, to }): Gap[] => {
      const kind = AS_GAP[reason];
      if (!kind) return [];
      const end = kind.resource === 'audit' && from ? addSeconds(from, 1) : to;
      return (cluster ? [cluster] : clusters).map((name) => ({
        cluster: name,
        ...kind,
        from,
        to: truncated ? period.until : end,
      }));
    }),
  );
  return [...groupBy(gaps, ({ cluster, reason, detail }) => `${cluster} ${reason} ${detail}`).values()].map((same) =>
    same.reduce((all, { from, to }) => ({
      ...all,
      from: from && all.from && earlier(from, all.from),
      to: to && all.to && later(to, all.to),
    })),
  );
}
