import { groupBy } from '../collections.js';
import type { AuditedRequest, EventVersion, NodeReport, Observation, Recorded } from '../observation.js';
import { compareText } from '../order.js';
import { succeeded } from '../pod/steps.js';
import { instant, type Instant } from '../time.js';
import { actorOf } from './changes.js';
import { isForeignWriter } from './tampering.js';
import type { DatedVersion } from './versions.js';

/** One thing that happened to a node. Steps are taken in the order of `key`. */
export type Step = { key: string; at: Instant; observations: string[] } & (
  | { type: 'version'; dated: DatedVersion }
  | { type: 'report'; report: NodeReport }
  | { type: 'event'; event: EventVersion }
  | { type: 'request'; request: AuditedRequest }
);

/** An Event that recurs keeps its first and last few states as evidence. */
const EVIDENCE_AT_EACH_END = 4;

export function ofType<Type extends Observation['type']>(
  records: readonly Recorded[],
  type: Type,
): Recorded<Extract<Observation, { type: Type }>>[] {
  return records.filter(
    (record): record is Recorded<Extract<Observation, { type: Type }>> => record.observation.type === type,
  );
}

export function acceptedRequests(records: readonly Recorded[]): Recorded<AuditedRequest>[] {
  return ofType(records, 'request').filter(({ observation }) => succeeded(observation));
}

function eventSteps(records: readonly Recorded[]): Step[] {
  const dated = ofType(records, 'event').flatMap(({ id, observation: event }) => {
    const time = event.firstAt ?? event.lastAt;
    return time ? [{ id, event, at: instant(time) }] : [];
  });
  return [...groupBy(dated, ({ event, at }) => `${at} 2 ${event.uid}`)].map(([key, states]): Step => {
    states.sort((a, b) => (a.event.count ?? 1) - (b.event.count ?? 1) || compareText(a.id, b.id));
    const { event, at } = states.at(-1)!;
    return { type: 'event', key, at, event, observations: states.map(({ id }) => id) };
  });
}

export function evidenceOf({ observations }: Step): string[] {
  const surplus = Math.max(0, observations.length - 2 * EVIDENCE_AT_EACH_END);
  return observations.toSpliced(EVIDENCE_AT_EACH_END, surplus);
}

/** `firstVersion` is how many versions came before these. */
export function stepsOf(records: readonly Recorded[], versions: readonly DatedVersion[], firstVersion: number): Step[] {
  const versionSteps = versions.map((dated, index): Step => {
    const key = `${dated.at} 0 ${String(firstVersion + index).padStart(12, '0')}`;
    return { type: 'version', key, at: dated.at, dated, observations: dated.observations };
  });
  const reports = ofType(records, 'report').map(({ id, observation: report }): Step => ({
    type: 'report',
    key: `${report.at} 1 ${id}`,
    at: report.at,
    report,
    observations: [id],
  }));
  const writes = acceptedRequests(records).flatMap(({ id, observation: request }): Step[] => {
    // The API server drops the status of a write to the node itself.
    const wrote = request.declaresFeatures && (request.subresource === 'status' || request.verb === 'create');
    if (!wrote || !isForeignWriter(actorOf(request).actor ?? {}, request.name)) return [];
    const at = instant(request.completedAt ?? request.receivedAt);
    return [{ type: 'request', key: `${at} 3 ${id}`, at, request, observations: [id] }];
  });
  return [...versionSteps, ...reports, ...eventSteps(records), ...writes].sort((a, b) => compareText(a.key, b.key));
}
