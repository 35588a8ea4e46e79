import { Injectable } from '@nestjs/common';
import { pick, uniq } from 'es-toolkit';
import * as z from 'zod';
import {
  type AccessChange,
  type Attempt,
  classifyReplacement,
  type Draft,
  NO_EFFECTS,
  type Subject,
  type VerificationResult,
} from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { AccountRepository } from '../../api/account.repository.js';
import { ADMIN_GID, ClientRepository, type ProfileFields } from '../../api/client.repository.js';
import { type Service, ServiceRepository } from '../../api/service.repository.js';
import { parseFields } from '../parse-fields.js';
import { createAccessChange, createClientSubject, getPaymentStatus } from '../subjects.js';

export interface ProfileEditRequest {
  user_id: number;
  fields: object;
}

// The limits are the column lengths. For a longer value, SHM returns HTTP 200 and writes nothing.
const EDITABLE_FIELDS = z
  .object({
    block: z.literal([0, 1]),
    full_name: z.string().trim().max(255).nullable(),
    phone: z.string().trim().max(20).nullable(),
    comment: z.string().trim().max(255).nullable(),
  })
  .partial();

export interface ProfileChange {
  user_id: number;
  fields: ProfileFields;
  previous: ProfileFields;
}

@Injectable()
export class ProfileEditService {
  constructor(
    private readonly clients: ClientRepository,
    private readonly services: ServiceRepository,
    private readonly accounts: AccountRepository,
  ) {}

  async draftChange({ user_id, fields }: ProfileEditRequest): Promise<Draft<ProfileChange>> {
    if ('balance' in fields || 'bonus' in fields)
      throw new ToolError(
        'invalid_input',
        'fields.balance and fields.bonus would be set without a ledger row; use billing_adjust',
      );
    const flags = parseFields(EDITABLE_FIELDS, fields);
    if (Object.keys(flags).length === 0)
      throw new ToolError('invalid_input', 'fields is empty; expected block, full_name, phone or comment');
    return this.draftFields(user_id, flags);
  }

  async performWrite({ change: { user_id, fields } }: Attempt<ProfileChange>): Promise<void> {
    await this.clients.updateProfile(user_id, fields);
  }

  async verifyWrite({
    change: { user_id, fields, previous },
  }: Attempt<ProfileChange>): Promise<VerificationResult> {
    const user = await this.clients.findProfile(user_id);
    const current = user ? pick(user, listFieldNames(fields)) : previous;
    return { effect: classifyReplacement(current, previous, fields), observed: { user } };
  }

  draftUndo({ change }: Attempt<ProfileChange>): Promise<Draft<ProfileChange>> {
    return this.draftFields(change.user_id, change.previous);
  }

  private async draftFields(user_id: number, requested: ProfileFields): Promise<Draft<ProfileChange>> {
    const [before, client] = await Promise.all([
      this.clients.findProfile(user_id),
      this.clients.findById(user_id),
    ]);
    if (!before || !client)
      throw new ToolError('target_not_found', `There is no such client: user_id=${user_id}`);
    const changed = listFieldNames(requested).filter((name) => requested[name] !== before[name]);
    const fields = pick(requested, changed);
    if (fields.block === 1 && before.gid === ADMIN_GID)
      throw new ToolError(
        'precondition_failed',
        `user_id=${user_id} is an administrator; fields.block=1 could lock everyone out`,
      );
    if ('phone' in fields && (await this.accounts.getIdentitySchema()) === 'accounts')
      throw new ToolError(
        'precondition_failed',
        `From SHM 3, fields.phone of user_id=${user_id} is a sign-in account; edit it in SHM`,
      );
    const subject = createClientSubject(client);
    const services = fields.block === 1 ? await this.services.listByClientId(user_id) : [];
    const accessRemoved = fields.block === 1 ? listBlockedAccess(subject, services, client.balance) : [];
    const isAdminUnblocked = fields.block === 0 && before.gid === ADMIN_GID;
    return {
      target: { system: 'shm', id: user_id },
      subjects: uniq([subject, ...accessRemoved.map((change) => change.subject)]),
      effects: {
        ...NO_EFFECTS,
        accessRemoved,
        safeguardRemoved: isAdminUnblocked ? [{ subject, description: 'It unblocks an administrator.' }] : [],
      },
      locks: [`shm:client:${user_id}`],
      before,
      after: { user_id, ...fields },
      sideEffects: fields.block === 1 ? describeBlocking(services) : [],
      undo: { possible: true, note: 'Undoing restores the old values. Sessions that were ended stay ended.' },
      change: { user_id, fields, previous: pick(before, changed) },
    };
  }
}

/** A blocked client cannot sign in to fetch a link or to pay. Without a running service, the client is counted. */
function listBlockedAccess(client: Subject, services: Service[], balance: number): AccessChange[] {
  const description = 'The client cannot sign in to fetch a link or to pay.';
  const running = services.filter((each) => each.status === 'ACTIVE' || getPaymentStatus(each) !== 'unpaid');
  if (running.length > 0) return running.map((service) => createAccessChange(service, description));
  return [{ subject: client, description, payment: balance > 0 ? 'unknown' : 'unpaid' }];
}

function describeBlocking(services: Service[]): string[] {
  const active = services.filter(({ status }) => status === 'ACTIVE');
  const ids = active.map(({ user_service_id }) => user_service_id).join(', ');
  return [
    active.length > 0 && `Service ${ids} keeps working and being billed; service_lifecycle stops it.`,
    "The client is signed out, cannot sign in, and leaves SHM's ordinary lists.",
  ].filter((effect) => effect !== false);
}

function listFieldNames(flags: ProfileFields): (keyof ProfileFields)[] {
  return Object.keys(flags) as (keyof ProfileFields)[];
}
