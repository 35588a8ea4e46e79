import { Injectable } from '@nestjs/common';
import { Decimal } from 'decimal.js';
import { stripInvisible } from '../../../redaction/visible-text.js';
import { Settings } from '../../../settings/settings.js';
import { BillingSnapshotService } from '../../../shm/domain/billing/billing-snapshot.service.js';
import { predictRenewals } from '../../../shm/domain/billing/model/renewal-forecast.js';
import { predictActivationCost } from '../../../shm/domain/billing/model/shortfall.js';
import { selectOwnedService } from '../../../shm/domain/billing/service-withdrawals.service.js';
import { type Read, ReadContext } from '../../../toolkit/index.js';
import { ServiceLinkResolver } from '../../identity/link/service-link-resolver.js';
import type { Recipient } from '../recipients/recipient.js';
import { findLinks } from './link-finder.js';
import type { Placeholder } from './placeholder.js';

const MAX_NAME_LENGTH = 64;

/** A failed source must fail the draft: a job then retries the client, and does not leave them out. */
class StrictReadContext extends ReadContext {
  override async readSource<T>(_withheld: string, source: Promise<T>): Promise<Read<T>> {
    return { ok: true, value: await source };
  }
}

/** The placeholders that a message may use. Another feature adds its own with `registerPlaceholder`. */
@Injectable()
export class PlaceholderRegistry {
  private readonly placeholdersByName = new Map<string, Placeholder>();

  constructor(
    private readonly settings: Settings,
    private readonly snapshots: BillingSnapshotService,
    private readonly links: ServiceLinkResolver,
  ) {
    const placeholders: Placeholder[] = [
      { name: 'name', resolveValue: formatName },
      { name: 'expiry', isPerService: true, resolveValue: resolveExpiry },
      { name: 'balance', resolveValue: ({ client }) => formatAmount(client.balance) },
      {
        name: 'shortfall',
        isPerService: true,
        resolveValue: (recipient) => this.resolveShortfall(recipient),
      },
      {
        name: 'subscription_link',
        isSecret: true,
        isPerService: true,
        resolveValue: (recipient) => this.resolveLink(recipient),
      },
    ];
    for (const placeholder of placeholders) this.registerPlaceholder(placeholder);
  }

  get placeholders(): ReadonlyMap<string, Placeholder> {
    return this.placeholdersByName;
  }

  registerPlaceholder(placeholder: Placeholder): void {
    if (this.placeholdersByName.has(placeholder.name))
      throw new Error(`The placeholder name="${placeholder.name}" is registered already`);
    this.placeholdersByName.set(placeholder.name, placeholder);
  }

  private async resolveShortfall(recipient: Recipient): Promise<string> {
    const { user_id, user_service_id } = await recipient.requireService();
    const snapshot = await this.snapshots.loadSnapshot(user_id);
    const { service } = selectOwnedService(snapshot.services, user_id, user_service_id);
    let shortfall: number | null = null;
    if (service.status === 'ACTIVE' && service.expire !== null) {
      const forecast = predictRenewals(snapshot, [service]);
      if (forecast.renewals.every(({ renewal }) => renewal.cost !== null)) shortfall = forecast.shortfall;
    } else if (service.status === 'BLOCK' || service.status === 'NOT PAID') {
      shortfall = predictActivationCost(snapshot, user_service_id).shortfall;
    }
    if (shortfall === null)
      throw recipient.createRefusal(
        'shortfall_unknown',
        `has no known payment that renews or starts user_service_id=${user_service_id}`,
      );
    if (shortfall === 0)
      throw recipient.createRefusal(
        'no_shortfall',
        `has enough funds for user_service_id=${user_service_id}, so {shortfall} would be 0`,
      );
    return formatAmount(shortfall);
  }

  /** Read from the panel, never from SHM's storage, which the customer can write and which may be stale. */
  private async resolveLink(recipient: Recipient): Promise<string> {
    if (!this.settings.hasBackend('remna'))
      throw recipient.createRefusal(
        'no_account',
        'has no {subscription_link}, since REMNA_BASE_URL is not configured',
      );
    const services = await recipient.listServiceWithChildren();
    const links = await this.links.resolveLinks(new StrictReadContext(), services);
    const accounts = links.flatMap((link) => link.accounts ?? []);
    if (links.some((link) => !link.isOwnerConfirmed))
      throw recipient.createRefusal(
        'owner_unconfirmed',
        'gets no {subscription_link}, since the owner of the panel account is not confirmed; provisioning_diagnose says why',
      );
    const [account] = accounts;
    if (!account || accounts.length > 1)
      throw recipient.createRefusal(
        account ? 'several_accounts' : 'no_account',
        `has ${accounts.length} panel accounts for the service, and {subscription_link} needs one`,
      );
    return account.subscriptionUrl;
  }
}

/** Customers write their names, so a name is one short line, without the words that would become links. */
function formatName(recipient: Recipient): string {
  const line = stripInvisible((recipient.client.full_name ?? '').toWellFormed().replace(/\s+/g, ' ')).trim();
  // Cut before the search, because a cut could turn a word into a link.
  const name = Array.from(line)
    .slice(0, MAX_NAME_LENGTH)
    .join('')
    .split(' ')
    .filter((word) => word !== '' && findLinks(word).length === 0)
    .join(' ');
  if (name === '') throw recipient.createRefusal('no_name', 'has no full_name that can fill {name}');
  return name;
}

/** The date in SHM's time zone. */
async function resolveExpiry(recipient: Recipient): Promise<string> {
  const { expire, user_service_id } = await recipient.requireService();
  if (expire === null)
    throw recipient.createRefusal('no_expiry', `has no {expiry} for user_service_id=${user_service_id}`);
  return expire.slice(0, 'YYYY-MM-DD'.length);
}

function formatAmount(amount: number): string {
  return new Decimal(amount).toFixed(Number.isInteger(amount) ? 0 : 2);
}
