import type { ReactNode } from 'react';
import type { WaitFigures, WaitGroup, WaitStats } from '../../../libs/client/api.js';
import { Legend, SplitBar } from '../charts/bars.js';
import { formatCount, formatSeconds, formatShare, words } from '../logic/format.js';
import { lookOf } from '../logic/palette.js';
import { useAnswer } from '../state/queries.js';
import { useScope, useUrl } from '../state/scope.js';
import { CauseLink } from '../ui/causes.js';
import { Comparison } from '../ui/comparison.js';
import { Covered } from '../ui/covered.js';
import { Filters, ScopeFilters, SelectFilter, TextFilter } from '../ui/filters.js';
import { Card, Empty, Figures, Heading } from '../ui/layout.js';
import { PERCENTILE_COLUMNS } from '../ui/percentiles.js';
import { type Column, Table } from '../ui/table.js';

const partsOf = ({ phases }: WaitFigures) => phases.map((time) => ({ ...lookOf(time), seconds: time.seconds }));

function WaitFigureCards({ stats, groupBy }: { stats: WaitStats; groupBy: string }): ReactNode {
  const { total, items, threshold } = stats;
  const within = `Within ${formatSeconds(threshold)}`;
  const columns: Column<WaitGroup>[] = [
    [words(groupBy), (row) => (groupBy === 'cause' ? <CauseLink kind={row.key} /> : row.key)],
    ['Pods', (row) => formatCount(row.count), 'number'],
    ['Waiting', (row) => formatCount(row.waiting), 'number'],
    ...PERCENTILE_COLUMNS,
    [within, (row) => formatShare(row.shareWithin), 'number'],
    ['Where the time went', (row) => row.phases.length > 0 && <SplitBar parts={partsOf(row)} />],
  ];
  if (total.count === 0)
    return <Empty title="No Pod on record was created in this range">Widen it, or check the namespace.</Empty>;
  return (
    <>
      <Figures
        figures={[
          [
            'Pods created',
            formatCount(total.count),
            `${formatCount(total.bound)} bound, ${formatCount(total.cancelled)} cancelled${total.unmeasured > 0 ? `, ${formatCount(total.unmeasured)} with an unknown wait` : ''}`,
          ],
          ['Median wait', formatSeconds(total.p50), 'from creation to bind'],
          ['95th percentile', formatSeconds(total.p95), `longest ${formatSeconds(total.max)}`],
          [within, formatShare(total.shareWithin), `${formatCount(total.beyond)} took longer`],
          [
            'Still waiting',
            formatCount(total.waiting),
            total.waiting > 0 && `longest ${formatSeconds(total.longestWaitingSeconds)}`,
          ],
        ]}
      />
      <Card title="Where the time went" aside="Summed over Pods, by the scheduler's reasons">
        <SplitBar parts={partsOf(total)} />
        <Legend parts={partsOf(total)} />
      </Card>
      <Card title={`By ${groupBy}`} aside={stats.truncated && `The largest ${items.length}`}>
        <Table label="Waits" rows={items} columns={columns} keyOf={(row) => row.key} />
      </Card>
    </>
  );
}

export function WaitsView(): ReactNode {
  const [{ groupBy = 'namespace', threshold, compareSince, compareUntil }] = useUrl();
  const stats = useAnswer('waitStats', { ...useScope(), groupBy, threshold, compareSince, compareUntil });
  return (
    <>
      <Heading title="Waits" />
      <Filters>
        <ScopeFilters />
        <SelectFilter
          name="groupBy"
          label="Split by"
          placeholder="Namespace"
          choices={['cause', 'owner', 'priority', 'scheduler', 'pool', 'blocker']}
        />
        <TextFilter name="threshold" label="Threshold in seconds" placeholder="60" />
      </Filters>
      <Covered from={stats}>{(answer) => <WaitFigureCards stats={answer} groupBy={groupBy} />}</Covered>
      <Comparison of={stats} />
    </>
  );
}
