import { getCurrentTime } from '../../../common/time.js';
import { parseDateRange, ToolError } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { type DayRange, getTrailingDayRange } from '../../api/bandwidth.repository.js';

export const MAX_TRAFFIC_DAYS = 31;

/** Has exactly one of `user_id`, `squad_uuid` and `node_uuid`. */
export interface TrafficQuery extends Required<PageRequest> {
  user_id?: number;
  squad_uuid?: string;
  node_uuid?: string;
  min_bytes?: number;
  from?: string;
  to?: string;
  days: number;
}

/** `days` counts the days of the range, including both ends. */
export function resolveDayRange(query: TrafficQuery): DayRange & { days: number } {
  const { from, to = getCurrentTime() } = parseDateRange(query, 'utc');
  const earlierDays = from ? to.toPlainDate().since(from.toPlainDate()).days : query.days - 1;
  if (earlierDays < 0) throw new ToolError('invalid_input', `from=${query.from} is in the future`);
  if (earlierDays > MAX_TRAFFIC_DAYS)
    throw new ToolError(
      'invalid_input',
      `from=${query.from} is ${earlierDays} days before to; the maximum is ${MAX_TRAFFIC_DAYS} days`,
    );
  return { ...getTrailingDayRange(earlierDays, to), days: earlierDays + 1 };
}
