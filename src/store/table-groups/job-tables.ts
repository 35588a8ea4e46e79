import type { TableGroup } from './table-group.js';

export interface JobTables {
  hq_jobs: {
    id: string;
    installation: string;
    status: string;
    created_at: number;
    expires_at: number;
    document: string;
  };
  /** One write of a job. The change of `status` from `pending` to `running` makes it apply at most once. */
  hq_job_items: {
    job_id: string;
    position: number;
    step: number;
    shm_user_id: number | null;
    user_service_id: number | null;
    remna_user_id: number | null;
    status: string;
    reason: string | null;
    detail: string | null;
    claim_count: number;
    /** The lower-case names of its subjects. */
    search_text: string;
    document: string;
  };
  /** The long-lived processes that run jobs. */
  hq_job_workers: { id: string; installation: string; expires_at: number };
}

export const JOB_TABLES: TableGroup<JobTables> = {
  statements: [
    `CREATE TABLE hq_jobs (
      id text PRIMARY KEY, installation text NOT NULL, status text NOT NULL, created_at bigint NOT NULL,
      expires_at bigint NOT NULL, document text NOT NULL)`,
    'CREATE INDEX hq_jobs_status ON hq_jobs (status)',
    `CREATE TABLE hq_job_items (
      job_id text NOT NULL REFERENCES hq_jobs ON DELETE CASCADE, position integer NOT NULL, step integer NOT NULL,
      shm_user_id bigint, user_service_id bigint, remna_user_id bigint, status text NOT NULL, reason text,
      detail text, claim_count integer NOT NULL, search_text text NOT NULL, document text NOT NULL,
      PRIMARY KEY (job_id, position))`,
    'CREATE INDEX hq_job_items_status ON hq_job_items (job_id, status, position, step, reason)',
    'CREATE INDEX hq_job_items_account ON hq_job_items (job_id, remna_user_id)',
    `CREATE TABLE hq_job_workers (
      id text NOT NULL, installation text NOT NULL, expires_at bigint NOT NULL, PRIMARY KEY (id, installation))`,
  ],
  copiedTables: ['hq_jobs', 'hq_job_items'],
};
