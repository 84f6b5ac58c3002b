/** Why a group waited. */
export type GroupCauseKind =
  | 'QueueMissing'
  | 'QueueStopped'
  | 'OverQuota'
  | 'QuotaInUse'
  | 'ClusterFull'
  | 'Behind'
  | 'AdmissionCheck'
  | 'Backoff'
  | 'Refused'
  | 'NotAdmitted'
  | 'Members'
  | 'Nodes'
  | 'Scheduler';

/** Why a group waited. */
export interface GroupCause {
  kind: GroupCauseKind;
  /** A clause that can follow "it waited:", with no full stop. */
  message: string;
  queue: string | null;
  flavor: string | null;
  resource: string | null;
}
