import type { EntryKind, TimeSource } from '../entry.js';
import { derivedId } from '../ids.js';
import type { EventVersion, GroupVersion, Recorded } from '../observation.js';
import { compareText, compareVersions } from '../order.js';
import { type Instant, instant } from '../time.js';
import type { FitReport } from './fits.js';
import type { JobCourse } from './jobs.js';
import type { Member, MemberEntry } from './member.js';
import type { GroupEntry } from './model.js';
import type { Report } from './reports.js';

type Happening =
  | { what: 'member'; member: Member; entries: readonly MemberEntry[]; fits?: boolean }
  | { what: 'version'; version: GroupVersion; entry: GroupEntry | null }
  | { what: 'removal'; entry: GroupEntry }
  | { what: 'event'; entry: GroupEntry; anchor?: string }
  | { what: 'job'; uid: string; report: Report; entry?: undefined }
  /** Its queue changed. */
  | { what: 'queue'; entry?: undefined };

/** One step of a group's history. The state is judged after each. */
export type GroupEvent = Happening & {
  rv: string;
  /** It happened exactly at `rv`. Otherwise `rv` is only near, and its time says more. */
  firm: boolean;
  /** Null if nothing dates it. */
  at: Instant | null;
  timeSource: TimeSource;
  observations: string[];
};

/** These can come from an Event or a request, long after the version that they sit behind. */
const UNVERSIONED = new Set<EntryKind>([
  'FilterFailed',
  'ScaleUp',
  'StartBlocked',
  'Preempted',
  'Evicted',
  'WriteConflict',
  'UpdateRejected',
  'EvictionRefused',
]);

type MemberEvent = GroupEvent & { what: 'member' };

/** A report comes after all else of its version. An Event's can come much later, so its time places it. */
function addFitReport(groupEvents: MemberEvent[], member: Member, { fromEvent, ...report }: FitReport): void {
  const { rv, at } = report;
  const last = groupEvents.findLastIndex(
    (other) =>
      (other.rv !== '0' && compareVersions(other.rv, rv) <= 0) || (fromEvent && other.at !== null && other.at <= at!),
  );
  const firm = !fromEvent && last >= 0 && groupEvents[last]!.rv !== rv;
  groupEvents.splice(Math.max(last, 0) + 1, 0, { what: 'member', member, entries: [], firm, ...report });
}

export function memberEvents(member: Member): GroupEvent[] {
  const groupEvents: MemberEvent[] = [];
  const firstRv = member.entries[0]?.rv ?? '0';
  // A Pod that was first seen late has its whole past at one version.
  const seenLate = member.entries.some(({ entry, rv }, index) => index > 0 && rv === firstRv && entry.kind !== 'Gated');
  let usedRv = seenLate ? firstRv : '0';
  for (const { entry, rv } of member.entries) {
    const firm = rv !== usedRv && !entry.inferred && !UNVERSIONED.has(entry.kind);
    if (firm) usedRv = rv;
    const last = groupEvents.at(-1);
    // Gates can only be set at creation, so no member is ever ungated before it is gated.
    if (last && (entry.kind === 'Gated' ? groupEvents.length === 1 : last.rv === rv && last.at === entry.at)) {
      // Not `push`, which reserves room for sixteen more.
      last.entries = last.entries.concat(entry);
      last.firm ||= firm && last.rv === rv;
      last.observations = [...new Set([...last.observations, ...entry.observations])];
    } else {
      const { at, timeSource, observations } = entry;
      groupEvents.push({ what: 'member', member, entries: [entry], rv, firm, at, timeSource, observations });
    }
  }
  for (const report of member.fitReports) addFitReport(groupEvents, member, report);
  return groupEvents;
}

/** A dump shows a job's report in a later version than the one that made it, so its time has a say too. */
export function jobEvents(uid: string, { reports }: JobCourse): GroupEvent[] {
  return reports.map(({ rv, at, timeSource, observations, ...report }) => ({
    ...{ what: 'job', uid, report, firm: false },
    ...{ rv, at, timeSource, observations },
  }));
}

/** One history for each Event, however often it recurred. */
export function kubeEvents(groupId: string, events: readonly Recorded<EventVersion>[]): GroupEvent[][] {
  const sorted = events.toSorted(
    (a, b) =>
      compareText(a.observation.uid, b.observation.uid) ||
      (a.observation.count ?? 1) - (b.observation.count ?? 1) ||
      compareText(a.id, b.id),
  );
  const histories: GroupEvent[][] = [];
  let first: Recorded<EventVersion> | undefined;
  for (const [index, last] of sorted.entries()) {
    first ??= last;
    const { uid, regarding, reason, message, firstAt, lastAt, count = 1 } = last.observation;
    if (sorted[index + 1]?.observation.uid === uid) continue;
    const time = first.observation.firstAt ?? firstAt ?? lastAt;
    const observations = [...new Set([first.id, last.id])];
    first = undefined;
    if (!time) continue;
    const dated = { at: instant(time), timeSource: 'cluster', observations } as const;
    const id = derivedId(groupId, 'GroupEvent', uid);
    const entry: GroupEntry = {
      id,
      kind: 'GroupEvent',
      ...dated,
      reason,
      message,
      count,
      lastAt: instant(lastAt ?? time),
    };
    histories.push([{ what: 'event', entry, anchor: regarding.rv, rv: '0', firm: false, ...dated }]);
  }
  return histories;
}
