import { compareText } from '../order.js';
import { addSeconds, type Instant, later } from '../time.js';
import type { Stretch } from '../wait/spans.js';

export interface Run<Member> extends Stretch {
  /** Oldest first. */
  members: Member[];
}

export const overlaps = (a: Stretch, b: Stretch): boolean =>
  (b.to === null || a.from < b.to) && (a.to === null || b.from < a.to);

/** Joins the stretches that overlap, or that lie at most `seconds` apart. */
export function runsOf<Member extends Stretch>(
  stretches: readonly Member[],
  seconds: number | ((end: Instant) => number),
): Run<Member>[] {
  const runs: Run<Member>[] = [];
  const reach = (end: Instant): Instant => addSeconds(end, typeof seconds === 'number' ? seconds : seconds(end));
  for (const member of stretches.toSorted((a, b) => compareText(a.from, b.from))) {
    const last = runs.at(-1);
    if (!last || (last.to !== null && member.from > last.to && member.from > reach(last.to))) {
      runs.push({ from: member.from, to: member.to, members: [member] });
      continue;
    }
    last.members.push(member);
    last.to = last.to && member.to && later(last.to, member.to);
  }
  return runs;
}
