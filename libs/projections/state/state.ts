import type { Candidate } from '../../domain/replay/model.js';
import type { Moment } from '../../domain/state/moment.js';
import type { Sql } from '../../db/sql.js';
import { loadHistory } from './history.js';
import type { StoredState } from './names.js';

/** The cluster at a moment, without the candidate, and with the objects that placing it depends on. */
export async function stateAt(sql: Sql, cluster: string, moment: Moment, candidate: Candidate): Promise<StoredState> {
  return (await loadHistory(sql, cluster, [{ moment, candidate }])).stateAt(moment, candidate);
}
