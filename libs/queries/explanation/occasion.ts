// Which moment of a Pod's life is explained, and what the replay finds there.
import { isDeepStrictEqual } from 'node:util';
import { UNDATED } from '../../domain/coverage/model.js';
import type { Entry } from '../../domain/entry.js';
import { beforeBind } from '../../domain/explanation/at-bind.js';
import { diagnose, type Said } from '../../domain/explanation/diagnose.js';
import { unreplayed } from '../../domain/explanation/unreplayed.js';
import { unlessUnsure } from '../../domain/explanation/unsure.js';
import { diagnoseOnTrial } from '../../domain/gang/trial.js';
import type { Pod } from '../../domain/responses.js';
import type { Attempt } from '../../domain/state/model.js';
import { podKey } from '../../domain/subject.js';
import { addSeconds, type Instant } from '../../domain/time.js';
import { mainCauseSpan } from '../../domain/wait/main-cause.js';
import { Entries } from '../../db/entities.js';
import type { Sql } from '../../db/sql.js';
import { entryOf, type EntryRow } from '../../projections/rows.js';
import { attemptsOf, candidateAt } from '../../projections/state/attempts.js';
import { diagnoseAttempt } from '../../projections/state/diagnose.js';
import { loadHistory } from '../../projections/state/history.js';
import { momentAt, stateAt } from '../../projections/state/state.js';
import type { Diagnosed } from './shown.js';

/** Its bind, gates and cancellation, and the failure that stood at $2; without that, the first with its main blocker. */
const TELLING = `
  SELECT ${Entries.select()} FROM entries WHERE subject = $1::uuid AND (kind IN ('Bound', 'Ungated', 'Cancelled') OR id = (
    SELECT id FROM entries WHERE subject = $1::uuid AND kind = 'FilterFailed' AND coalesce(at <= $2::timestamptz, true)
    ORDER BY CASE WHEN $2 IS NULL THEN (detail -> 'blocker' ->> 'text' IS NOT DISTINCT FROM $3)::int ELSE ordinal END DESC, ordinal
    LIMIT 1))
  ORDER BY ordinal`;

/** No version is older than this, so the first stands for it. */
const AT_CREATION = { at: UNDATED, rv: null };

export interface Occasion {
  at: Instant;
  /** The failure or the bind of that very instant. */
  entry?: Entry;
  /** The failure that still stood then, if it was an earlier one. */
  standing?: Entry;
  /** It is about its time behind gates, which may have ended within the same second. */
  gated?: boolean;
  entries: Entry[];
}

export const lastKnownAt = (pod: Pod): Instant => addSeconds(pod.createdAt, pod.minWaitSeconds);

export const isWaitingAt = ({ createdAt, waitEndedAt }: Pod, at: Instant): boolean =>
  at >= createdAt && (waitEndedAt === null || at <= waitEndedAt);

/** `latest` stands in for the end of a wait that goes on, so that all pages are about one instant. */
export async function occasionOf(
  sql: Sql,
  pod: Pod,
  asked: Instant | undefined,
  latest = lastKnownAt(pod),
): Promise<Occasion> {
  const span = mainCauseSpan(pod, {}, lastKnownAt(pod));
  const isUntried = (span?.kind === 'Gated' || span?.kind === 'NoScheduler') && span.to === null;
  const at = asked ?? (isUntried ? latest : span?.at);
  const params = [podKey(pod.cluster, pod.uid), at ?? null, pod.blocker?.text ?? null];
  const entries = (await sql.query<EntryRow>(TELLING, params)).map(entryOf);
  const [failure, bind] = ['FilterFailed', 'Bound'].map((kind) => entries.find((entry) => entry.kind === kind));
  if (at === undefined) {
    const entry = failure ?? bind;
    return { at: entry?.at ?? latest, entry, entries };
  }
  if (!asked && !isUntried && span?.kind === 'Gated') return { at, gated: true, entries };
  const entry = [failure, bind].find((own) => own?.at === at);
  return { at, entry, standing: !entry && isWaitingAt(pod, at) ? failure : undefined, entries };
}

/** Only the record's own verdict is trusted here, since a Pod that is new may only be waiting its turn. */
const schedulerOf = ({ cause, causes }: Pod): Pick<Said, 'schedulerActs'> =>
  cause && causes.some(({ kind }) => kind === 'NoScheduler') ? { schedulerActs: false } : {};

async function atAttempt(sql: Sql, pod: Pod, attempt: Attempt): Promise<Diagnosed> {
  const history = await loadHistory(sql, pod.cluster, [attempt]);
  return { candidate: attempt.candidate, ...diagnoseAttempt(history, attempt, schedulerOf(pod)) };
}

async function atEntry(sql: Sql, pod: Pod, entry: Entry): Promise<Diagnosed | undefined> {
  const [attempt] = await attemptsOf(sql, [{ cluster: pod.cluster, uid: pod.uid, entry }]);
  return attempt && atAttempt(sql, pod, attempt);
}

/** An earlier failure is a check only if the nodes still count as they did when it was written. */
async function atInstant(sql: Sql, pod: Pod, { at, standing, gated }: Occasion): Promise<Diagnosed | undefined> {
  const moment = await momentAt(sql, pod.cluster, at);
  const candidate = await candidateAt(sql, pod.cluster, pod.uid, gated ? AT_CREATION : moment);
  if (!candidate) return undefined;
  if (standing?.lastAt === at) {
    const { reasons = [], totalNodes = null, preemption = null } = standing;
    return atAttempt(sql, pod, { moment, candidate, failure: { reasons, totalNodes, preemption }, node: null });
  }
  const state = await stateAt(sql, pod.cluster, moment, candidate);
  const against = (failure: Entry | null): Diagnosed => ({
    candidate,
    state,
    diagnosis: unlessUnsure(diagnose(candidate, state, { failure, ...schedulerOf(pod) }), state),
  });
  const checked = against(standing ?? null);
  if (!standing || checked.diagnosis.check !== 'differs') return checked;
  const then = await atEntry(sql, pod, standing);
  const tried = then?.state.onTrial && diagnoseOnTrial(candidate, state, { failure: standing });
  if (tried) return { candidate, ...tried };
  return isDeepStrictEqual(then?.diagnosis.differences, checked.diagnosis.differences) ? checked : against(null);
}

export async function diagnoseOccasion(sql: Sql, pod: Pod, occasion: Occasion): Promise<Diagnosed> {
  const { at, entry, standing } = occasion;
  const found = entry ? await atEntry(sql, pod, entry) : await atInstant(sql, pod, occasion);
  if (found && entry?.kind === 'Bound')
    return { ...found, diagnosis: beforeBind(found.diagnosis, found.state, pod), boundTo: pod.node };
  return found ?? unreplayed(pod, at, entry?.kind === 'FilterFailed' ? entry : standing);
}
