import { omit } from 'es-toolkit';
import { toObject, toText, parseJson, type JsonObject } from '../json.js';
import { DEFAULT_LIMIT, isSet } from '../list/list.js';
import { SHM_ZONE } from '../time.js';
import { createJsonResponse, type RawResponse, type RouteResult } from './responses.js';

export function renderEnvelope(
  result: RouteResult,
  method: string,
  params: JsonObject,
  nowMs: number,
): RawResponse {
  if (!('data' in result)) return result;
  const paging =
    method === 'GET'
      ? { items: result.items ?? result.data.length, ...buildParameterEcho(params, result.unechoed) }
      : {};
  return createJsonResponse({
    TZ: SHM_ZONE,
    data: result.data,
    date: formatPerlDate(nowMs),
    ...paging,
    status: 200,
  });
}

/** Echoes the requested `limit`, `offset` and `filter`, regardless of what was applied. */
function buildParameterEcho(
  { limit, offset, filter }: JsonObject,
  unechoed: readonly string[] = [],
): JsonObject {
  const parsed = toObject(parseJson(toText(filter)));
  return {
    limit: isSet(limit) ? limit : DEFAULT_LIMIT,
    offset: isSet(offset) ? offset : 0,
    filter: parsed ? omit(parsed, unechoed) : undefined,
  };
}

function formatPerlDate(epochMs: number): string {
  const now = Temporal.Instant.fromEpochMilliseconds(epochMs).toZonedDateTimeISO(SHM_ZONE);
  // Such as "Thu, 07 Jan 2027 00:00:00 GMT".
  const [weekday, , month] = new Date(now.toPlainDate().toString()).toUTCString().split(/,? /);
  const time = now.toPlainTime().toString({ smallestUnit: 'second' });
  return `${weekday} ${month} ${String(now.day).padStart(2)} ${time} ${now.year}`;
}
