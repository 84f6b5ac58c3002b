// A controller often acts before it says why: Volcano deletes a job's Pods, and only then writes its phase. So an event
// is judged with the next few in view.
import type { GroupVersion } from '../observation.js';
import { type Instant, secondsBetween } from '../time.js';
import { FOLLOWING_SECONDS } from './member-set.js';
import type { Member } from './member.js';
import type { DatedEvent } from './merge.js';
import { type Report, reportsIn } from './reports.js';

/** `job` is the uid of the job that made the report, unless the group's own object did. */
export type Reported = Report & { at: Instant; job?: string; observations: string[] };

export interface Outlook {
  /** Those that the event itself makes. */
  reports: readonly Reported[];
  /** The next report, if no member joins before it. */
  report?: Reported;
  /** The next member to join, if the object is not removed before. */
  joiner?: Member;
  /** The object is removed before another member joins. */
  removal?: boolean;
  /** The next object of its name, if no member joins before the removal of this one. */
  successor?: GroupVersion;
}

const NONE: readonly Reported[] = [];

export const isSoon = (from: Instant, to: Instant): boolean => secondsBetween(from, to) <= FOLLOWING_SECONDS;

function reportsOf(groupEvents: readonly DatedEvent[]): (readonly Reported[])[] {
  let previous: GroupVersion | undefined;
  return groupEvents.map((groupEvent) => {
    const { at, observations } = groupEvent;
    if (groupEvent.what === 'job') return [{ ...groupEvent.report, at, observations, job: groupEvent.uid }];
    if (groupEvent.what !== 'version') return NONE;
    const reports = reportsIn(groupEvent.version, previous?.uid === groupEvent.version.uid ? previous : undefined);
    previous = groupEvent.version;
    return reports.map((report) => ({ ...report, at, observations }));
  });
}

/** One for each event. Most are the same object as their neighbour's, since a large gang has many events. */
export function outlooksOf(groupEvents: readonly DatedEvent[]): Outlook[] {
  const reports = reportsOf(groupEvents);
  const firsts = new Map<Member, DatedEvent>();
  for (const each of groupEvents) if (each.what === 'member' && !firsts.has(each.member)) firsts.set(each.member, each);
  const outlooks: Outlook[] = [];
  let ahead: Outlook = { reports: NONE };
  let nextVersion: GroupVersion | undefined;
  for (let index = groupEvents.length - 1; index >= 0; index--) {
    const [groupEvent, own] = [groupEvents[index]!, reports[index]!];
    outlooks.push(own.length > 0 ? { ...ahead, reports: own } : ahead);
    if (own.length > 0) ahead = { ...ahead, report: own[0] };
    if (groupEvent.what === 'version') nextVersion = groupEvent.version;
    else if (groupEvent.what === 'removal') {
      ahead = { reports: NONE, report: ahead.report, removal: true, successor: nextVersion };
      outlooks[outlooks.length - 1] = ahead;
    } else if (groupEvent.what === 'member' && firsts.get(groupEvent.member) === groupEvent) {
      ahead = { reports: NONE, joiner: groupEvent.member };
    }
  }
  return outlooks.reverse();
}
