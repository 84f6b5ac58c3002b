// How many of a gang's members the nodes could take.
import type { Candidate, ClusterState } from '../replay/model.js';
import { placeOnTrial, replaysAllowed } from './trial.js';

/** Members that differ in nothing that a filter reads of the Pod itself. */
function kindOf(member: Candidate): string {
  const { requests, nodeSelector, affinity, tolerations, spread, hostPorts, volumeClaims, claims, features } = member;
  return JSON.stringify([
    requests,
    nodeSelector,
    affinity,
    tolerations,
    spread,
    hostPorts,
    volumeClaims,
    claims,
    features,
  ]);
}

export interface PlacedGang<State> {
  /** With those that fit on their nodes. */
  state: State;
  /** Null if there were too many to try. */
  fitting: number | null;
}

/** Places waiting members in turn, with like ones together. Those like `last` come last. */
export function placeMembers<State extends ClusterState>(
  members: readonly Candidate[],
  last: Candidate,
  before: State,
): PlacedGang<State> {
  const batches = new Map<string, { member: Candidate; count: number }>();
  for (const member of members) {
    const key = kindOf(member);
    batches.set(key, { member, count: (batches.get(key)?.count ?? 0) + 1 });
  }
  const isLast = ({ member }: { member: Candidate }): number => Number(kindOf(member) === kindOf(last));
  let [state, fitting, allowed] = [before, 0, replaysAllowed(before)];
  for (const { member, count } of [...batches.values()].sort((a, b) => isLast(a) - isLast(b))) {
    const trial = placeOnTrial(member, state, count, allowed);
    if (trial.cutShort) return { state: trial.state, fitting: null };
    [state, fitting, allowed] = [trial.state, fitting + trial.fitting, allowed - trial.replays];
  }
  return { state, fitting };
}
