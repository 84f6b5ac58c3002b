import type { ReactNode } from 'react';
import type { GroupFigures, GroupStats } from '../../../libs/client/api.js';
import { formatCount, formatSeconds, words } from '../logic/format.js';
import { useAnswer } from '../state/queries.js';
import { useScope, useUrl } from '../state/scope.js';
import { Covered } from '../ui/covered.js';
import { Filters, ScopeFilters, SelectFilter, TextFilter } from '../ui/filters.js';
import { Badge, Card, Empty, Figures, Heading } from '../ui/layout.js';
import { PERCENTILE_COLUMNS } from '../ui/percentiles.js';
import { type Column, Table } from '../ui/table.js';

type Row = GroupStats['items'][number];

const COUNTS = ['groups', 'bound', 'waiting', 'failed', 'cancelled'] as const;

const ENDINGS: Column<GroupFigures['failures'][number]>[] = [
  ['Reason', ({ reason }) => words(reason)],
  ['State', ({ state }) => <Badge word={state} />],
  ['Generations', ({ count }) => formatCount(count), 'number'],
];

function GroupFigureCards({ stats, groupBy }: { stats: GroupStats; groupBy: string }): ReactNode {
  const { total, items } = stats;
  const columns: Column<Row>[] = [
    [words(groupBy), (row) => row.key],
    ...COUNTS.map((count): Column<Row> => [words(count), (row) => formatCount(row[count]), 'number']),
    ...PERCENTILE_COLUMNS,
  ];
  if (total.count === 0)
    return <Empty title="No group on record was queued in this range">Widen it, or check the namespace.</Empty>;
  return (
    <>
      <Figures
        figures={[
          ['Generations', formatCount(total.count), 'a retry counts again'],
          [
            'Median wait',
            formatSeconds(total.p50),
            total.unmeasured > 0 ? `without ${formatCount(total.unmeasured)} estimated` : 'until enough were bound',
          ],
          ['95th percentile', formatSeconds(total.p95), `longest ${formatSeconds(total.max)}`],
          [
            'Still waiting',
            formatCount(total.waiting),
            total.waiting > 0 && `longest ${formatSeconds(total.longestWaitingSeconds)}`,
          ],
        ]}
      />
      <Card title={`By ${groupBy}`} aside={stats.truncated && `The largest ${items.length}`}>
        <Table label="Waits of groups" rows={items} columns={columns} keyOf={(row) => row.key} />
      </Card>
      <Card title="Failed or cancelled">
        <Table
          label="Endings"
          rows={total.failures}
          columns={ENDINGS}
          keyOf={({ state, reason }) => `${state} ${reason}`}
          empty={<p className="muted">None in this range.</p>}
        />
      </Card>
    </>
  );
}

export function GroupWaitsView(): ReactNode {
  const [{ groupBy = 'tenant', tenant, queue }] = useUrl();
  const stats = useAnswer('groupStats', { ...useScope(), groupBy, tenant, queue });
  return (
    <>
      <Heading title="Waits of groups" />
      <Filters>
        <ScopeFilters />
        <TextFilter name="queue" label="Queue" />
        <TextFilter name="tenant" label="Tenant" />
        <SelectFilter
          name="groupBy"
          label="Split by"
          placeholder="Tenant"
          choices={['queue', 'size', 'priority', 'system']}
        />
      </Filters>
      <Covered from={stats}>{(answer) => <GroupFigureCards stats={answer} groupBy={groupBy} />}</Covered>
    </>
  );
}
