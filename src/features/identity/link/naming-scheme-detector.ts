import { Injectable } from '@nestjs/common';
import { keyBy, memoize, uniqBy } from 'es-toolkit';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import { parseIdAfterPrefix } from '../../../shm/domain/installation/username-mapper.js';
import { CachedValue } from '../../../upstream/cached-value.js';
import { toAccountRecord, toServiceRecord } from './records.js';
import { inferNamingScheme, MIN_VOTE_COUNT, type NamingScheme, SCHEME_SAMPLE_SIZE } from './naming-scheme.js';
import { StoredLinkRepository } from './stored-link.repository.js';

const LINK_SAMPLE_SIZE = 12;

interface PrefixSample {
  scheme: NamingScheme;
  expiryDrifts: number[];
}

/** Detects from a prefix's newest accounts whether its names carry a service's id or a client's. */
@Injectable()
export class NamingSchemeDetector {
  private readonly getCache = memoize((prefix: string) => new CachedValue(() => this.readSample(prefix)));

  constructor(
    private readonly panelUsers: PanelUserRepository,
    private readonly services: ServiceRepository,
    private readonly storedLinks: StoredLinkRepository,
  ) {}

  async getScheme(prefix: string): Promise<NamingScheme> {
    return (await this.getCache(prefix).getValue()).scheme;
  }

  /** Each sampled account's expiry minus that of the active service with its number, in seconds. */
  async listExpiryDrifts(prefix: string): Promise<number[]> {
    return (await this.getCache(prefix).getValue()).expiryDrifts;
  }

  private async readSample(prefix: string): Promise<PrefixSample> {
    const { rows } = await this.panelUsers.listPage(
      { limit: SCHEME_SAMPLE_SIZE },
      { column: 'username', mode: 'startsWith', value: prefix },
    );
    const accounts = rows.flatMap((user) => {
      const nameId = parseIdAfterPrefix(user.username, prefix);
      return nameId ? { ...toAccountRecord(user), nameId, createdAt: Date.parse(user.createdAt) } : [];
    });
    if (accounts.length < MIN_VOTE_COUNT)
      return { scheme: { idType: 'unknown', hasClientIdHints: false }, expiryDrifts: [] };

    const ids = accounts.map(({ nameId }) => nameId);
    const services = uniqBy(
      [...(await this.services.listByClientIds(ids)), ...(await this.services.listByIds(ids))],
      ({ user_service_id }) => user_service_id,
    );
    const scheme = inferNamingScheme(
      accounts,
      services.map((service) => ({
        ...toServiceRecord(service),
        createdAt: Date.parse(service.created ?? ''),
      })),
    );
    const isContradicted =
      scheme.idType === 'unknown' && (await this.areLinksContradictory(prefix, services));
    const servicesById = keyBy(services, ({ user_service_id }) => user_service_id);
    const expiryDrifts = accounts.flatMap(({ nameId, expiresAt }) => {
      const { status, expire } = servicesById[nameId] ?? {};
      return status === 'ACTIVE' && expire ? (expiresAt - Date.parse(expire)) / 1000 : [];
    });
    return { scheme: isContradicted ? { ...scheme, idType: 'disputed' } : scheme, expiryDrifts };
  }

  /** Each client has one vote, so that one customer's storage cannot decide. Agreeing links confirm nothing. */
  private async areLinksContradictory(prefix: string, services: Service[]): Promise<boolean> {
    const sample = uniqBy(
      services.filter(
        ({ status, user_id, user_service_id }) => status === 'ACTIVE' && user_id !== user_service_id,
      ),
      ({ user_id }) => user_id,
    ).slice(0, LINK_SAMPLE_SIZE);
    const links = await this.storedLinks.readLinks(sample);
    const agreements = sample.flatMap(({ user_service_id }, index) => {
      const nameId = parseIdAfterPrefix(links[index]?.username ?? '', prefix);
      return nameId ? nameId === user_service_id : [];
    });
    const contradictionCount = agreements.filter((agrees) => !agrees).length;
    return contradictionCount >= MIN_VOTE_COUNT && contradictionCount > agreements.length / 2;
  }
}
