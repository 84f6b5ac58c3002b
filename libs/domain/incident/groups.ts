import { type GroupEntry, type GroupReason, isWaiting } from '../group/model.js';
import { groupLink, type NameLookup, nameOf } from '../story/name-lookup.js';
import { groupCause } from '../story/sentences.js';
import { type Part, quoted, say } from '../story/words.js';
import { addSeconds, type Instant, secondsBetween } from '../time.js';
import type { Trouble } from './trouble.js';

/** A queue says that it evicts a group, and the group fails once its members have been told to stop. */
const SAID_WITHIN_SECONDS = 60;
/** Kueue says this of every group that it has not admitted. */
const ABOUT_PODS = /^Not all pods are ready/;

/** A group's changes of state, as runs that are each a wait with what ended it, or one failure. */
export function troubledRuns(entries: readonly GroupEntry[]): GroupEntry[][] {
  const runs: GroupEntry[][] = [];
  for (const [index, entry] of entries.entries()) {
    if (index > 0 && isWaiting(entries[index - 1]!.state!)) runs.at(-1)!.push(entry);
    else if (isWaiting(entry.state!) || entry.state === 'Failed') runs.push([entry]);
  }
  return runs;
}

/** The update in which its system gave the reason for a run. */
export function saidOf(run: readonly GroupEntry[], updates: readonly GroupEntry[]): GroupEntry | undefined {
  const last = run.at(-1)!;
  const from = last.state === 'Failed' ? addSeconds(last.at, -SAID_WITHIN_SECONDS) : addSeconds(run[0]!.at, -1);
  const held = updates.filter(
    ({ at, admission, message = '' }) =>
      admission !== 'Admitted' && !ABOUT_PODS.test(message) && at >= from && (isWaiting(last.state!) || at <= last.at),
  );
  if (last.state !== 'Failed') return held.findLast(({ at }) => isWaiting(last.state!) || at < last.at);
  return last.reason === 'Preempted' || last.reason === 'Evicted'
    ? (held.findLast(({ preemptorUid }) => preemptorUid) ?? held.at(-1))
    : undefined;
}

/** The reason for which a group waited longest. */
export function groupReason({ entries }: Trouble<'group'>, now: Instant): GroupReason | undefined {
  const spans = entries.flatMap(({ state, reason, at }, index) =>
    reason && isWaiting(state!) ? { reason, seconds: secondsBetween(at, entries[index + 1]?.at ?? now) } : [],
  );
  return spans.sort((a, b) => b.seconds - a.seconds)[0]?.reason as GroupReason | undefined;
}

export function groupFailureWords({ group, entries, said }: Trouble<'group'>, nameLookup: NameLookup): Part {
  const { state, reason, failedMember } = entries.at(-1)!;
  if (state !== 'Failed') return undefined;
  const who = say`Group ${groupLink(group)}`;
  if (said?.preemptorUid) return say`${who} was preempted by ${nameOf(nameLookup, said.preemptorUid)}`;
  if (reason === 'MemberFailed' && failedMember) return say`${who} failed with its member ${failedMember.name}`;
  return (
    reason &&
    say`${who} failed: ${groupCause(reason as GroupReason)}${reason === 'Evicted' && said?.message && `. Its system said ${quoted(said.message)}`}`
  );
}

export function groupWaitWords(trouble: Trouble<'group'>, now: Instant): Part {
  const { group, entries, said } = trouble;
  const reason = groupReason(trouble, now);
  const message = entries.at(-1)!.state !== 'Failed' && said?.message;
  if (message) return say`Group ${groupLink(group)} waited, and its system said ${quoted(message)}`;
  return reason && say`Group ${groupLink(group)} waited: ${groupCause(reason)}`;
}
