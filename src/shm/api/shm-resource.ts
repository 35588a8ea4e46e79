import { pick } from 'es-toolkit';
import * as z from 'zod';
import { defineTable, type ShmTable } from './shm-table.js';
import type { ShmTime } from './shm-time.js';

type Projection<Shape extends z.ZodRawShape, Column extends keyof Shape> = z.ZodObject<Pick<Shape, Column>>;

/**
 * The schema of an SHM table that several queries read. Each query selects its own columns, so an invalid value in
 * another column cannot fail it. The `key` column is always selected.
 */
export class ShmResource<Shape extends z.ZodRawShape, Key extends keyof Shape> {
  constructor(
    private readonly endpoint: `GET /${string}`,
    private readonly key: Key,
    private readonly createShape: (time: ShmTime) => Shape,
  ) {}

  createSchema<Column extends keyof Shape>(
    columns: readonly Column[],
    time: ShmTime,
  ): Projection<Shape, Key | Column> {
    return z.object(pick(this.createShape(time), [this.key, ...columns]));
  }

  /** `adapt` changes the strictness of a column for this query, or transforms the row. */
  selectColumns<
    Column extends keyof Shape,
    Row extends Record<Key, unknown> = z.output<Projection<Shape, Key | Column>> & Record<Key, unknown>,
  >(
    columns: readonly Column[],
    adapt = (row: Projection<Shape, Key | Column>, _time: ShmTime): z.ZodType<Row> => row as z.ZodType<Row>,
  ): ShmTable<Row> {
    return defineTable(
      this.endpoint,
      (time) => adapt(this.createSchema(columns, time), time),
      (row) => row[this.key],
    );
  }
}

/** A row with all columns of `Resource`. */
export type ResourceRow<Resource> =
  Resource extends ShmResource<infer Shape, infer _Key> ? z.output<z.ZodObject<Shape>> : never;
