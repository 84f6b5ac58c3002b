import type { ObservationOf } from '../observation.js';
import type { Candidate } from '../replay/model.js';

/** A Pod, or the Pods of a workload, that a manifest asks for. */
export interface ProposedWorkload {
  kind: string;
  name: string;
  pod: Candidate;
  /** Null for a DaemonSet. */
  replicas: number | null;
  /** Those of the Pod's `volumeClaims` that stand for a claim of each replica's own. */
  templates: string[];
  /** Its ephemeral volumes and templates of resource claims, which `pod` leaves out. */
  assumed: string[];
}

export type ProposedObject = ObservationOf<'claim' | 'volume' | 'storageClass' | 'resourceClaim'>;

/** What a manifest says that bears on placement. It holds no command, image or env value. */
export interface Proposal {
  workloads: ProposedWorkload[];
  objects: ProposedObject[];
}
