// Alertmanager keeps an alert only for as long as it is told again.
import { type Instant, secondsBetween } from '../time.js';

/** How often a firing alert is sent again. */
export const RENEW_SECONDS = 60;
/** How long an alert outlives its last renewal, so that a restart of podtrail does not resolve it. */
export const ALERT_LIFE_SECONDS = 900;
/** How long the alert of a single deed fires, which has no end to wait for. */
export const DEED_SECONDS = 900;
/** After this long without word of its cluster, a trouble is no longer said to go on. */
export const UNHEARD_SECONDS = 86_400;

export interface Course {
  /** Its trouble was going on when the target first took it. */
  lasting: boolean;
  /** The cluster time, if its trouble was still going on then. */
  ongoingAt: Instant | null;
  sentAt: Instant | null;
}

export const goesOn = ({ ongoingAt }: Course, now: Instant): boolean =>
  ongoingAt !== null && secondsBetween(ongoingAt, now) <= UNHEARD_SECONDS;

export const isFiring = (course: Course, now: Instant): boolean =>
  goesOn(course, now) || (!course.lasting && secondsBetween(course.sentAt ?? now, now) < DEED_SECONDS);
