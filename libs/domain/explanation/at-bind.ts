import type { PodSummary } from '../pod/model.js';
import type { ClusterState } from '../replay/model.js';
import type { Diagnosis } from './diagnose.js';

/** Nothing kept a Pod from the node that it got. An obstacle there shows that its scheduler has other rules, or was bypassed. */
export function beforeBind(
  diagnosis: Diagnosis,
  { lacks }: Pick<ClusterState, 'lacks'>,
  { node, via }: Pick<PodSummary, 'node' | 'via'>,
): Diagnosis {
  const chosen = diagnosis.verdicts.find((verdict) => verdict.node.name === node);
  // A dump shows the node as it was later, perhaps dead or cordoned.
  const isLater = lacks.some(({ part, reason }) => part === 'nodes' && reason === 'LaterVersion');
  const differs = via === 'scheduler' && !isLater && !!chosen?.obstacles.length;
  return { ...diagnosis, cause: null, inTheWay: [], ...(differs && { check: 'differs', replayed: false }) };
}
