import { Injectable } from '@nestjs/common';
import { type QueryResult, ReadModel } from '../../../read-model/index.js';
import type { DateRange, ReadContext } from '../../../toolkit/index.js';
import type { Dataset, Row, TableDatasetName } from './dataset.js';
import { TransactionIdReader } from './transaction-id-reader.js';

const BATCH_SIZE = 5000;

/** Reads a table of the read model in batches. Each is a query of its own, so that reports can run in between. */
@Injectable()
export class TableDataset {
  constructor(
    private readonly readModel: ReadModel,
    private readonly transactionIds: TransactionIdReader,
  ) {}

  async openDataset(
    name: TableDatasetName,
    range: DateRange,
    fresh: boolean,
    context: ReadContext,
  ): Promise<Dataset> {
    const { selectRows, TABLE_QUERIES } = await import('./table-queries.js');
    const query = TABLE_QUERIES[name];
    const columns = Object.keys(query.columns);
    const readBatch = (afterKey: number, freshness: object): Promise<QueryResult<Row[]>> =>
      this.readModel.runQuery({ tables: query.tables, ...freshness }, context, (database) =>
        selectRows(database, query, { range, afterKey, limit: BATCH_SIZE }),
      );

    async function* readBatches(firstRows: Row[]): AsyncIterable<Row[]> {
      for (let rows = firstRows; ;) {
        yield rows;
        if (rows.length < BATCH_SIZE) return;
        rows = (await readBatch(Number(rows.at(-1)?.[columns[0] ?? '']), { maxAgeMs: Infinity })).value;
      }
    }

    const { value, as_of } = await readBatch(0, { fresh, periodEnd: range.to });
    const dataset = { columns, batches: readBatches(value), asOf: as_of };
    return name === 'payments' ? this.transactionIds.addTransactionIds(dataset, range, context) : dataset;
  }
}
