import type { TableGroup } from './table-group.js';

export interface MonitoringTables {
  /** A `pending` incident has failed one check, and is not shown. */
  hq_incidents: {
    id: string;
    installation: string;
    resource: string;
    state: 'pending' | 'open' | 'resolved';
    started_at: number;
    ended_at: number | null;
    document: string;
  };
  /** `origin` names the feature that set the silence. Ended rows are kept for the limit of `incident_update`. */
  hq_silences: {
    id: string;
    installation: string;
    resource: string;
    origin: string;
    starts_at: number;
    ends_at: number;
  };
  /** `hour` counts hours since the epoch. Samples taken during a fault have a row of their own. */
  hq_online_counts: {
    installation: string;
    hour: number;
    node_uuid: string;
    sample_class: 'normal' | 'suspect' | 'anomalous';
    online_sum: number;
    sample_count: number;
  };
}

export const MONITORING_TABLES: TableGroup<MonitoringTables> = {
  statements: [
    `CREATE TABLE hq_incidents (
      id text PRIMARY KEY, installation text NOT NULL, resource text NOT NULL, state text NOT NULL,
      started_at bigint NOT NULL, ended_at bigint, document text NOT NULL)`,
    `CREATE INDEX hq_incidents_by_state ON hq_incidents (installation, state, started_at)`,
    `CREATE UNIQUE INDEX hq_incidents_unresolved ON hq_incidents (installation, resource) WHERE ended_at IS NULL`,
    `CREATE TABLE hq_silences (
      id text PRIMARY KEY, installation text NOT NULL, resource text NOT NULL, origin text NOT NULL,
      starts_at bigint NOT NULL, ends_at bigint NOT NULL)`,
    `CREATE TABLE hq_online_counts (
      installation text NOT NULL, hour integer NOT NULL, node_uuid text NOT NULL, sample_class text NOT NULL,
      online_sum bigint NOT NULL, sample_count integer NOT NULL,
      PRIMARY KEY (installation, hour, node_uuid, sample_class))`,
  ],
  copiedTables: ['hq_incidents', 'hq_silences', 'hq_online_counts'],
};
