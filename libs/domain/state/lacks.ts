import { type ClusterSpans, gapsOf, touching } from '../coverage/gaps.js';
import type { CoverageSpan, Gap } from '../coverage/model.js';
import type { Lack } from '../replay/model.js';
import type { Instant } from '../time.js';

/** A file begins with its oldest object, though it also tells that there was none before. It counts as far as the Pods' does. */
function wasSavedWithPods({ spans }: ClusterSpans, own: readonly CoverageSpan[], at: Instant): boolean {
  return spans.some(
    (pods) =>
      pods.resource === 'pods' &&
      pods.state === 'Imported' &&
      pods.from <= at &&
      own.some(({ state, from }) => state === 'Imported' && from <= pods.to),
  );
}

/**
 * What coverage says of one resource at an instant. A file is taken at its word from its first time on. The instant is
 * its own clock, so that the answer does not change while the next heartbeat is awaited.
 */
export function lackOf(
  record: ClusterSpans,
  resource: string,
  at: Instant,
  namespace?: string,
): Lack['reason'] | undefined {
  const own = record.spans.filter((span) => span.resource === resource || span.resource === '*');
  if (!own.some(({ state }) => state === 'Watched' || state === 'Imported')) {
    // An audit log tells of whatever was written while it ran, and of nothing else.
    const audited = record.spans.some((span) => span.resource === 'audit');
    return audited && (resource === 'pods' || resource === 'nodes') ? 'Gap' : 'NotRecorded';
  }
  const gaps = touching(gapsOf(record, resource, namespace, at), { since: at, until: at });
  const isExcused = ({ reason }: Gap): boolean =>
    reason === 'Imported' || (reason === 'BeforeRecording' && wasSavedWithPods(record, own, at));
  return gaps.every(isExcused) ? undefined : 'Gap';
}
