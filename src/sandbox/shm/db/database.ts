import type { SandboxClock } from '../../clock.js';
import type { JsonObject } from '../json.js';
import { toShmTime } from '../time.js';
import * as schema from './columns.js';
import type * as rows from './rows.js';
import { StorageTable } from './storage-table.js';
import { Table } from './table.js';
import { UndoLog } from './undo-log.js';

export class ShmDatabase {
  readonly undoLog = new UndoLog();
  readonly config = new Map<string, JsonObject>();
  readonly templates = new Map<string, rows.TemplateRow>();
  readonly storage = new StorageTable(this.undoLog, () => this.getCurrentTime());

  readonly clients = new Table<rows.ClientRow, 'user_id'>(
    { key: 'user_id', columns: schema.CLIENT_COLUMNS, indexed: ['login', 'login2'] },
    this.undoLog,
  );
  /** Filled on 3.0 only. */
  readonly accounts = new Table<rows.AccountRow, 'id'>(
    { key: 'id', columns: schema.ACCOUNT_COLUMNS, indexed: ['login', 'user_id'] },
    this.undoLog,
  );
  readonly tariffs = new Table<rows.TariffRow, 'service_id'>(
    { key: 'service_id', columns: schema.TARIFF_COLUMNS },
    this.undoLog,
  );
  readonly services = new Table<rows.ServiceRow, 'user_service_id'>(
    { key: 'user_service_id', columns: schema.SERVICE_COLUMNS, indexed: ['user_id', 'parent'] },
    this.undoLog,
  );
  readonly withdrawals = new Table<rows.WithdrawalRow, 'withdraw_id'>(
    { key: 'withdraw_id', columns: schema.WITHDRAWAL_COLUMNS, indexed: ['user_id'] },
    this.undoLog,
  );
  readonly payments = new Table<rows.PaymentRow, 'id'>(
    { key: 'id', columns: schema.PAYMENT_COLUMNS, indexed: ['user_id'] },
    this.undoLog,
  );
  readonly bonuses = new Table<rows.BonusRow, 'id'>(
    { key: 'id', columns: schema.BONUS_COLUMNS, indexed: ['user_id'] },
    this.undoLog,
  );
  readonly promos = new Table<rows.PromoRow, 'row_id'>(
    { key: 'row_id', columns: schema.PROMO_COLUMNS, indexed: ['id', 'user_id'] },
    this.undoLog,
  );
  readonly spool = new Table<rows.TaskRow, 'id'>({ key: 'id', columns: schema.TASK_COLUMNS }, this.undoLog);
  readonly history = new Table<rows.AttemptRow, 'id'>({
    key: 'id',
    columns: schema.ATTEMPT_COLUMNS,
    indexed: ['user_id'],
  });
  readonly events = new Table<rows.EventRow, 'id'>(
    { key: 'id', columns: schema.EVENT_COLUMNS },
    this.undoLog,
  );
  readonly servers = new Table<rows.ServerRow, 'server_id'>(
    { key: 'server_id', columns: schema.SERVER_COLUMNS },
    this.undoLog,
  );
  // Without the undo log, because the real table has no transactions and `dry_run` does not protect it.
  readonly serverGroups = new Table<rows.ServerGroupRow, 'group_id'>({
    key: 'group_id',
    columns: schema.SERVER_GROUP_COLUMNS,
  });

  constructor(readonly clock: SandboxClock) {}

  /** The clock's time in SHM's format and zone, as `NOW()` returns it. */
  getCurrentTime(): string {
    return toShmTime(this.clock.now());
  }
}
