export { AccountNaming, type NamingRule } from './account-naming.js';
export { FreshArg } from './fresh.argument.js';
export { type QueryOptions, type QueryResult, ReadModel } from './read-model.js';
export type { TableStatus } from './table-status.js';
export type { ReadModelDatabase, TableName, TableRow } from './tables.js';
