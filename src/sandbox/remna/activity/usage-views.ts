import { orderBy, range, sumBy } from 'es-toolkit';
import { DAY_MS } from '../../units.js';
import { CHART_COLOR } from '../fleet/node-usage-view.js';
import type { PanelState } from '../panel-state.js';
import { formatUtcDay, type UsageRecord } from './usage-table.js';

/** The range is inclusive, and empty if `start` is after `end`. */
export function listDays({ start, end }: { start: string; end: string }): string[] {
  return range(Date.parse(start), Math.max(Date.parse(start), Date.parse(end) + 1), DAY_MS).map(formatUtcDay);
}

export function sumBytes(records: readonly UsageRecord[]): number {
  return sumBy(records, ({ bytes }) => bytes);
}

function sumBytesByDay(records: readonly UsageRecord[], days: string[]): number[] {
  return days.map((day) => sumBytes(records.filter(({ date }) => date === day)));
}

/** Sorted by user id. */
export function sumBytesByUser(
  records: UsageRecord[],
  minTotalBytes = 0,
): { id: number; totalBytes: number }[] {
  return [...Map.groupBy(records, ({ userId }) => userId)]
    .map(([id, userRecords]) => ({ id, totalBytes: sumBytes(userRecords) }))
    .filter(({ totalBytes }) => totalBytes >= minTotalBytes)
    .sort((a, b) => a.id - b.id);
}

export function renderUsageByNode({ fleet }: PanelState, records: UsageRecord[], days: string[]): object {
  const nodes = fleet.nodes.flatMap(({ uuid, name, countryCode }) => {
    const nodeRecords = records.filter(({ nodeUuid }) => nodeUuid === uuid);
    const node = {
      uuid,
      name,
      color: CHART_COLOR,
      countryCode,
      total: sumBytes(nodeRecords),
      data: sumBytesByDay(nodeRecords, days),
    };
    return nodeRecords.length > 0 ? [node] : [];
  });
  const series = orderBy(nodes, ['total'], ['desc']);
  const topNodes = series.map(({ data: _data, ...node }) => node);
  return { categories: days, series, sparklineData: sumBytesByDay(records, days), topNodes };
}

export function renderTopUsers(
  state: PanelState,
  records: UsageRecord[],
  days: string[],
  limit: number,
): object {
  const topUsers = orderBy(sumBytesByUser(records), ['totalBytes'], ['desc'])
    .slice(0, limit)
    .map(({ id, totalBytes }) => ({
      color: CHART_COLOR,
      userId: id,
      username: state.requireUser(id).username,
      total: totalBytes,
    }));
  return { categories: days, sparklineData: sumBytesByDay(records, days), topUsers };
}
