import { type Claim, claimsOf, hasUnseenClaims, isBound, placeOf, type Volume } from '../claims.js';
import { clauseOf, type Filter, gather, lacks } from '../filter.js';
import { firstConsumerObstacles } from '../first-consumer.js';
import type { ClusterState, NodeInfo, Obstacle, Refusal } from '../model.js';
import { unmetBy } from '../selectors.js';

/** The order in which the scheduler comes to them. It reports only the first. */
const REFUSALS: readonly Refusal['reason'][] = ['ClaimMissing', 'ClaimLost', 'ClaimDeleted', 'ClaimUnbound'];

/** Null if its class is not on record. One whose class does not exist is bound at once, or never. */
function waitsForPod({ volume, storageClass }: Claim, state: ClusterState): boolean | null {
  if (volume !== undefined || !storageClass) return false;
  const known = state.storageClasses.get(storageClass);
  if (known) return known.volumeBindingMode === 'WaitForFirstConsumer';
  return lacks(state, 'storageClasses') ? null : false;
}

function refusalOf(name: string, state: ClusterState): Refusal['reason'] | null {
  const claim = state.claims.get(name);
  if (!claim) return lacks(state, 'claims') ? null : 'ClaimMissing';
  if (claim.phase === 'Lost') return 'ClaimLost';
  if (claim.terminating) return 'ClaimDeleted';
  if (!isBound(claim)) return waitsForPod(claim, state) === false ? 'ClaimUnbound' : null;
  return state.volumes.has(claim.volume) || lacks(state, 'volumes') ? null : 'ClaimLost';
}

function reachObstacles(claim: string, volume: Volume): (node: NodeInfo) => Obstacle[] {
  const place = placeOf(volume);
  return (node) =>
    unmetBy(place, node).map((unmet) => ({ category: 'Volume', resource: null, claim, volume: volume.name, ...unmet }));
}

export const volumeBinding: Filter = {
  plugin: 'VolumeBinding',
  prepare(pod, state) {
    if (!pod.volumeClaims?.length) return { partial: hasUnseenClaims(pod, state) };
    const refusals = [...new Set(pod.volumeClaims)].flatMap((claim): Refusal[] => {
      const reason = refusalOf(claim, state);
      return reason ? [{ reason, claim }] : [];
    });
    refusals.sort((a, b) => REFUSALS.indexOf(a.reason) - REFUSALS.indexOf(b.reason));

    const tests: ((node: NodeInfo) => Obstacle[])[] = [];
    const waiting: Claim[] = [];
    let partial = hasUnseenClaims(pod, state);
    for (const claim of claimsOf(pod, state)) {
      if (isBound(claim)) {
        const volume = state.volumes.get(claim.volume);
        if (volume) tests.push(reachObstacles(claim.name, volume));
        else partial ||= lacks(state, 'volumes');
      } else {
        const waits = waitsForPod(claim, state);
        if (waits) waiting.push(claim);
        else partial ||= waits === null;
      }
    }
    if (waiting.length > 0) {
      const first = firstConsumerObstacles(waiting, state);
      tests.push(first.obstacles);
      partial ||= first.partial;
    }
    return { refusals, partial, obstacles: (node) => gather(tests, (test) => test(node)) };
  },
  clauses(first, all) {
    const details = new Set(all.map(({ volume }) => (volume === undefined ? 'noneToBind' : 'elsewhere')));
    return [...details].map((detail) => clauseOf(first, detail));
  },
};
