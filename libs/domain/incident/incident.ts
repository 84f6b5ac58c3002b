import { derivedId } from '../ids.js';
import { kindOfOutage } from '../outage/words.js';
import type { Incident, StoryLine } from '../story/responses.js';
import { capital, joined, type Part, type Phrase, say, stopped, timed } from '../story/words.js';
import type { Instant } from '../time.js';
import { refOf } from '../workload/names.js';
import type { Case } from './cases.js';
import { causeOf } from './causes.js';
import { outcomeOf, resolutionsOf, timelineOf, triggersOf } from './course.js';
import { jobOf } from './groups.js';
import { impactOf } from './impact.js';
import type { Insight } from './insight.js';
import type { IncidentFacts, IncidentKind } from './model.js';
import { titleOf } from './title.js';
import { ofType, type Trouble } from './trouble.js';
import { topWorkload } from './troubles.js';

/** Of each kind of thing that an incident involves. */
const MAX_INVOLVED = 20;

function kindOf(root: Trouble): IncidentKind {
  switch (root.type) {
    case 'outage': {
      const kind = kindOfOutage(root.account);
      return kind === 'Down' || kind === 'Removed' ? 'NodeDown' : kind === 'Tainted' ? 'Eviction' : 'Drain';
    }
    case 'loss':
      return root.entry.kind === 'Preempted' ? 'Preemption' : 'Eviction';
    case 'stop':
      return root.ending.reason === 'Preempted' ? 'Preemption' : 'Group';
    case 'holdup':
      return root.cause.pods === 0 ? 'CreateRefused' : 'WorkloadShort';
    default:
      return (
        {
          wait: 'Wait',
          overstay: 'StuckTerminating',
          failure: 'WorkloadFailed',
          shortfall: 'WorkloadShort',
          group: 'Group',
          finding: 'Finding',
        } as const
      )[root.type];
  }
}

const distinct = <Item>(items: readonly Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

function factsOf({ cluster, troubles, root, witness, severity, from, to }: Case): IncidentFacts {
  const owned = troubles.flatMap((each) => ('pod' in each ? each.pod : each.type === 'overstay' ? each.overstay : []));
  const pods = distinct(
    [...(witness ? [witness] : []), ...owned].map(({ uid, namespace, name }) => ({ uid, namespace, name })),
  );
  const groups = troubles.flatMap((each) => ('group' in each ? each.group : []));
  const workloads = [
    ...groups.flatMap((group) => jobOf(group) ?? []),
    ...troubles.flatMap((each) => ('course' in each ? each.course.workload : [])),
    ...owned.flatMap((pod) => (pod.workload ? refOf({ cluster, namespace: pod.namespace }, topWorkload(pod)!) : [])),
  ];
  const nodes = troubles.map((each) => {
    if (each.type === 'wait') return each.pod.cause?.node;
    if (each.type === 'outage') return each.account.outage.node;
    return each.type === 'loss'
      ? each.pod.node
      : each.type === 'overstay'
        ? each.overstay.node
        : each.type === 'finding' && each.finding.node;
  });
  const few = <Item>(items: readonly Item[]): Item[] => distinct(items).slice(0, MAX_INVOLVED);
  return {
    id: derivedId(cluster, root.type, root.id),
    cluster,
    kind: kindOf(root),
    causeKind: witness?.cause?.kind ?? null,
    severity,
    from,
    to,
    podCount: pods.length,
    workloads: few(workloads.map(({ namespace, kind, name }) => ({ namespace, kind, name }))),
    pods: few(pods),
    groups: few(groups.map(({ id, namespace, name }) => ({ id, namespace, name }))),
    nodes: few(nodes.flatMap((node) => node || [])),
    findingIds: few(ofType(troubles, 'finding').map(({ id }) => id)),
  };
}

const prose = (parts: readonly Part[]): string | null =>
  joined(
    parts.map((part) => part && stopped(say`${part}`)),
    ' ',
  ).text || null;

const withTime =
  (beside: Instant) =>
  ({ text, at, estimated }: StoryLine): Phrase =>
    say`${text.replace(/\.$/, '')}${at && ` (${estimated ? 'about ' : ''}${timed(at, beside)})`}`;

export function incidentOf(found: Case, insight: Insight): Incident {
  const resolutions = resolutionsOf(found, insight).map(withTime(found.from));
  const title = titleOf(found, insight);
  return {
    ...factsOf(found),
    // A Pod's name must keep its case.
    title: (title.links[0] && title.text.startsWith(title.links[0].text) ? title : capital(title)).text,
    impact: prose(impactOf(found)) ?? 'No Pod is on record as held up or displaced by it.',
    cause: prose(causeOf(found, insight)),
    trigger: prose(triggersOf(found, insight).map(withTime(found.from))),
    resolution: prose([...resolutions, (resolutions.length === 0 || found.to === null) && outcomeOf(found, insight)]),
    timeline: timelineOf(found, insight),
  };
}
