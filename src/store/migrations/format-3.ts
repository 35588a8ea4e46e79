import { ALERT_TABLES } from '../table-groups/alert-tables.js';
import { EXPORT_TABLES } from '../table-groups/export-tables.js';
import { JOB_TABLES } from '../table-groups/job-tables.js';
import { MESSAGE_TABLES } from '../table-groups/message-tables.js';
import { MONITORING_TABLES } from '../table-groups/monitoring-tables.js';
import { READ_MODEL_TABLES } from '../table-groups/read-model-tables.js';
import { SCHEDULE_TABLES } from '../table-groups/schedule-tables.js';
import { SEGMENT_TABLES } from '../table-groups/segment-tables.js';
import { SESSION_TABLES } from '../table-groups/session-tables.js';
import { type Migration, runStatements } from './migrate.js';

export const FORMAT_3_TABLE_GROUPS = [
  ALERT_TABLES,
  EXPORT_TABLES,
  JOB_TABLES,
  MESSAGE_TABLES,
  MONITORING_TABLES,
  READ_MODEL_TABLES,
  SCHEDULE_TABLES,
  SEGMENT_TABLES,
  SESSION_TABLES,
];

export const FORMAT_3_MIGRATION: Migration = {
  name: '0003-format-3',
  steps: [
    (transaction) =>
      runStatements(transaction, ...FORMAT_3_TABLE_GROUPS.flatMap(({ statements }) => statements)),
  ],
};
