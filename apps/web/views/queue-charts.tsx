import { type ReactNode, useId } from 'react';
import type { QueueTimeline } from '../../../libs/client/api.js';
import { quotaName } from '../../../libs/domain/queue/changes.js';
import { quotaKey } from '../../../libs/domain/queue/status.js';
import { AsTable } from '../charts/as-table.js';
import { Legend } from '../charts/bars.js';
import { TimeChart, ZoomButtons } from '../charts/time-chart.js';
import { gapRanges, type Stretch, totalsOf } from '../logic/geometry.js';
import type { Layer } from '../logic/layers.js';
import { countLayers, quotaLayers, stopStretches, tellingSeries, unitOf } from '../logic/queues.js';
import { type Range, toInstant } from '../logic/time.js';
import { useUrl } from '../state/scope.js';
import { Card } from '../ui/layout.js';
import { Span } from '../ui/time.js';

const FIRST_QUOTAS = 3;

interface PanelProps {
  title: string;
  layers: Layer[];
  bands?: Stretch[];
  view: Range;
  gaps: Range[];
  onZoom: (range: Range) => void;
}

function Panel({ title, ...chart }: PanelProps): ReactNode {
  const id = useId();
  const stops = totalsOf(chart.bands ?? []).map(({ label, colour }) => ({ label, colour }));
  return (
    <section className="panel" aria-labelledby={id}>
      <div className="card-head row">
        <h3 id={id}>{title}</h3>
        <Legend parts={[...chart.layers, ...stops]} />
      </div>
      <TimeChart label={`${title} over time. The table below has the figures.`} {...chart} />
      <AsTable label={`${title} over time`} layers={chart.layers} />
    </section>
  );
}

/** One above the other, so that a wait can be read against the quota that was full. */
export function QueueCharts({ timeline, view }: { timeline: QueueTimeline; view: Range }): ReactNode {
  const { queue, counts, changes, coverage } = timeline;
  const [{ quotas }, change] = useUrl();
  const onZoom = ({ fromMs, toMs }: Range): void => change({ since: toInstant(fromMs), until: toInstant(toMs) });
  const shared = { view, onZoom, gaps: gapRanges(coverage.gaps, view) };
  const series = tellingSeries(timeline.series);
  const shown = quotas === 'all' ? series : series.slice(0, FIRST_QUOTAS);
  return (
    <Card
      title="Over time"
      aside={<ZoomButtons view={view} onZoom={onZoom} onReset={() => change({ since: '', until: '' })} />}
    >
      <p className="muted">
        <Span from={view.fromMs} to={view.toMs} />. Drag to zoom.
      </p>
      <Panel
        title="Groups"
        layers={countLayers(counts, view.toMs)}
        bands={stopStretches(changes, view.toMs)}
        {...shared}
      />
      {shown.map((one) => {
        const unit = unitOf(one).name;
        const title = `${quotaName(one)}${unit && ` (${unit})`}`;
        return (
          <Panel key={quotaKey(one)} title={title} layers={quotaLayers(one, queue.system, view.toMs)} {...shared} />
        );
      })}
      {series.length === 0 && <p className="muted">No quota and no use is on record in this range.</p>}
      {shown.length < series.length && (
        <button className="more" onClick={() => change({ quotas: 'all' })}>
          Show all {series.length} resources
        </button>
      )}
    </Card>
  );
}
