import { Injectable } from '@nestjs/common';
import { DAY_MS } from '../../../common/time.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { NamingSchemeDetector } from '../../identity/link/naming-scheme-detector.js';
import { PrefixResolver } from '../../identity/link/prefix-resolver.js';
import { detectExpiryOffset } from '../../reconciliation/scan/expiry-offset.js';
import type { ServiceEvidence } from './classification.js';

/** Finds an account that outlasts its service by over a day more than the installation's accounts usually do. */
@Injectable()
export class LateExpiryChecker {
  constructor(
    private readonly prefixResolver: PrefixResolver,
    private readonly schemeDetector: NamingSchemeDetector,
  ) {}

  async warnOfLateExpiry(
    context: ReadContext,
    { service, accounts: [account] = [], isShared }: ServiceEvidence,
  ): Promise<void> {
    // Templates often add each service's period to a shared account.
    if (!account || isShared || !service.expire) return;
    const driftMs = Date.parse(account.expireAt) - Date.parse(service.expire);
    if (driftMs <= DAY_MS) return;
    const { value: usualDriftMs } = await context.readSource(
      "the check of the account's expiry",
      this.getUsualDriftMs(account.username),
    );
    if (usualDriftMs === undefined || driftMs - usualDriftMs <= DAY_MS) return;
    context.addWarning(
      'panel_expires_late',
      `The panel account of service ${service.user_service_id} expires ${Math.round(driftMs / DAY_MS)} days after the service. Unless the service is renewed, SHM still stops it on its own date.`,
      "To give days, use service_grant_days. sync_repair (expiryDrift, shorten) restores billing's date.",
    );
  }

  /** Infinity when the template does not set the panel's expiry. */
  private async getUsualDriftMs(username: string): Promise<number> {
    const prefix = (await this.prefixResolver.getUsernameMapper()).getPrefix(username);
    const offset = detectExpiryOffset(prefix ? await this.schemeDetector.listExpiryDrifts(prefix) : []);
    return offset ? (offset.seconds ?? Infinity) * 1000 : 0;
  }
}
