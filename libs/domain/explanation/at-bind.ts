import type { PodSummary } from '../pod/model.js';
import type { Diagnosis } from './diagnose.js';

/** Nothing kept a Pod from the node that it got. An obstacle there shows that its scheduler has other rules, or was bypassed. */
export function beforeBind(diagnosis: Diagnosis, { node, via }: Pick<PodSummary, 'node' | 'via'>): Diagnosis {
  const chosen = diagnosis.verdicts.find((verdict) => verdict.node.name === node);
  const differs = via === 'scheduler' && !!chosen?.obstacles.length;
  return { ...diagnosis, cause: null, inTheWay: [], ...(differs && { check: 'differs', replayed: false }) };
}
