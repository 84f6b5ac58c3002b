import type { ClusterState } from '../replay/model.js';
import { mayLack } from './causes/before-nodes.js';
import type { Diagnosis } from './diagnose.js';
import { causeWith } from './model.js';

const UNSURE = causeWith('Other', 'the Pods of that time are not all on record');

/** Where no scheduler checks it, a replay that may lack Pods cannot say that there was room, or that some Pod was not there. */
export function unlessUnsure(diagnosis: Diagnosis, state: ClusterState): Diagnosis {
  const { check, cause } = diagnosis;
  const restsOnAbsence = !cause || cause.kind === 'PodAffinity' || cause.kind === 'Spread';
  const isUnsure = check === 'unchecked' && restsOnAbsence && mayLack(state, 'pods');
  return isUnsure ? { ...diagnosis, cause: UNSURE, replayed: false, inTheWay: [] } : diagnosis;
}
