import { OBSERVATION_VERSION } from '../observation.js';
import type { PodSummary } from '../pod/model.js';
import type { Candidate, ClusterState } from '../replay/model.js';
import type { Instant } from '../time.js';
import { type Failure, saidCause } from './causes/before-nodes.js';
import type { Diagnosis } from './diagnose.js';

/** For a Pod that only Events tell of. What it asks for is not on record, so only the scheduler's words say anything. */
export function unreplayed(
  { cluster, namespace, name }: PodSummary,
  at: Instant,
  failure: Failure | undefined,
): { candidate: Candidate; state: ClusterState; diagnosis: Diagnosis } {
  const candidate: Candidate = { type: 'pod', v: OBSERVATION_VERSION, cluster, namespace, name };
  const none = new Map<string, never>();
  const objects = { namespaces: none, claims: none, resourceClaims: none, volumes: none, storageClasses: none };
  const state: ClusterState = { at, nodes: [], ...objects, lacks: [{ part: 'pods', reason: 'NotRecorded' }] };
  const cause = failure ? saidCause(failure, candidate, state) : null;
  const empty = { differences: [], inTheWay: [], funnel: [], verdicts: [], notReplayed: [] };
  return { candidate, state, diagnosis: { check: 'unchecked', cause, replayed: false, ...empty } };
}
