export const GROUP_SYSTEMS = ['native', 'coscheduling', 'volcano', 'kueue', 'kai'] as const;
/** The system that defines a group. */
export type GroupSystem = (typeof GROUP_SYSTEMS)[number];
/** Whether a group's members must be placed together. */
export type GroupPolicy = 'gang' | 'basic';

/** How a Pod names its group. */
export interface GroupLink {
  system: GroupSystem;
  /** The name of the group's object. */
  name: string;
  /** Kubernetes 1.35 only: which of the Workload's gangs, and which copy of it. */
  gang?: string;
  replica?: string;
  /** The group's size, where the Pod itself states it. */
  size?: number;
}

/** What a queue says of a group. `Quota` and `Queued` both mean that it is not admitted. */
export type Admission = 'Admitted' | 'Quota' | 'Queued';
