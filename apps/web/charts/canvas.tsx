import { LineChart } from 'echarts/charts';
import {
  BrushComponent,
  GridComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
} from 'echarts/components';
import { type EChartsCoreOption, type EChartsType, init, use } from 'echarts/core';
import { CanvasRenderer } from 'echarts/renderers';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { formatCount } from '../logic/format.js';
import { type Stretch, zoomRange } from '../logic/geometry.js';
import type { Layer } from '../logic/layers.js';
import { formatTick, formatTime, type Range, type Zone } from '../logic/time.js';
import { useTheme, useZone } from '../state/preferences.js';

export interface TimeChartProps {
  layers: readonly Layer[];
  view: Range;
  gaps: readonly Range[];
  /** Stretches to tint, and instants to mark. */
  bands?: readonly Stretch[];
  marks?: readonly { ms: number; label: string }[];
  onZoom: (range: Range) => void;
}

use([LineChart, GridComponent, TooltipComponent, BrushComponent, MarkAreaComponent, MarkLineComponent, CanvasRenderer]);

/** The same as `--axis` in the styles, which lines a group's lanes up with its chart. */
const AXIS_PX = 44;

interface Hovered {
  seriesName: string;
  color: string;
  value: Layer['points'][number];
}

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Built of nodes, since ECharts would take a string for HTML. */
function tooltipOf(hovered: Hovered[], zone: Zone): HTMLElement {
  const rows = hovered
    .filter(({ value }) => value[1])
    .reverse()
    .map(({ seriesName, color, value }) => {
      const swatch = element('span', 'swatch');
      swatch.style.background = color;
      return element('div', 'row', swatch, seriesName, element('strong', '', formatCount(value[1])));
    });
  return element('div', 'tooltip', element('div', 'muted', formatTime(hovered[0]?.value[0] ?? 0, zone)), ...rows);
}

/** A canvas cannot use the theme's variables, so it takes the colours that they give its element. */
function optionOf(
  { layers, view, gaps, bands = [], marks }: Omit<TimeChartProps, 'onZoom'>,
  zone: Zone,
  style: CSSStyleDeclaration,
): EChartsCoreOption {
  const { color, borderTopColor: line, backgroundColor, fontFamily } = style;
  const lines = layers.map(({ label, colour, points, style }) => ({
    type: 'line',
    name: label,
    data: points,
    color: colour,
    step: 'end',
    symbol: 'none',
    silent: true,
    emphasis: { disabled: true },
    lineStyle: { width: style === 'area' ? 0 : 2, type: style === 'dashed' ? 'dashed' : 'solid' },
    ...(style === 'area' && { stack: 'all', areaStyle: { opacity: 0.9 } }),
  }));
  const areaOf = ({ fromMs, toMs }: Range, name: string, itemStyle?: object) => [
    { xAxis: fromMs, name: toMs - fromMs > (view.toMs - view.fromMs) / 8 ? name : '', itemStyle },
    { xAxis: toMs },
  ];
  const markArea = {
    silent: true,
    itemStyle: { color: 'rgba(128, 136, 150, 0.2)', borderColor: color, borderWidth: 1, borderType: 'dashed' },
    label: { position: 'insideTop', distance: 14, color, fontSize: 12, textBorderWidth: 0 },
    data: [
      ...gaps.map((gap) => areaOf(gap, 'Not fully recorded')),
      ...bands.map((band) => areaOf(band, band.label, { color: `${band.colour}2e`, borderWidth: 0 })),
    ],
  };
  const markLine = {
    silent: true,
    symbol: 'none',
    lineStyle: { color, type: 'dotted' },
    label: { color, fontWeight: 600, textBorderWidth: 0, formatter: '{b}' },
    data: marks?.map(({ ms, label }) => ({ xAxis: ms, name: label })),
  };
  return {
    animation: false,
    useUTC: zone === 'utc',
    textStyle: { fontFamily },
    grid: { left: AXIS_PX, right: 0, top: marks ? 22 : 10, bottom: 24, outerBoundsMode: 'none' },
    xAxis: {
      type: 'time',
      min: view.fromMs,
      max: view.toMs,
      axisLine: { lineStyle: { color: line } },
      axisLabel: {
        color,
        hideOverlap: true,
        padding: [0, 6],
        // A label at the very edge would be cut in half.
        formatter: (ms: number) => (view.toMs - ms > (view.toMs - view.fromMs) / 30 ? formatTick(ms, view, zone) : ''),
      },
    },
    yAxis: {
      type: 'value',
      minInterval: 1,
      // A band's name goes above the lines.
      boundaryGap: [0, bands.length > 0 ? '15%' : 0],
      splitNumber: 4,
      axisLabel: { color },
      splitLine: { lineStyle: { color: line } },
    },
    tooltip: {
      trigger: 'axis',
      confine: true,
      transitionDuration: 0,
      backgroundColor,
      borderColor: line,
      formatter: (hovered: Hovered[]) => tooltipOf(hovered, zone),
    },
    brush: {
      xAxisIndex: 0,
      seriesIndex: [],
      transformable: false,
      brushStyle: { color: 'rgba(79, 142, 240, 0.2)', borderWidth: 0 },
    },
    series: [...lines, { type: 'line', data: [], markArea, markLine }],
  };
}

export default function Canvas({ onZoom, ...content }: TimeChartProps): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [chart, setChart] = useState<EChartsType>();
  const [dragging, setDragging] = useState(false);
  const [zone] = useZone();
  const [theme] = useTheme();
  const zoom = useEffectEvent(onZoom);

  useEffect(() => {
    const made = init(box.current);
    const sizes = new ResizeObserver(() => made.resize());
    sizes.observe(made.getDom());
    made.on('brush', (event) => setDragging((event as { areas: unknown[] }).areas.length > 0));
    made.on('brushEnd', (event) => {
      const dragged = (event as { areas: { coordRange: [number, number] }[] }).areas[0]?.coordRange;
      made.dispatchAction({ type: 'brush', areas: [] });
      if (dragged) zoom(zoomRange(...dragged));
    });
    setChart(made);
    return () => {
      sizes.disconnect();
      made.dispose();
    };
  }, []);

  // Drawing again ends a drag, so it waits for the drag, and for something to have changed.
  const drawn = JSON.stringify(content);
  useEffect(() => {
    if (!chart || dragging) return;
    chart.setOption(optionOf(content, zone, getComputedStyle(chart.getDom())), { notMerge: true });
    chart.dispatchAction({ type: 'takeGlobalCursor', key: 'brush', brushOption: { brushType: 'lineX' } });
  }, [chart, drawn, zone, theme, dragging]);

  return <div ref={box} className="canvas" />;
}
