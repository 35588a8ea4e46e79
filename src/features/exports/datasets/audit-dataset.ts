import { Injectable } from '@nestjs/common';
import { chunk, mapKeys, omit, snakeCase } from 'es-toolkit';
import type { Audience } from '../../../redaction/redactor.js';
import type { Bucket, Finding } from '../../reconciliation/scan/finding.js';
import { AuditBucketReader } from '../../segments/sources/audit-bucket-reader.js';
import type { Dataset, Row } from './dataset.js';

const BATCH_SIZE = 5000;
const ID_COLUMNS = ['shm_user_id', 'user_service_id', 'remna_user_id'];
const PERSONAL_COLUMNS = ['username', 'telegram_id'];
const RENAMED_KEYS: Record<string, string> = {
  id: 'remna_user_id',
  user_id: 'shm_user_id',
  shmExpire: 'shm_expires_at',
  panelExpire: 'panel_expires_at',
};

/** A bucket of `sync_audit`. Its columns are the keys that its rows have. */
@Injectable()
export class AuditDataset {
  constructor(private readonly buckets: AuditBucketReader) {}

  async openDataset(bucket: Bucket, scanId: string | undefined, audience: Audience): Promise<Dataset> {
    const { rows: findings, scannedAt } = await this.buckets.readBucket(bucket, scanId);
    const rows = findings.map((finding) => omit(toRow(finding), audience.personal ? [] : PERSONAL_COLUMNS));
    const columns = new Set(ID_COLUMNS);
    for (const row of rows) for (const column of Object.keys(row)) columns.add(column);
    return { columns: [...columns], batches: chunk(rows, BATCH_SIZE), asOf: scannedAt };
  }
}

function toRow({ accounts, ...fields }: Finding['row']): Row {
  const row: Row = mapKeys(fields, (_, key) => RENAMED_KEYS[key] ?? snakeCase(key));
  return accounts ? { ...row, remna_user_ids: accounts.map(({ id }) => `#${id}`).join(' ') } : row;
}
