import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Queue, QueueChange, QueueTimeline, QueueWait } from '../../../libs/client/api.js';
import { quotaName, standingWords } from '../../../libs/domain/queue/changes.js';
import { otherCount, tightestOf } from '../../../libs/domain/queue/status.js';
import { Legend, Track } from '../charts/bars.js';
import { formatAmount, formatCount, formatSeconds, NONE, plural, words } from '../logic/format.js';
import { QUEUE_STAGES, toneOf } from '../logic/palette.js';
import { QUEUE_WORDS, waitReason, waitStretches } from '../logic/queues.js';
import { formatDuration, type Range, toMs } from '../logic/time.js';
import { current, useAnswer } from '../state/queries.js';
import { useUrl } from '../state/scope.js';
import { CoverageNote } from '../ui/coverage.js';
import { actorNotes, EntryList, TIME_NOTES } from '../ui/entries.js';
import { Filters, RangeFilter } from '../ui/filters.js';
import { Badge, Card, Empty, FactsCard, Figures, Heading } from '../ui/layout.js';
import { EvidenceLinks, Go, GroupLink } from '../ui/links.js';
import { Loaded } from '../ui/loaded.js';
import { formatUse, QueueBadge } from '../ui/queues.js';
import { type Column, Table } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { QueueCharts } from './queue-charts.js';

const OUTCOMES: Record<QueueWait['outcome'], ReactNode> = {
  Waiting: <Badge word="Pending">Still waiting</Badge>,
  Bound: <Badge word="Bound" />,
  Ended: <Badge word="Ended">Not bound</Badge>,
};

function Standing({ queue }: { queue: Queue }): ReactNode {
  const { groups, longestWaitSeconds, longestWaiting } = queue;
  const [quota, own] = [tightestOf(queue.quotas), otherCount(queue)];
  const borrowed = quota?.borrowed ? `, ${formatAmount(quota.resource, quota.borrowed)} borrowed` : '';
  return (
    <Figures
      figures={[
        ['In use', quota ? formatUse(quota) : NONE, quota && quotaName(quota) + borrowed],
        ['Running', formatCount(groups.running)],
        ['Admitted, no nodes', formatCount(groups.unplaced)],
        ['Waiting', formatCount(groups.waiting), own !== undefined && `the queue says ${formatCount(own)}`],
        [
          'Longest wait',
          formatSeconds(longestWaitSeconds),
          longestWaiting ? <GroupLink {...longestWaiting} /> : 'of those that still wait',
        ],
      ]}
    />
  );
}

function Waits({ timeline: { queue, waits, otherWaits }, view }: { timeline: QueueTimeline; view: Range }): ReactNode {
  const columns: Column<QueueWait>[] = [
    ['Group', ({ group, generation }) => <GroupLink {...group} params={{ wait: String(generation) }} />],
    ['Generation', ({ generation }) => generation, 'number'],
    ['Priority', ({ priority }) => formatCount(priority), 'number'],
    ['Since', ({ queuedAt }) => <Time at={queuedAt} />],
    ['Wait', ({ seconds, estimated }) => `${estimated ? 'about ' : ''}${formatDuration(seconds)}`, 'number'],
    ['When', (wait) => <Track stretches={waitStretches(wait)} view={view} />],
    ['Reason', (wait) => waitReason(wait) ?? NONE],
    ['Outcome', ({ outcome }) => OUTCOMES[outcome]],
  ];
  const all = (
    <Go to={['groups']} params={{ queue: queue.name, namespace: '' }}>
      All its groups
    </Go>
  );
  return (
    <Card title="Who waited" aside={all}>
      <Table
        label="Waits, longest first"
        rows={waits}
        columns={columns}
        keyOf={({ group, generation }) => `${group.id} ${generation}`}
        empty={otherWaits.count === 0 && <Empty title="No group on record waited in this range" />}
      />
      {waits.length > 0 && <Legend parts={[QUEUE_STAGES.waiting, QUEUE_STAGES.unplaced]} />}
      {otherWaits.count > 0 && (
        <p className="muted">
          Not listed: {plural(otherWaits.count, 'wait')} of {formatDuration(otherWaits.seconds)} in all, shorter or in
          namespaces that you may not see.
        </p>
      )}
    </Card>
  );
}

function Change({
  change: { kind, state, text, actor, timeSource, observations },
}: {
  change: QueueChange;
}): ReactNode {
  const word = kind === 'StateChanged' && state ? state : kind;
  return (
    <div className={`what ${toneOf(word)}`}>
      <p>{text}</p>
      <div className="meta row">
        <span className="kind">{words(word)}</span>
        {[TIME_NOTES[timeSource], ...actorNotes(actor, text)].map((note) => note && <span key={note}>{note}</span>)}
        <EvidenceLinks ids={observations} />
      </div>
    </div>
  );
}

function QueuePage({ timeline }: { timeline: QueueTimeline }): ReactNode {
  const { queue, since, until, changes, truncated, coverage } = timeline;
  const { system, state } = queue;
  const view = { fromMs: toMs(since), toMs: toMs(until) };
  const facts = {
    [QUEUE_WORDS[system].parent]: queue.parent,
    Strategy: queue.strategy,
    'As of': <Time at={until} />,
  };
  return (
    <>
      {state !== 'Open' && (
        <p className="notice waiting">
          At the end of this range it is{' '}
          {state ? standingWords({ ...queue, state }).replace(/\.$/, '') : 'not on record'}.
        </p>
      )}
      <Standing queue={queue} />
      {truncated && <p className="notice waiting">This range holds more than is shown. Pick a shorter one.</p>}
      <CoverageNote times={['since', 'until']} coverage={coverage} />
      <QueueCharts timeline={timeline} view={view} />
      <Waits timeline={timeline} view={view} />
      <div className="columns sided">
        <Card title="Changes">
          <EntryList items={changes.map((change, key) => ({ key, at: change.at, what: <Change change={change} /> }))} />
        </Card>
        <FactsCard title="Details" facts={facts} />
      </div>
    </>
  );
}

export function QueueView(): ReactNode {
  const name = useParams().name!;
  const [{ system, since, until }] = useUrl();
  const timeline = useAnswer('queueTimeline', { name, system, since, until });
  const queue = current(timeline)?.queue;
  return (
    <>
      <Heading
        title={name}
        above={timeline.data ? QUEUE_WORDS[timeline.data.queue.system].kind : 'Queue'}
        badge={queue && <QueueBadge queue={queue} />}
      >
        <Filters>
          <RangeFilter />
        </Filters>
      </Heading>
      <Loaded from={timeline}>{(answer) => <QueuePage timeline={answer} />}</Loaded>
    </>
  );
}
