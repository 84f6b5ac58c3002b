import type { Trigger } from '../explanation/responses.js';
import { bornAt } from '../objects/lives.js';
import type { DatedObject, ObjectHistory, ObjectOf } from '../objects/model.js';
import { compareText } from '../order.js';
import { by } from '../story/sentences.js';
import { amount, listed, type Phrase, say, stopped } from '../story/words.js';
import { fieldChanges, fieldWords } from './fields.js';

type Quota = DatedObject<ObjectOf<'quota'>>;

/** The resource of Pods that a quota's name for it stands for; none for limits, which are not recorded. */
export function requestCountedBy(resource: string): string | undefined {
  if (resource === 'pods' || resource === 'count/pods') return 'pods';
  return resource.startsWith('limits.') ? undefined : resource.replace(/^requests\./, '');
}

const limitsOf = ({ object: { hard = {} } }: Quota): Record<string, string> =>
  Object.fromEntries(
    Object.entries(hard).map(([name, value]) => [name, amount(name.replace(/^(requests|limits)\./, ''), value)]),
  );

function whatChanged(version: Quota, before: Quota | undefined): Phrase | undefined {
  const who = by(version.actor);
  if (version.removed) return say`was deleted${who}`;
  if (version.change === 'created') return say`was created${who}`;
  if (!before || version.change === 'found') return undefined;
  const fields = fieldChanges(limitsOf(before), limitsOf(version));
  const moves = fields.map(({ field }) =>
    Math.sign((version.object.hard?.[field] ?? Infinity) - (before.object.hard?.[field] ?? Infinity)),
  );
  const verb = moves.every((move) => move > 0) ? 'raised' : moves.every((move) => move < 0) ? 'lowered' : 'changed';
  return fields.length > 0 ? say`was ${verb}${who}: ${listed(fields.map(fieldWords))}` : undefined;
}

/** Oldest first. */
export function quotaChangesIn(quotas: readonly ObjectHistory<ObjectOf<'quota'>>[]): Trigger[] {
  const changes = quotas.flatMap(({ namespace, name, versions }) =>
    versions.flatMap((version, index): Trigger[] => {
      const words = whatChanged(version, versions[index - 1]);
      if (!words) return [];
      const { timeSource, actor = null } = version;
      const at = version.change === 'created' ? bornAt(version.object) : version.at;
      const message = stopped(say`Quota ${namespace}/${name} ${words}`).text;
      const estimated = timeSource === 'estimated';
      return [{ kind: 'QuotaChanged', at, estimated, message, actor, node: null, workload: null, namespace }];
    }),
  );
  return changes.sort((a, b) => compareText(a.at, b.at));
}
