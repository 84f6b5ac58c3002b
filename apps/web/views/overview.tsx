import type { ReactNode } from 'react';
import type { Overview } from '../../../libs/client/api.js';
import { AsTable } from '../charts/as-table.js';
import { Legend } from '../charts/bars.js';
import { TimeChart, ZoomButtons } from '../charts/time-chart.js';
import { fileName, formatCount, plural } from '../logic/format.js';
import { isHole } from '../logic/gaps.js';
import { gapRanges } from '../logic/geometry.js';
import { waitingLayers } from '../logic/layers.js';
import { lookOf } from '../logic/palette.js';
import { formatDuration, type Range, toInstant, toMs } from '../logic/time.js';
import { useAnswer } from '../state/queries.js';
import { client } from '../state/client.js';
import { type Params, type Scope, scopeOf, useCluster, useHref, useScope, useUrl } from '../state/scope.js';
import { CauseCounts } from '../ui/causes.js';
import { CoverageNote } from '../ui/coverage.js';
import { Download, type Saved, WITH_GAPS } from '../ui/download.js';
import { Filters, ScopeFilters } from '../ui/filters.js';
import { FindingList } from '../ui/findings.js';
import { Card, Empty, Heading } from '../ui/layout.js';
import { Go } from '../ui/links.js';
import { Loaded } from '../ui/loaded.js';
import { PodTable } from '../ui/pods.js';
import { Span } from '../ui/time.js';
import { Incidents } from './incidents.js';

const LONGEST = 10;
const FINDINGS = 4;

/** Asks for the Pods that the overview counts, with the range that it drew. */
const waitedIn = (scope: Scope) => ({ ...scope, waited: 'true', sort: '-windowWaitSeconds' });

interface WaitingProps {
  overview: Overview;
  scope: Scope;
  view: Range;
}

/** A queue holds a job before it has Pods, so the chart of Pods cannot show it. */
function WaitingGroups({ overview, scope, view }: WaitingProps): ReactNode {
  const [, change] = useUrl();
  const { total, withoutPods, waiting, series } = overview.waitingGroups;
  if (withoutPods === 0) return null;
  const layers = waitingLayers({ buckets: overview.buckets, series }, view);
  const aside = (
    <>
      <Go to={['queues']}>Queues</Go>
      <Go to={['groups', 'waits']} params={{ ...scope, groupBy: 'queue' }}>
        Waits by queue
      </Go>
    </>
  );
  return (
    <Card title="Groups waiting with no Pods" aside={aside}>
      <p className="muted">
        {plural(total, 'group')} waited in this range, {formatCount(withoutPods)} of them for some time with no Pods.
        {waiting > 0 &&
          ` Of all ${formatCount(total)}, ${formatCount(waiting)} still ${waiting === 1 ? 'waits' : 'wait'}.`}
      </p>
      <div className="panel">
        <TimeChart
          label="Groups waiting with no Pods over time. The table below has the figures."
          layers={layers}
          view={view}
          gaps={gapRanges(overview.coverage.gaps, view)}
          onZoom={({ fromMs, toMs }) => change({ since: toInstant(fromMs), until: toInstant(toMs) })}
        />
      </div>
      <Legend parts={layers} />
      <AsTable label="Groups waiting with no Pods over time" layers={layers} />
    </Card>
  );
}

function Waiting({ overview, scope, view }: WaitingProps): ReactNode {
  const [, change] = useUrl();
  const href = useHref();
  const layers = waitingLayers(overview, view);
  const zoom = ({ fromMs, toMs }: Range): void => change({ since: toInstant(fromMs), until: toInstant(toMs) });
  const summary = `${plural(overview.pods, 'Pod')} waited`;
  return (
    <Card
      title="Waiting Pods, by the scheduler's reason"
      aside={<ZoomButtons view={view} onZoom={zoom} onReset={() => change({ since: '', until: '' })} />}
    >
      <p className="muted">
        {summary} in the range <Span from={view.fromMs} to={view.toMs} />. Each step is an average over{' '}
        {formatDuration(overview.bucketSeconds)}. Drag to zoom.
      </p>
      <TimeChart
        label={`Waiting Pods over time. ${summary}. The table below has the figures.`}
        layers={layers}
        view={view}
        gaps={gapRanges(overview.coverage.gaps, view)}
        onZoom={zoom}
      />
      <Legend
        parts={overview.series.map(({ phase, category }) => ({
          ...lookOf({ phase, category }),
          href: category && href(['pods'], { ...waitedIn(scope), waitedFor: category }),
        }))}
      />
      {layers.length > 0 && <AsTable label="Waiting Pods over time" layers={layers} />}
      <CoverageNote coverage={overview.coverage} />
    </Card>
  );
}

function LongestWaits({ scope, causes }: { scope: Scope; causes: Overview['causes'] }): ReactNode {
  const longest = useAnswer('pods', { ...waitedIn(scope), limit: LONGEST });
  return (
    <Card
      title="Longest waits"
      aside={
        <Go to={['pods']} params={waitedIn(scope)}>
          All that waited
        </Go>
      }
    >
      <CauseCounts causes={causes} params={waitedIn(scope)} />
      <Loaded from={longest}>
        {({ items }) => (
          <PodTable
            brief
            range={scope}
            pods={items}
            empty={<Empty title="No waits to show">Widen the range, or check the namespace.</Empty>}
          />
        )}
      </Loaded>
    </Card>
  );
}

function FirstFindings({ scope }: { scope: Scope }): ReactNode {
  const findings = useAnswer('findings', { ...scope, limit: FINDINGS });
  return (
    <Card
      title="Findings"
      aside={
        <Go to={['findings']} params={scope}>
          {findings.data?.nextCursor ? 'More findings' : 'All findings'}
        </Go>
      }
    >
      <Loaded from={findings}>
        {({ items, coverage }) => (
          <>
            {items.length > 0 ? (
              <FindingList findings={items} />
            ) : (
              <Empty title="No findings">No scheduling rule was seen broken in this range.</Empty>
            )}
            <CoverageNote coverage={coverage} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** Where the overview begins, if it leaves out earlier days of the record. */
function cutOf(overview: Overview | undefined, recordSince: string | null | undefined): string | undefined {
  return overview?.since && recordSince && overview.since > recordSince ? overview.since : undefined;
}

async function postmortem({ cluster, ...params }: Params, recordSince: string | null | undefined): Promise<Saved> {
  const asked = { cluster, ...scopeOf(params) };
  // With no start, a report would take the whole record, and the overview shows only its last day.
  const since = asked.since ?? cutOf(await client.overview(asked), recordSince);
  const { markdown, counts, coverage } = await client.report({ ...asked, since });
  const note = counts.total === 0 ? 'Saved, but no Pod on record was created or waited in that range.' : 'Saved.';
  const gapped = coverage.gaps.some(isHole);
  return {
    file: fileName(['report', asked.namespace], 'md'),
    content: markdown,
    note: gapped ? note + WITH_GAPS : note,
  };
}

export function OverviewView(): ReactNode {
  const scope = useScope();
  const overview = useAnswer('overview', scope);
  const recordSince = useCluster()?.since;
  const shown = { ...scope, since: scope.since ?? overview.data?.since ?? undefined };
  return (
    <>
      <Heading title="Overview">
        <Download make={(params) => postmortem(params, recordSince)}> Download a postmortem</Download>
      </Heading>
      <Filters>
        <ScopeFilters />
      </Filters>
      <Loaded from={overview}>
        {(answer) => {
          if (!answer.since || !answer.until)
            return (
              <>
                <Empty title="Nothing is on record for this cluster yet">This page fills by itself.</Empty>
                <CoverageNote coverage={answer.coverage} />
              </>
            );
          const view = { fromMs: toMs(answer.since), toMs: toMs(answer.until) };
          const cut = { ...scope, since: scope.since ?? cutOf(answer, recordSince) };
          return (
            <>
              <Incidents scope={cut} view={view} />
              <Waiting overview={answer} scope={shown} view={view} />
              <WaitingGroups overview={answer} scope={shown} view={view} />
              <div className="columns">
                <LongestWaits scope={shown} causes={answer.causes} />
                <FirstFindings scope={cut} />
              </div>
            </>
          );
        }}
      </Loaded>
    </>
  );
}
