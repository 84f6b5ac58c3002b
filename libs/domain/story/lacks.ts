import { wasReadOnce } from '../coverage/gaps.js';
import type { Coverage } from '../coverage/model.js';
import type { Lack, StatePart } from '../replay/model.js';
import { listed, type Part, say } from './words.js';

/** What each part is called, by people and by kubectl. */
const PARTS: Record<StatePart, [words: string, resource: string]> = {
  nodes: ['nodes', 'nodes'],
  pods: ['Pods', 'pods'],
  hostPorts: ["Pods' host ports and claims", 'pods'],
  namespaces: ["namespaces' labels", 'namespaces'],
  claims: ['claims', 'persistentvolumeclaims'],
  volumes: ['volumes', 'persistentvolumes'],
  storageClasses: ['storage classes', 'storageclasses'],
  resourceClaims: ['resource claims', 'resourceclaims'],
};

/** What would supply these: a right that the collector lacks, or more files. */
function supply(parts: readonly StatePart[], coverage: Coverage): Part {
  const { gaps } = coverage;
  const resources = [...new Set(parts.filter((part) => part !== 'hostPorts').map((part) => PARTS[part][1]))];
  const forbidden = resources.filter((name) =>
    gaps.some(({ reason, resource }) => reason === 'Forbidden' && resource.split('.')[0] === name),
  );
  if (wasReadOnce(coverage)) return forbidden.length > 0 && say`. It takes the right to list all ${listed(forbidden)}`;
  if (forbidden.length > 0) return say`. Let podtrail list and watch ${listed(forbidden)}`;
  const imported = gaps.some(({ reason }) => reason === 'Imported');
  return imported && resources.length > 0 && say`. Add the output of "kubectl get ${resources.join()} -A -o json"`;
}

/** What the replay had to do without. */
export function lackLines(lacks: readonly Lack[], notReplayed: readonly string[], coverage: Coverage): Part[] {
  const partsWith = (reason: Lack['reason']): StatePart[] =>
    lacks.filter((lack) => lack.reason === reason).map(({ part }) => part);
  const named = (parts: readonly StatePart[]): Part => listed(parts.map((part) => PARTS[part][0]));
  const [missing, unseen, later] = [partsWith('NotRecorded'), partsWith('Gap'), partsWith('LaterVersion')];
  if (missing.includes('nodes'))
    return [
      say`No node is on record, so the scheduler's filters could not be replayed${supply(['nodes', 'pods', ...missing], coverage)}`,
    ];
  return [
    missing.length > 0 && say`The ${named(missing)} are not on record${supply(missing, coverage)}`,
    unseen.length > 0 && say`The record of ${named(unseen)} has a gap at that time${supply(unseen, coverage)}`,
    later.length > 0 && say`For some ${named(later)} only a later state is on record, and stands in`,
    notReplayed.length > 0 &&
      say`Not replayed: the ${notReplayed.length > 1 ? 'filters' : 'filter'} ${listed(notReplayed)}`,
  ];
}
