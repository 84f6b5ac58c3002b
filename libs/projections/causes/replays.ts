// Replays many attempts with few readings of the cluster.
import { groupBy } from '../../domain/collections.js';
import type { CauseKind, PodCause } from '../../domain/explanation/model.js';
import { compareText } from '../../domain/order.js';
import type { Attempt } from '../../domain/state/model.js';
import { becauseOf } from '../../domain/story/cause-counts.js';
import { toMicros } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { diagnoseAttempt } from '../state/diagnose.js';
import { loadHistory } from '../state/history.js';
import { besideEarlierLives } from './earlier-lives.js';

/** A reading holds every change within its stretch, so this bounds its size in a busy cluster. */
export const STRETCH_SECONDS = 600;

/** The messages of these say which Pods of the same namespace were in the way. */
const NAME_PODS: readonly (CauseKind | undefined)[] = ['PodAffinity', 'PodAntiAffinity', 'Spread', 'PortTaken'];

const stretchOf = ({ moment }: Attempt): number => Math.floor(toMicros(moment.at) / 1e6 / STRETCH_SECONDS);

/** The cause of each, in the same order. */
export async function replayAll(sql: Sql, cluster: string, attempts: readonly Attempt[]): Promise<(PodCause | null)[]> {
  const causes = new Map<Attempt, PodCause | null>();
  const inTime = attempts.toSorted((a, b) => compareText(a.moment.at, b.moment.at));
  for (const near of groupBy(inTime, (attempt) => String(stretchOf(attempt))).values()) {
    const history = await loadHistory(sql, cluster, near);
    for (const attempt of near) causes.set(attempt, diagnoseAttempt(history, attempt).diagnosis.cause);
  }
  const naming = attempts.filter((attempt) => NAME_PODS.includes(causes.get(attempt)?.kind));
  for (const attempt of await besideEarlierLives(sql, cluster, naming)) {
    const cause = causes.get(attempt)!;
    causes.set(attempt, { ...cause, message: becauseOf(cause) });
  }
  return attempts.map((attempt) => causes.get(attempt) ?? null);
}
