import { readingsOf, type Reading } from '../story/target.js';
import type { Printed } from './model.js';

/** A Deployment names each ReplicaSet after itself and a hash. */
function isOf(kind: string, name: string, reading: Reading): boolean {
  const asks = (wanted: string): boolean => (reading.kind ?? wanted).toLowerCase() === wanted.toLowerCase();
  if (asks(kind) && name === reading.name) return true;
  return kind === 'ReplicaSet' && asks('Deployment') && name.replace(/-[a-z\d]{6,10}$/, '') === reading.name;
}

function fits({ kind, namespace, name, owner, events }: Printed, reading: Reading): boolean {
  if (name === undefined || (namespace && reading.namespace && namespace !== reading.namespace)) return false;
  if (reading.type === 'pod') return kind === 'Pod' && name === reading.name;
  if (kind === 'Pod') return reading.type === 'workload' && !!owner && isOf(owner.kind, owner.name, reading);
  if (events.length === 0) return false;
  return reading.type === 'group' ? kind === 'PodGroup' && name === reading.name : isOf(kind, name, reading);
}

/** A description has the Events too, and only those of its own Pod. Of two alike, the later in the text is the newer. */
function distinct(found: readonly Printed[]): Printed[] {
  const described = found.filter(({ description }) => description);
  const covered = ({ name, namespace, description }: Printed): boolean =>
    !description &&
    described.some((other) => other.name === name && (namespace ?? other.namespace) === other.namespace);
  const kept = found.filter((each) => !covered(each));
  return [...new Map(kept.map((each) => [`${each.namespace}/${each.kind}/${each.name}`, each])).values()];
}

/** What a target means: a Pod, or a workload and its Pods. A bare name may be in several namespaces. */
export function printedFor(all: readonly Printed[], asked: { target: string; namespace?: string }): Printed[] {
  const node = /^(?:no|nodes?)\/(.+)$/.exec(asked.target)?.[1];
  if (node) return distinct(all.filter(({ kind, name }) => kind === 'Node' && name === node));
  const readings = readingsOf(asked);
  for (const reading of readings) {
    const found = all.filter((each) => fits(each, reading));
    if (found.length > 0) return distinct(found);
  }
  return all.length === 1 && all[0]!.name === undefined && readings[0]?.type === 'pod' ? [...all] : [];
}
