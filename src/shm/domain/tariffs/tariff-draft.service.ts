import { Injectable } from '@nestjs/common';
import { isNil, omit, omitBy, pickBy } from 'es-toolkit';
import { computeHash } from '../../../common/hash.js';
import type { Effect, Effects, Subject } from '../../../plan/index.js';
import { type ReadContext, ToolError } from '../../../toolkit/index.js';
import { ConfigRepository } from '../../api/config.repository.js';
import {
  selectTariff,
  type StoredTariff,
  TariffEditRepository,
  type TariffFields,
} from '../../api/tariff-edit.repository.js';
import { getPeriodHours } from '../billing/model/calendar.js';
import {
  findCreatedTariff,
  pickFields,
  type TariffChange,
  type TariffDraft,
  toTariffView,
} from './tariff-change.js';
import { buildTariffEffects, isNewlyOffered, isOnSale, type TariffTransition } from './tariff-effects.js';
import { describeAudience, type Provisioning, TariffImpactService } from './tariff-impact.service.js';

const LOCKS = ['shm:tariffs'];
const PRICE_LIST_NOTE =
  'billing.price_list_template_id decides what is on sale, so SHM ignores allow_to_order.';

const PROVISIONING_RISKS: Partial<Record<Provisioning, string>> = {
  none: "The tariff's category has no create event, so a buyer pays and nothing is provisioned.",
  unknown: "Whether the tariff's category is provisioned could not be established.",
};

@Injectable()
export class TariffDraftService {
  constructor(
    private readonly tariffs: TariffEditRepository,
    private readonly impact: TariffImpactService,
    private readonly config: ConfigRepository,
  ) {}

  async draftCreation(context: ReadContext, like: number, requested: TariffFields): Promise<TariffDraft> {
    const tariffs = await this.tariffs.listTariffs();
    const source = selectTariff(tariffs, 'like', like);
    // A `next` that names the source itself would move every buyer back to it.
    const next = source.next === like ? 0 : source.next;
    const allow_to_order = Number(isOnSale(source));
    const result = { ...source, allow_to_order, ...pickFields(requested, requested), next, deleted: 0 };
    await this.rejectInvalidCopy(result, tariffs);

    const subject = createTariffSubject('new', result.name);
    const transition = { subject, source, result, isNew: true, tariffs };
    const { effects, provisioning } = await this.assessTransition(context, transition);
    const row = {
      ...omit(result, ['service_id']),
      children: result.children?.length ? result.children : null,
    };
    const lastServiceId = Math.max(...tariffs.map(({ service_id }) => service_id));
    return {
      target: { system: 'shm' },
      subjects: [subject],
      effects,
      locks: LOCKS,
      before: {},
      after: { ...toTariffView(result), period_days: getPeriodHours(result.period) / 24, provisioning },
      preconditions: { like: computeHash(source), provisioning },
      sideEffects: [
        'No existing customer is affected. To move some at their next renewal, run job_create with service_lifecycle schedule_change over a segment.',
        (await this.impact.hasPriceListTemplate())
          ? PRICE_LIST_NOTE
          : `Customers ${isOnSale(result) ? 'can order it at once' : 'cannot order it until allow_to_order is set'}.`,
        `The other settings are those of service_id=${like}. A template or bot that selects by tariff id does not know the new one.`,
      ],
      undo: {
        possible: true,
        note: 'Undoing marks the tariff deleted. Services ordered meanwhile keep running.',
      },
      change: {
        type: 'create',
        like,
        fields: pickFields(result, { ...requested, allow_to_order }),
        lastServiceId,
      },
      payload: omitBy(row, isNil),
    };
  }

  async draftRetirement(context: ReadContext, serviceId: number): Promise<TariffDraft> {
    const deleted = (await this.impact.hasPriceListTemplate()) ? 1 : undefined;
    return this.draftUpdate(context, serviceId, { allow_to_order: 0, deleted });
  }

  async draftUpdate(context: ReadContext, service_id: number, requested: TariffFields): Promise<TariffDraft> {
    const tariffs = await this.tariffs.listTariffs();
    const source = selectTariff(tariffs, 'service_id', service_id);
    const fields: TariffFields = pickBy(
      pickFields(requested, requested),
      (value, name) => value !== source[name],
    );
    const result = { ...source, ...fields };
    const isRepriced = fields.cost !== undefined || fields.period !== undefined;
    const affected = await this.impact.getAudience(service_id, tariffs, isRepriced);
    const scheduledCount = affected.scheduled_services ?? 0;
    if (fields.period !== undefined && affected.services + scheduledCount > 0)
      throw new ToolError(
        'precondition_failed',
        `period=${fields.period} is refused: service_id=${service_id} has ${affected.services} service(s) and ${scheduledCount} scheduled, and SHM renews for the new period at the old price`,
        { remedy: `Use action=create with like=${service_id}, and move the customers to the new tariff.` },
      );

    const subject = createTariffSubject(service_id, source.name);
    const transition = { subject, source, result, isNew: false, tariffs };
    const isRaisedForScheduled = result.cost > source.cost && scheduledCount > 0;
    const risk =
      'It raises the next renewal of the services whose next is this tariff; those short of funds are blocked.';
    const { effects } = await this.assessTransition(context, transition, isRaisedForScheduled ? [risk] : []);
    const isWithdrawn = fields.allow_to_order === 0 || fields.deleted === 1;
    const isFlagIgnored = fields.allow_to_order !== undefined && (await this.impact.hasPriceListTemplate());
    return {
      target: { system: 'shm', id: service_id },
      subjects: [subject],
      effects,
      locks: LOCKS,
      before: { ...toTariffView(source), affected },
      after: {
        ...fields,
        ...(fields.period !== undefined && { period_days: getPeriodHours(fields.period) / 24 }),
      },
      preconditions: toTariffView(source),
      sideEffects: [
        ...(isFlagIgnored ? [PRICE_LIST_NOTE] : []),
        ...describeAudience(
          affected,
          fields.cost !== undefined,
          isWithdrawn && !(isFlagIgnored && !result.deleted),
        ),
      ],
      undo: {
        possible: true,
        note: 'Undoing restores the old values. Whoever was charged meanwhile keeps that price.',
      },
      change: { type: 'update', service_id, fields, previous: pickFields(source, fields) },
    };
  }

  async draftUndo(context: ReadContext, change: TariffChange): Promise<TariffDraft> {
    if (change.type === 'update') return this.draftUpdate(context, change.service_id, change.previous);
    const created = findCreatedTariff(await this.tariffs.listTariffs(), change);
    if (!created)
      throw new ToolError('not_reversible', 'The created tariff no longer has its name; use action=retire');
    return this.draftUpdate(context, created.service_id, { allow_to_order: 0, deleted: 1 });
  }

  private async assessTransition(
    context: ReadContext,
    transition: TariffTransition,
    risks: string[] = [],
  ): Promise<{ effects: Effects; provisioning: Provisioning | undefined }> {
    const { subject, result, tariffs } = transition;
    const provisioning = isNewlyOffered(transition)
      ? await this.impact.getProvisioning(context, result, tariffs)
      : undefined;
    const descriptions = risks.concat((provisioning && PROVISIONING_RISKS[provisioning]) ?? []);
    const effects = buildTariffEffects(transition);
    const unpredictable = descriptions.map((description): Effect => ({ subject, description }));
    return {
      effects: { ...effects, unpredictable: [...effects.unpredictable, ...unpredictable] },
      provisioning,
    };
  }

  private async rejectInvalidCopy(copy: StoredTariff, tariffs: StoredTariff[]): Promise<void> {
    const duplicate = tariffs.find(
      ({ name, cost, period, deleted }) =>
        !deleted &&
        name.toLowerCase() === copy.name.toLowerCase() &&
        cost === copy.cost &&
        period === copy.period,
    );
    if (duplicate)
      throw new ToolError(
        'no_change',
        `No change: service_id=${duplicate.service_id} already has this name, cost and period`,
      );
    if (copy.children?.length && (await this.config.isVersion3OrLater()))
      throw new ToolError(
        'precondition_failed',
        `like=${copy.service_id} has child tariffs, which the API of SHM 3 cannot set`,
      );
  }
}

function createTariffSubject(id: number | string, name: string): Subject {
  return { system: 'shm', type: 'tariff', id, name };
}
