// A gang is folded with all of its members at hand, so these types hold only what the fold reads of each.
import type { Entry } from '../entry.js';
import type { PodSummary } from '../pod/model.js';
import type { FitReport } from './fits.js';
import type { GroupLink } from './observation.js';

export const MEMBER_DETAILS = [
  'inferred',
  'gates',
  'message',
  'blocker',
  'source',
  'triggered',
  'reason',
  'phase',
  'preemptorUid',
  'preemptorInferred',
] as const;

export type MemberDetails = Pick<Entry, (typeof MEMBER_DETAILS)[number]>;

export type MemberEntry = Pick<Entry, 'id' | 'kind' | 'at' | 'timeSource' | 'observations'> & MemberDetails;

export type MemberPod = Pick<
  PodSummary,
  'uid' | 'cluster' | 'namespace' | 'name' | 'node' | 'priority' | 'owner' | 'requests'
>;

export interface Member {
  pod: MemberPod;
  entries: readonly { entry: MemberEntry; rv: string }[];
  link: GroupLink;
  fitReports: readonly FitReport[];
}
