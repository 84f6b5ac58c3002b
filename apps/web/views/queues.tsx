import type { ReactNode } from 'react';
import type { Queue } from '../../../libs/client/api.js';
import { quotaName } from '../../../libs/domain/queue/changes.js';
import { otherCount, tightestOf } from '../../../libs/domain/queue/status.js';
import { formatCount, formatSeconds, NONE } from '../logic/format.js';
import { usePages } from '../state/queries.js';
import { useScope, useUrl } from '../state/scope.js';
import { PagedCard } from '../ui/covered.js';
import { Filters, TextFilter, TimeFilter } from '../ui/filters.js';
import { Empty, Heading } from '../ui/layout.js';
import { Go, QueueLink } from '../ui/links.js';
import { QueueBadge, QuotaUse } from '../ui/queues.js';
import { type Column, Table } from '../ui/table.js';

function fullest({ quotas }: Queue): ReactNode {
  const quota = tightestOf(quotas);
  if (!quota) return NONE;
  const hasFlavors = quotas.some(({ flavor }) => flavor !== quota.flavor);
  return <QuotaUse quota={quota} named={hasFlavors ? quotaName(quota) : quota.resource} />;
}

function waiting(queue: Queue): ReactNode {
  const own = otherCount(queue);
  return (
    <>
      {own !== undefined && <span className="muted">(it says {formatCount(own)}) </span>}
      {formatCount(queue.groups.waiting)}
    </>
  );
}

function longestWait({ longestWaitSeconds, longestWaiting: group }: Queue): ReactNode {
  const wait = formatSeconds(longestWaitSeconds);
  return group ? <Go to={['groups', group.id]}>{wait}</Go> : wait;
}

function columnsOf(queues: readonly Queue[], at: string | undefined): Column<Queue>[] {
  const columns: (Column<Queue> | false)[] = [
    [
      'Queue',
      ({ name, system }) => <QueueLink name={name} system={system} params={at ? { since: '', until: at } : {}} />,
    ],
    ['State', (queue) => <QueueBadge queue={queue} />],
    ['Fullest quota', fullest],
    ['Running', ({ groups }) => formatCount(groups.running), 'number'],
    ['Admitted, no nodes', ({ groups }) => formatCount(groups.unplaced), 'number'],
    ['Waiting', waiting, 'number'],
    ['Longest wait', longestWait, 'number'],
    queues.some(({ parent }) => parent) && ['Part of', ({ parent }) => parent ?? NONE],
    new Set(queues.map(({ system }) => system)).size > 1 && ['System', ({ system }) => system],
  ];
  return columns.filter((column) => column !== false);
}

function NoQueues(): ReactNode {
  return (
    <Empty title="No queue is on record">
      The queues of Kueue, Volcano and KAI show here, with their quotas and who waits. If this cluster has some, let
      podtrail list and watch them, or add them to the files that you import. If you may read only some namespaces, you
      see the queues that those use. Gangs that have no queue are under <Go to={['groups']}>Groups</Go>.
    </Empty>
  );
}

export function QueuesView(): ReactNode {
  const { until } = useScope();
  const [{ at = until, name }] = useUrl();
  const pages = usePages('queues', { at, nameContains: name?.toLowerCase(), limit: 50 });
  const empty =
    (at ?? name) ? <Empty title="No queue matches">Try another time, or fewer letters.</Empty> : <NoQueues />;
  return (
    <>
      <Heading title="Queues">
        <Go to={['groups', 'waits']} params={{ groupBy: 'queue' }}>
          Waits by queue
        </Go>
      </Heading>
      <Filters>
        <TimeFilter name="at" label="As they were at" placeholder={until ? 'The end of the range' : 'Latest'} />
        <TextFilter name="name" label="Name" />
      </Filters>
      <PagedCard pages={pages}>
        {(items) => (
          <Table
            label="Queues"
            rows={items}
            columns={columnsOf(items, at)}
            keyOf={({ system, name }) => `${system} ${name}`}
            empty={empty}
          />
        )}
      </PagedCard>
    </>
  );
}
