import type { ReactNode } from 'react';
import type { Pod, Window } from '../../../libs/client/api.js';
import { heldUpBy } from '../logic/blockers.js';
import { NONE } from '../logic/format.js';
import { formatDuration, formatWait } from '../logic/time.js';
import { useNowMs } from '../state/scope.js';
import { Badge, Keyed } from './layout.js';
import { NodeLink, PodLink } from './links.js';
import { type Column, Table } from './table.js';
import { Time } from './time.js';

function HeldUp({ pod, range }: { pod: Pod; range: Window }): ReactNode {
  const looks = heldUpBy(pod, range, useNowMs());
  if (looks.length === 0) return NONE;
  return (
    <span className="row" title={pod.cause?.message}>
      {looks.map((look) => (
        <Keyed key={look.label} look={look} />
      ))}
    </span>
  );
}

/** Where the range holds only a part of the wait, that part comes first. */
function waitOf(pod: Pod): string {
  const [part, whole] = [pod.windowWaitSeconds, pod.minWaitSeconds].map(formatDuration);
  return pod.windowWaitSeconds > 0 && part !== whole ? `${part} of ${formatWait(pod)}` : formatWait(pod);
}

export function PodTime({ pod, of }: { pod: Pod; of: Pod['estimated'][number] }): ReactNode {
  const at = pod[of];
  return at && <Time at={at} about={pod.estimated.includes(of)} />;
}

const DETAILS: Column<Pod>[] = [
  ['Node', (pod) => (pod.node ? <NodeLink name={pod.node} /> : NONE)],
  ['Owner', (pod) => pod.workload ?? NONE],
  ['Created', (pod) => <PodTime pod={pod} of="createdAt" />],
];

interface PodTableProps {
  pods: readonly Pod[];
  /** The one that the Pods were asked for with. */
  range?: Window;
  brief?: boolean;
  empty?: ReactNode;
}

export function PodTable({ pods, range = {}, brief, empty }: PodTableProps): ReactNode {
  const columns: Column<Pod>[] = [
    ['Pod', (pod) => <PodLink uid={pod.uid} namespace={pod.namespace} name={pod.name} />],
    ['Outcome', (pod) => <Badge word={pod.outcome} />],
    ['Held up by', (pod) => <HeldUp pod={pod} range={range} />],
    ['Wait', waitOf, 'number'],
    ...(brief ? [] : DETAILS),
  ];
  return <Table label="Pods" rows={pods} columns={columns} keyOf={(pod) => pod.uid} empty={empty} />;
}
