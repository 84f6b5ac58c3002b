// The changes of a node that put an obstacle in a Pod's way, or took it away.
import type { NodeVerdict, Obstacle } from '../replay/model.js';
import { by, did } from '../story/sentences.js';
import { listed, nodeLink, type Phrase, say } from '../story/words.js';
import type { TriggerKind } from './responses.js';
import { stepOf, stepOfTaint } from './steps.js';
import { type ChangeOfNode, type Happening, happening, latest } from './turns.js';

const ZONE = 'topology.kubernetes.io/zone';

export function nodeHappening(kind: TriggerKind, change: ChangeOfNode, words?: Phrase): Happening {
  const { node } = change;
  return happening(kind, change, say`Node ${nodeLink(node)} ${words ?? did(change, new Map())}`, { node });
}

export function joining(change: ChangeOfNode): Happening {
  const zone = change.firstState?.labels[ZONE];
  const maker = !change.actor?.user?.startsWith('system:node:') && by(change.actor);
  return nodeHappening('NodeJoined', change, say`${maker ? 'was added' : 'joined'}${zone && ` in ${zone}`}${maker}`);
}

const withKey = (pairs: readonly string[] = [], key: string | null | undefined): string[] =>
  pairs.filter((pair) => pair.startsWith(`${key}=`));

/** `closing` looks for the change that made the obstacle, and its opposite for the one that ended it. */
function changeOf(obstacle: Obstacle, changes: readonly ChangeOfNode[], closing: boolean): Happening | undefined {
  const last = (kind: ChangeOfNode['kind'], holds: (change: ChangeOfNode) => unknown = () => true) =>
    changes.findLast((change) => change.kind === kind && holds(change));
  const side = ({ added = [], removed = [] }: ChangeOfNode): string[] => (closing ? added : removed);
  const tainting = (kind: TriggerKind, isMeant: (taint: string) => boolean): Happening | undefined => {
    const change = last('TaintsChanged', (each) => side(each).some(isMeant));
    const taints = change && listed(side(change).filter(isMeant));
    const words = closing ? say`was given the taint ${taints}` : say`had the taint ${taints} removed`;
    return change && nodeHappening(kind, change, say`${words}${by(change.actor)}`);
  };
  const step = stepOf(obstacle);
  const ofStep = (taint: string): boolean => stepOfTaint(taint) === step;
  if (step === 'Tainted') return tainting(closing ? 'Tainted' : 'Untainted', (taint) => taint === obstacle.taint);
  if (step === 'Cordoned') {
    const kind = closing ? 'Cordoned' : 'Uncordoned';
    const change = last(kind);
    // Kubernetes adds its taint a moment after a cordon, even to a node that joined cordoned.
    return change ? nodeHappening(kind, change) : closing ? undefined : tainting(kind, ofStep);
  }
  if (step === 'NodeDown') {
    const kind = closing ? 'NodeDown' : 'NodeUp';
    const change = last('ReadinessChanged');
    return change && !change.ready === closing ? nodeHappening(kind, change) : tainting(kind, ofStep);
  }
  const edit = (kind: ChangeOfNode['kind'], key: string | null | undefined): Happening | undefined => {
    const change = last(kind, ({ added, removed }) => withKey(added, key).length + withKey(removed, key).length);
    if (!change) return undefined;
    const [[from], [to]] = [withKey(change.removed, key), withKey(change.added, key)];
    const words =
      from && to ? say`was changed from ${from} to ${to}` : to ? say`was given ${to}` : say`had ${from} removed`;
    return nodeHappening('NodeChanged', change, say`${words}${by(change.actor)}`);
  };
  if (step === 'TooLarge' || step === 'Full') return edit('AllocatableChanged', obstacle.resource);
  if (step !== 'FeatureMissing') return edit('LabelsChanged', obstacle.key);
  const change = last('FeaturesChanged', ({ added, removed }) =>
    (closing ? removed : added)?.includes(obstacle.feature!),
  );
  return change && nodeHappening('NodeChanged', change);
}

/** The latest of the changes that gave the node these obstacles. `changes` are those until then, oldest first. */
export function closedBy({ node, obstacles }: NodeVerdict, changes: readonly ChangeOfNode[]): Happening | undefined {
  const own = changes.filter((change) => change.node === node.name);
  const life = own.slice(
    Math.max(
      0,
      own.findLastIndex(({ kind }) => kind === 'NodeAdded'),
    ),
  );
  // A label that changed from one unwanted value to another closed nothing.
  const couldClose =
    ({ key, wanted = '' }: Obstacle) =>
    (change: ChangeOfNode): boolean =>
      change.kind !== 'LabelsChanged' ||
      withKey(change.removed, key).some(
        (pair) => wanted === key || wanted.split(/[\s,()=]+/).includes(pair.slice(key!.length + 1)),
      );
  return latest(obstacles.map((obstacle) => changeOf(obstacle, life.filter(couldClose(obstacle)), true)));
}

/** The latest of the changes that took one of these obstacles away. `changes` are the node's since, oldest first. */
export function openedBy(obstacles: readonly Obstacle[], changes: readonly ChangeOfNode[]): Happening | undefined {
  return latest(obstacles.map((obstacle) => changeOf(obstacle, changes, false)));
}
