import { groupBy } from '../collections.js';
import { compareText } from '../order.js';
import type { Window } from '../responses.js';
import { addSeconds, type Instant, NEVER } from '../time.js';
import { secondsWithin, touches } from '../wait/main-blocker.js';
import type { Stretch } from '../wait/spans.js';
import type { Holdup } from './holdups.js';
import { isSettled, type Level, missingAt } from './levels.js';
import type { Shortfall } from './model.js';
import { overlaps, type Run, runsOf } from './runs.js';

/** In seconds. Pods that have their nodes may take this long to start without that being news. */
const USUAL_START = 120;
/** In seconds. A workload's status follows its Pods a little late. */
const STATUS_LAG = 2;

export interface Span {
  window: Window;
  /** Whatever still lasts is measured up to here. */
  now: Instant;
}

type Step = Level & Stretch;

const stepsOf = (levels: readonly Level[]): Step[] =>
  levels.map((level, index) => ({ ...level, from: level.at, to: levels[index + 1]?.at ?? null }));

/** When fewer were ready than desired. */
export const shortRuns = (levels: readonly Level[]): Stretch[] => runsOf(stepsOf(levels).filter(missingAt), 0);

/** `steps` follow one another. Gives the longest stretch of them in which the numbers desired and ready stood still. */
function longestStandstill(steps: readonly Step[], { window, now }: Span): Step & { seconds: number } {
  const merged: Step[] = [];
  for (const step of steps) {
    const last = merged.at(-1);
    if (last && last.desired === step.desired && last.ready === step.ready) last.to = step.to;
    else merged.push({ ...step });
  }
  const timed = merged.map((step) => ({ ...step, seconds: secondsWithin([step], window, now) }));
  return timed.reduce((a, b) => (b.seconds > a.seconds ? b : a));
}

/** A scale-up or a rollout that runs into trouble may come before the last one's Pods have started. That part was routine. */
function parted(run: Run<Step>, trouble: Stretch | undefined): (Run<Step> & { troubled: boolean })[] {
  if (!trouble) return [{ ...run, troubled: false }];
  const { members } = run;
  const latest = addSeconds(trouble.from, 2 * STATUS_LAG);
  const cut = members.findLastIndex((step, index) => {
    const before = members[index - 1];
    return (
      before &&
      step.from <= latest &&
      ((step.desired ?? 0) > (before.desired ?? 0) || (step.rolling && !before.rolling))
    );
  });
  if (cut < 0 || members[cut]!.from >= (trouble.to ?? NEVER)) return [{ ...run, troubled: true }];
  const at = members[cut]!.from;
  return [
    { from: run.from, to: at, members: members.slice(0, cut), troubled: false },
    { from: at, to: run.to, members: members.slice(cut), troubled: true },
  ];
}

/** `troubles` are what is known to have held it up or set it back. A Job's Pods need never become ready. */
export function shortfallsOf(
  levels: readonly Level[],
  troubles: readonly Stretch[],
  ofJobs: boolean,
  span: Span,
): Shortfall[] {
  const { window, now } = span;
  const troubled = runsOf(troubles, STATUS_LAG);
  const unsettled = stepsOf(levels).filter((step) => !isSettled(step));
  return runsOf(unsettled, 0)
    .flatMap((run) =>
      parted(
        run,
        troubled.find((trouble) => overlaps(trouble, run)),
      ),
    )
    .filter((run) => touches(run, window))
    .map((run): Shortfall => {
      const members = run.members.filter((step) => touches(step, window));
      const still = longestStandstill(members, span);
      const short = members.filter((step) => missingAt(step) > 0);
      return {
        from: run.from,
        to: run.to,
        estimated: run.members[0]!.estimated,
        seconds: secondsWithin([run], window, now),
        shortSeconds: secondsWithin(short, window, now),
        standstill: { from: still.from, to: still.to, seconds: still.seconds },
        desired: still.desired,
        ready: still.ready,
        missing: missingAt(still),
        mostMissing: members.reduce((most, step) => Math.max(most, missingAt(step)), 0),
        rollout: members.some(({ rolling }) => rolling),
        routine: !run.troubled && (ofJobs || still.seconds < USUAL_START),
      };
    });
}

/** The most Pods that were held up at once. */
function mostAtOnce(holdups: readonly Holdup[]): number {
  const ofPods = holdups.filter(({ podUid }) => podUid !== null);
  const steps = [...groupBy(ofPods, ({ podUid }) => podUid).values()]
    .flatMap((own) => runsOf(own, 0))
    .flatMap(({ from, to }) => [{ at: from, by: 1 }, ...(to ? [{ at: to, by: -1 }] : [])])
    .sort((a, b) => compareText(a.at, b.at) || a.by - b.by);
  let [held, most] = [0, 0];
  for (const { by } of steps) most = Math.max(most, (held += by));
  return most;
}

/** Without its object, how many Pods it wanted is unknown. What is known is when some were held up. */
export function shortfallsShownBy(holdups: readonly Holdup[], { window, now }: Span): Shortfall[] {
  return runsOf(holdups, STATUS_LAG)
    .filter((run) => touches(run, window))
    .map(({ from, to, members }) => {
      const [seconds, missing] = [secondsWithin([{ from, to }], window, now), mostAtOnce(members)];
      const unknown = { desired: null, ready: null, shortSeconds: 0, rollout: false };
      const standstill = { from, to, seconds };
      return {
        ...unknown,
        from,
        to,
        estimated: false,
        seconds,
        standstill,
        missing,
        mostMissing: missing,
        routine: false,
      };
    });
}
