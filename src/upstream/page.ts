/** One complete page of a list. A read that cannot fill it throws instead. */
export interface Page<Row> {
  rows: Row[];
  /** The system's count of all matching rows. */
  total: number;
}

export interface PageRequest {
  limit: number;
  offset?: number;
}

interface PageSource<Row> {
  fetch(offset: number, limit: number): Promise<Page<Row>>;
  identify(row: Row): unknown;
  incomplete(detail: string): Error;
}

const MAX_PAGE_SIZE = 1000;

/** Reads the requested rows in offset pages of whatever size the backend serves. */
export async function readPage<Row>(
  source: PageSource<Row>,
  { limit, offset = 0 }: PageRequest,
): Promise<Page<Row>> {
  const rows: Row[] = [];
  let total: number | undefined;
  do {
    const requestedCount = Math.min(limit - rows.length, MAX_PAGE_SIZE);
    const page = await source.fetch(offset + rows.length, requestedCount);
    // Offsets shift when rows come or go, and a shifted page skips or repeats some.
    if (total !== undefined && page.total !== total)
      throw source.incomplete('the list changed between pages');
    total = page.total;
    const remainingCount = Math.max(0, total - offset - rows.length);
    if ((page.rows.length === 0 && remainingCount > 0) || page.rows.length > remainingCount) {
      throw source.incomplete(`${rows.length + page.rows.length} rows came where ${total} were counted`);
    }
    rows.push(...page.rows.slice(0, limit - rows.length));
  } while (rows.length < Math.min(limit, total - offset));

  if (new Set(rows.map((row) => source.identify(row))).size < rows.length)
    throw source.incomplete('pages repeated rows');
  return { rows, total };
}

/** Common proxies refuse a request line of 8 KB. */
const MAX_LIST_BYTES = 6000;

/** Splits values into groups that each fit in a URL as a JSON list. */
export function splitIntoUrlBatches<T extends string | number>(values: Iterable<T>): T[][] {
  const batches: T[][] = [];
  let bytes = Infinity;
  for (const value of new Set(values)) {
    const size = encodeURIComponent(`${JSON.stringify(value)},`).length;
    if (bytes + size > MAX_LIST_BYTES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(value);
    bytes += size;
  }
  return batches;
}
