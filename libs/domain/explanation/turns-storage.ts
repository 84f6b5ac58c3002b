import type { DatedObject, ObjectHistory } from '../objects/model.js';
import type { PodSummary } from '../pod/model.js';
import { by } from '../story/sentences.js';
import { capital, say } from '../story/words.js';
import { instant } from '../time.js';
import { type Happening, happening, type Happenings, type StorageChange } from './turns.js';

const KINDS = new Map<string, StorageChange['kind']>([
  ['claim', 'claim'],
  ['volume', 'volume'],
  ['storageClass', 'StorageClass'],
  ['resourceClaim', 'resource claim'],
]);

function whatOf({ change, changed, object }: DatedObject): StorageChange['what'] | undefined {
  if (change === 'created') return 'created';
  if (change === 'removed' || changed.includes('terminating')) return 'deleted';
  return object.type === 'claim' && object.volume && changed.includes('volume') ? 'bound' : undefined;
}

export function storageChangesIn(histories: readonly ObjectHistory[]): StorageChange[] {
  return histories.flatMap(({ type, name, versions }) =>
    versions.flatMap((version) => {
      const { at, timeSource, actor = null, change, object } = version;
      const [kind, what] = [KINDS.get(type)!, whatOf(version)];
      if (what) return { kind, name, what, at, estimated: timeSource === 'estimated', actor };
      // A dump or a list shows when it was made, though not by whom.
      const born = change === 'found' && object.created && instant(object.created);
      return born ? { kind, name, what: 'created' as const, at: born, estimated: false, actor: null } : [];
    }),
  );
}

export function storageHappening(change: StorageChange, { namespace }: Pick<PodSummary, 'namespace'>): Happening {
  const { kind, name, what, actor } = change;
  const own = kind === 'claim' || kind === 'resource claim';
  const did = what === 'bound' ? 'got its volume' : say`was ${what}${by(actor ?? undefined)}`;
  return happening(
    'StorageChanged',
    change,
    capital(say`${own && 'its '}${kind} ${name} ${did}`),
    own ? { namespace } : {},
  );
}

/** What was missing comes first, and what follows from its making is left out. */
export function suppliedBy(changes: readonly StorageChange[], pod: Pick<PodSummary, 'namespace'>): Happenings {
  const made = (['StorageClass', 'claim', 'resource claim', 'volume'] as const).flatMap(
    (kind) => changes.findLast((change) => change.kind === kind && change.what === 'created') ?? [],
  );
  const told = made.length > 0 ? made : changes.filter(({ what }) => what === 'bound').slice(-1);
  return told.map((change) => storageHappening(change, pod));
}
