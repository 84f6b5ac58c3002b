import type { Candidate } from '../../domain/replay/model.js';
import type { Moment } from '../../domain/state/moment.js';
import type { Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { versionAfter } from '../nodes/witnesses.js';
import { loadHistory } from './history.js';
import type { StoredState } from './names.js';

/**
 * An instant that somebody asks about. A saved watch leaves no time for a removal, but its version may show that it came
 * later. This rests on every Pod, so it is for answers, not for what a projection stores.
 */
export async function momentAt(sql: Sql, cluster: string, at: Instant): Promise<Moment> {
  return { at, rv: null, laterRv: await versionAfter(sql, cluster, at) };
}

/** The cluster at a moment, without the candidate, and with the objects that placing it depends on. */
export async function stateAt(sql: Sql, cluster: string, moment: Moment, candidate: Candidate): Promise<StoredState> {
  return (await loadHistory(sql, cluster, [{ moment, candidate }])).stateAt(moment, candidate);
}
