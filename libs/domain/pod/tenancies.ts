import { compareVersions } from '../order.js';
import type { Tenancy } from '../state/model.js';
import type { Change } from '../state/moment.js';
import { shapeOf } from '../state/shape.js';
import type { PodSummary } from './model.js';
import type { PodState } from './state.js';
import type { Tenure } from './tenure.js';

/**
 * A Pod holds its node from its bind until it finishes or is gone, terminating or not. A nomination counts until it is
 * replaced or cleared, or the Pod is bound.
 */
export function tenanciesOf(state: PodState, tenure: Tenure, summary: PodSummary): Tenancy[] {
  const { node, boundAt, endedAt, workload } = summary;
  const { pod, earlierShapes = [] } = state;
  const rv = state.boundRv ?? null;
  const bound =
    boundAt === null ? null : { at: boundAt, rv, loose: rv !== null && summary.estimated.includes('boundAt') };
  const ended = endOf(state, tenure, endedAt);
  const shapeAt = (index: number): Pick<Tenancy, 'shape' | 'individual'> => {
    if (!pod) return { shape: null, individual: null };
    const earlier = earlierShapes[index];
    return shapeOf(earlier ? { ...pod, labels: earlier.labels, requests: earlier.requests } : pod, workload);
  };

  const tenancies: Tenancy[] = (tenure.nominations ?? []).map((nomination) => {
    return { ...nomination, to: nomination.to ?? bound ?? ended, terminating: null, seenAt: null, ...shapeAt(0) };
  });
  if (!bound || node === null) return tenancies;

  const [terminating, seenAt] = [tenure.terminating ?? null, state.shapeSeenAt ?? null];
  let from: Change = bound;
  for (let index = 0; ; index++) {
    const until = earlierShapes[index]?.until;
    const changed = until && !(ended && endsBy(ended, until)) ? notBefore(from, until) : undefined;
    const to = changed ?? (ended && notBefore(from, ended));
    const { shape, individual } = shapeAt(index);
    tenancies.push({ node, role: 'bound', from, to, terminating, seenAt, shape, individual });
    if (!changed) return tenancies;
    from = changed;
  }
}

function endOf({ finishWrite }: PodState, { ended }: Tenure, endedAt: PodSummary['endedAt']): Change | null {
  if (!ended) return endedAt === null ? null : { at: endedAt, rv: null };
  // Its containers had stopped by the kubelet's clock, but it held the node until that was written.
  return ended.loose && finishWrite && !finishWrite.loose ? finishWrite : ended;
}

const notBefore = (floor: Change, change: Change): Change =>
  change.at < floor.at ? { ...change, at: floor.at } : change;

function endsBy(ended: Change, change: Change): boolean {
  return ended.rv !== null && change.rv !== null ? compareVersions(ended.rv, change.rv) <= 0 : ended.at <= change.at;
}
