import type { Coverage } from '../coverage/model.js';
import type { Explanation } from '../explanation/responses.js';
import type { Pod } from '../responses.js';
import { plural } from '../text.js';
import { addSeconds } from '../time.js';
import { secondsWithin } from '../wait/main-blocker.js';
import { causeKey, isTelling, PROMPT } from '../wait/model.js';
import type { Stretch } from '../wait/spans.js';
import { stillWaiting, waitingWhenLastSeen } from './caveats.js';
import { podLink } from './name-lookup.js';
import { waitWords } from './waits.js';
import { dated, type Phrase, say, stopped } from './words.js';

export type Verdict = Pick<Explanation, 'at' | 'cause' | 'check' | 'replayed' | 'funnel' | 'coverage'>;

const spentBy = (pod: Pod, spans: readonly Stretch[]): number =>
  secondsWithin(spans, {}, addSeconds(pod.createdAt, pod.minWaitSeconds));

/** Whether the cause is the thing to say first. Where the scheduler counted otherwise, only what its words show is. */
export function leads(
  pod: Pod,
  {
    cause,
    check,
    replayed,
    queued,
  }: Pick<Pod, 'cause'> & Pick<Verdict, 'check' | 'replayed'> & Partial<Pick<Explanation, 'queued'>>,
): boolean {
  if (queued) return true;
  if (!isTelling(cause) || (check === 'differs' && replayed)) return false;
  const forGroup = spentBy(
    pod,
    pod.phases.filter(({ phase }) => phase === 'group'),
  );
  return (
    forGroup < PROMPT ||
    forGroup <=
      spentBy(
        pod,
        pod.causes.filter((span) => causeKey(span) === causeKey(cause)),
      )
  );
}

export function pendingLead(pod: Pod, coverage: Coverage): string {
  if (pod.waitSeconds !== null) return stillWaiting(pod.waitSeconds, coverage);
  if (pod.waitEndedAt && pod.lastSignAt) return waitingWhenLastSeen(pod.waitEndedAt, pod.minWaitSeconds);
  return `was pending, and had waited ${waitWords(pod)}`;
}

/** "waited 1m13s: its spread rule allowed only…". It says so if that cause was not all of the wait. */
export function waitedFor(pod: Pod, cause: NonNullable<Pod['cause']>, coverage: Coverage): Phrase {
  const lead = pod.outcome === 'Pending' ? pendingLead(pod, coverage) : `waited ${waitWords(pod)}`;
  const own = spentBy(
    pod,
    pod.causes.filter((span) => causeKey(span) === causeKey(cause)),
  );
  const isPartly = own > 0 && own + PROMPT < pod.minWaitSeconds / 2;
  const link = isPartly
    ? ', partly because'
    : own > 0 && spentBy(pod, pod.causes) - own >= 1
      ? ', mostly because'
      : ':';
  return say`${lead}${pod.outcome === 'Cancelled' && ' and was never bound'}${link} ${cause.message}`;
}

/** `atInstant` is for an instant that the caller chose, which says nothing of the wait as a whole. */
export function explanationHeadline(pod: Pod, verdict: Verdict, atInstant: boolean): string {
  const { at, cause, check, funnel, coverage } = verdict;
  const [name, then] = [podLink(pod), `At ${dated(at)}`];
  const isUnsure = cause?.kind === 'Other' && check === 'unchecked' && (atInstant || pod.failedAttempts === 0);
  const isBlind = isUnsure || (!cause && !funnel[0]?.nodes);
  if (isBlind) return stopped(say`Too little is on record to replay the scheduler's filters for ${name}`).text;
  if (cause && !atInstant && (leads(pod, verdict) || cause.kind === 'Other'))
    return stopped(say`${name} ${waitedFor(pod, cause, coverage)}`).text;
  if (cause) return stopped(say`${then}, no node was open to ${name}: ${cause.message}`).text;
  if (pod.node && funnel.at(-1)!.nodes === 0)
    return stopped(say`${name} was bound to ${pod.node}, although the replay leaves it no node`).text;
  const when = !atInstant && pod.boundAt ? 'Just before its bind' : then;
  return stopped(say`${when}, ${funnel.at(-1)!.nodes} of ${plural(funnel[0]!.nodes, 'node')} could take ${name}`).text;
}
