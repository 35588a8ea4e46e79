import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { formatCompact, formatMonth, formatNumber } from '../i18n/format.js';
import { messages } from '../i18n/index.js';

interface SeriesProps {
  label: string;
  /** Null is a gap. */
  values: (number | null)[];
}

/** Read at each redraw, so that a chart follows the colour scheme. */
const createColorGetter = (name: string) => (): string =>
  getComputedStyle(document.body).getPropertyValue(name);

const LINE: uPlot.Series = {
  stroke: createColorGetter('--accent'),
  fill: createColorGetter('--chart-fill'),
  width: 2,
};
const FROM_ZERO: uPlot.Scale = { range: (_plot, min, max) => [Math.min(0, min), Math.max(max, 1) * 1.1] };

function Plot({ label, values, options }: SeriesProps & { options: Omit<uPlot.Options, 'width'> }): VNode {
  const container = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = container.current;
    if (!element) return undefined;
    const plot = new uPlot({ ...options, width: element.clientWidth }, [[...values.keys()], values], element);
    const observer = new ResizeObserver(() =>
      plot.setSize({ width: element.clientWidth, height: options.height }),
    );
    observer.observe(element);
    const colorScheme = matchMedia('(prefers-color-scheme: dark)');
    const redrawPlot = (): void => plot.redraw();
    colorScheme.addEventListener('change', redrawPlot);
    return () => {
      colorScheme.removeEventListener('change', redrawPlot);
      observer.disconnect();
      plot.destroy();
    };
  }, [values.join()]);
  return <div ref={container} class="plot" role="img" aria-label={label} />;
}

export function Sparkline(props: SeriesProps): VNode {
  const options = {
    height: 32,
    cursor: { show: false },
    legend: { show: false },
    axes: [{ show: false }, { show: false }],
    scales: { x: { time: false }, y: FROM_ZERO },
    series: [{}, { ...LINE, width: 1.5, points: { show: false } }],
  };
  return <Plot {...props} options={options} />;
}

export function MonthlyChart({
  months,
  hasBars,
  ...props
}: SeriesProps & { months: string[]; hasBars?: boolean }): VNode {
  const formatIndex = (index: number | null): string =>
    index !== null && months[index] ? formatMonth(months[index]) : '';
  const axis = { stroke: createColorGetter('--muted'), ticks: { show: false } };
  const bars = {
    paths: uPlot.paths.bars?.({ size: [0.6, 48] }),
    fill: LINE.stroke,
    width: 0,
    points: { show: false },
  };
  const options: Omit<uPlot.Options, 'width'> = {
    height: 220,
    cursor: { drag: { x: false, y: false }, y: false },
    scales: { x: { time: false, range: [-0.5, months.length - 0.5] }, y: FROM_ZERO },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 32,
        space: 90,
        incrs: [1, 2, 3, 4, 6, 12],
        values: (_plot, ticks) => ticks.map(formatIndex),
      },
      {
        ...axis,
        grid: { stroke: createColorGetter('--border'), width: 1 },
        size: 64,
        values: (_plot, ticks) => ticks.map(formatCompact),
      },
    ],
    series: [
      { label: messages.reports.month, value: (_plot, index) => formatIndex(index) || '—' },
      {
        ...LINE,
        ...(hasBars && bars),
        label: props.label,
        value: (_plot, value: number | null) => (value === null ? '—' : formatNumber(value)),
      },
    ],
  };
  return <Plot key={months.join()} {...props} options={options} />;
}
