import type { ReactNode } from 'react';
import type { WorkloadStory } from '../../../libs/client/api.js';
import { AsTable } from '../charts/as-table.js';
import { Legend } from '../charts/bars.js';
import { TimeChart, ZoomButtons } from '../charts/time-chart.js';
import { courseRange, marksOf, pinsOf, replicaLayers, shortStretches } from '../logic/course.js';
import { gapRanges, totalsOf } from '../logic/geometry.js';
import { type Range, toInstant, toMs } from '../logic/time.js';
import { useNowMs, useUrl } from '../state/scope.js';
import { Card } from '../ui/layout.js';
import { Time } from '../ui/time.js';

export function Course({ course }: { course: WorkloadStory }): ReactNode {
  const [{ from = '', to = '', until }, change] = useUrl();
  const endMs = Math.min(useNowMs(), toMs(until ?? Infinity));
  const whole = courseRange(course, endMs);
  if (!whole) return null;
  const view = toMs(from) < toMs(to) ? { fromMs: toMs(from), toMs: toMs(to) } : whole;
  const zoom = ({ fromMs, toMs }: Range): void => change({ from: toInstant(fromMs), to: toInstant(toMs) });
  const layers = replicaLayers(course, Math.min(view.toMs, endMs));
  const stretches = shortStretches(course, endMs);
  const pins = pinsOf(course);
  const title = course.recorded ? 'Desired against ready' : 'Ready Pods';
  return (
    <Card title={title} aside={<ZoomButtons view={view} onZoom={zoom} onReset={() => change({ from: '', to: '' })} />}>
      <TimeChart
        label={`${title} over time. The table below has the figures.`}
        layers={layers}
        view={view}
        gaps={gapRanges(course.coverage.gaps, view)}
        bands={stretches}
        marks={marksOf(pins, view)}
        onZoom={zoom}
      />
      <Legend parts={[...layers, ...totalsOf(stretches)]} />
      {pins.length > 0 && (
        <ol className="pins scroll" aria-label="Changes" tabIndex={0}>
          {pins.map(({ number, at, estimated, text }) => (
            <li key={number}>
              <span className="badge plain">{number}</span>
              <span className="muted">
                <Time at={at} about={estimated} />
              </span>
              <span>{text}</span>
            </li>
          ))}
        </ol>
      )}
      <AsTable label={title} layers={layers} />
    </Card>
  );
}
