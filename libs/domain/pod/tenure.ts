// What a Pod's fold notes in order to tell when it held which node. All of it is bounded, because a checkpoint stores it.
import type { Entry } from '../entry.js';
import { type Change, knownVersion } from '../state/moment.js';
import type { Tenancy } from '../state/model.js';
import { isUndated } from './doubts.js';
import type { PendingEntry } from './state.js';
import { Basis } from './time-evidence.js';

/** Only a write war has more. Its first nominations are then left out. */
const MAX_NOMINATIONS = 32;

/** What the entries tell. */
export interface Tenure {
  nominations?: Pick<Tenancy, 'node' | 'role' | 'from' | 'to'>[];
  terminating?: Change;
  ended?: Change;
}

function changeOf(entry: Entry, pendingEntry: PendingEntry): Change {
  const { reported, unwatched, inferred, timeEvidence } = pendingEntry;
  // Such an entry only sits before or after the version whose number it has. Of a nomination only the source is inferred.
  const isBeside = [reported, unwatched, inferred && entry.kind !== 'Nominated'].includes(true);
  const rv = isBeside ? null : knownVersion(pendingEntry.rv);
  const loose = rv !== null && (isUndated(entry, pendingEntry) || timeEvidence?.basis === Basis.kubelet);
  return loose ? { at: entry.at, rv, loose } : { at: entry.at, rv };
}

export function noteTenure(tenure: Tenure, entry: Entry, pendingEntry: PendingEntry): void {
  const { kind, node, source } = entry;
  const standing = tenure.nominations?.at(-1);
  if (standing?.to === null && (kind === 'Nominated' || kind === 'NominationCleared'))
    standing.to = changeOf(entry, pendingEntry);
  if (kind === 'Finished' || kind === 'Rejected' || kind === 'Deleted') tenure.ended ??= changeOf(entry, pendingEntry);
  if (kind === 'Terminating') tenure.terminating ??= { at: entry.at, rv: changeOf(entry, pendingEntry).rv };
  if (kind === 'Nominated' && node !== undefined && !tenure.ended) {
    const role = source === 'binding' && !entry.inferred ? 'reserved' : 'nominated';
    const nominations = (tenure.nominations ??= []);
    if (nominations.push({ node, role, from: changeOf(entry, pendingEntry), to: null }) > MAX_NOMINATIONS)
      nominations.shift();
  }
}
