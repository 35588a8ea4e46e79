import { Injectable } from '@nestjs/common';
import { compact, pick, uniq, uniqBy } from 'es-toolkit';
import type { Draft } from '../../../plan/index.js';
import { buildEffects } from '../../../plan/policy/build-effects.js';
import { getSubjectKey } from '../../../plan/policy/effects.js';
import { createExcerpt } from '../../../redaction/visible-text.js';
import { Vault } from '../../../store/vault.js';
import { type ReadContext, ToolError } from '../../../toolkit/index.js';
import type { PathParams } from '../../api/operation.repository.js';
import { type ApiOperation, getOperation } from '../../api/operations/operations.js';
import { PricingRepository } from '../../api/pricing.repository.js';
import { hashSecretFields, listHashedDocuments } from '../../api/secret-fields.js';
import type { Classification } from '../classification/classification.js';
import { getClassification } from '../classification/classifications.js';
import { WriteClassifier } from '../classification/write-classifier.js';
import { PreconditionChecker } from '../preconditions/precondition-checker.js';
import type { Fields, HetznerChange, WriteContext, WriteRequest } from '../state/change.js';
import { getNodeSubject, getServerSubject, getTargetSubject } from '../state/plan-subjects.js';
import { matchesExpected } from '../state/resource-state.js';
import { describeImpact, ImpactService } from './impact.service.js';
import { getStateTransition } from './state-transitions.js';
import { formatTargetId, TargetResolver } from './target-resolver.js';
import { predictOutcome } from './write-preview.js';

export type HetznerDraft = Draft<HetznerChange, Fields | undefined>;

interface CostEstimate {
  monthlyCost?: number | null;
  description?: string;
}

/** Drafts any write of the table, from its classification and its expected state. */
@Injectable()
export class WriteDrafter {
  constructor(
    private readonly targets: TargetResolver,
    private readonly impact: ImpactService,
    private readonly prices: PricingRepository,
    private readonly classifier: WriteClassifier,
    private readonly preconditions: PreconditionChecker,
    private readonly vault: Vault,
  ) {}

  async draftWrite(
    { operation: name, params, body = {} }: WriteRequest,
    context: ReadContext,
  ): Promise<HetznerDraft> {
    const operation = getOperation(name);
    const [classification, transition] = [getClassification(operation), getStateTransition(operation)];
    if (classification.returnsSecret) await this.vault.assertWritable();

    const state = await this.readCurrentState(operation, params, body);
    const id = formatTargetId(operation, params);
    const write = { state, body: hashSecretFields(body) };
    const expected =
      operation.isCreation && 'name' in body
        ? pick(body, ['name', 'type'])
        : transition.getExpectedState?.(write);
    if (expected && matchesExpected(state, expected))
      throw new ToolError(
        'no_change',
        `No change: ${id} already has ${createExcerpt(JSON.stringify(expected))}`,
      );
    const [servers, estimate] = await Promise.all([
      this.impact.listAffectedServers(operation, write),
      this.estimateCost(classification, write),
    ]);
    await this.preconditions.checkPreconditions(operation, id, { ...write, servers });
    const target = getTargetSubject(operation, params, write);
    const [nodes, affected] = await Promise.all([
      this.impact.listAffectedNodes(servers, context),
      this.classifier.classifyWrite(classification, target, { ...write, servers }, context),
    ]);

    const { monthlyCost = 0 } = estimate;
    const effects = { ...buildEffects(...affected), monthlyCost };
    const undoBody = transition.undo?.buildBody(write);
    const inverse = transition.undo &&
      undoBody && { operation: transition.undo.operation, params, body: undoBody };
    return {
      target: { system: 'hetzner', id },
      subjects: uniqBy(
        [
          target,
          ...servers.map(getServerSubject),
          ...affected.map(({ subject }) => subject),
          ...(nodes ?? []).map(getNodeSubject),
        ],
        getSubjectKey,
      ),
      effects,
      locks: listLocks(operation, id, servers, body),
      before: nodes?.length === 0 ? state : { ...state, nodes },
      ...predictOutcome(operation, write, expected && { ...expected, ...transition.impliedState }),
      documents: listHashedDocuments(body),
      preconditions: {
        ...state,
        servers_touched: servers.map((server) => server.id).toSorted((a, b) => a - b),
      },
      sideEffects: compact([
        ...uniq(affected.flatMap(({ descriptions }) => descriptions.flatMap(Object.values<string>))),
        ...describeImpact(servers, nodes),
        typeof classification.note === 'function' ? classification.note(write) : classification.note,
        estimate.description,
        classification.returnsSecret &&
          'A password in the response is stored in the vault; the result says how to retrieve it.',
      ]),
      undo: inverse
        ? { possible: true, note: `Undoing it plans hcloud_${inverse.operation}.` }
        : {
            possible: false,
            note: effects.irreversible.length > 0 ? 'It is irreversible.' : 'It has no automatic undo.',
          },
      change: { operation: name, params, expected, inverse },
      payload: operation.details.properties.body && body,
    };
  }

  private async readCurrentState(operation: ApiOperation, params: PathParams, body: Fields): Promise<Fields> {
    if (operation.isCreation) {
      if ('name' in body && (await this.targets.findByName(operation, params, body)))
        throw new ToolError(
          'precondition_failed',
          `A resource in ${formatTargetId(operation, params)} with name=${JSON.stringify(body.name)} exists already`,
        );
      return {};
    }
    const state = await this.targets.readState(operation, params);
    // Adding records creates the record set if it does not exist.
    if (state || operation.name === 'zone_rrset_add_records_action') return state ?? {};
    throw new ToolError(
      'target_not_found',
      `The Hetzner project has no resource at ${JSON.stringify(formatTargetId(operation, params))}`,
    );
  }

  private async estimateCost(
    { addedCost, savedCost }: Classification,
    write: WriteContext,
  ): Promise<CostEstimate> {
    if (!addedCost && !savedCost) return {};
    const pricing = await this.prices.getPricing();
    const change = addedCost ? addedCost(write, pricing) : savedCost?.(write, pricing)?.negated();
    // No cap applies to a saving, so an unknown saving does not block the write.
    if (!change)
      return addedCost
        ? { monthlyCost: null }
        : { description: 'The monthly saving could not be established.' };
    if (change.isZero()) return {};
    const monthlyCost = change.toDecimalPlaces(4).toNumber();
    const direction = change.isPositive() ? 'rises' : 'falls';
    return {
      monthlyCost,
      description: `The monthly list price ${direction} by ${Math.abs(monthlyCost)} ${pricing.currency} before VAT.`,
    };
  }
}

/**
 * A zone is addressed by its id or its name, so all zones share a lock. Firewall writes and server label changes
 * share another, since together they decide which rules apply to a server.
 */
function listLocks(
  { name, path }: ApiOperation,
  targetId: string,
  servers: { id: number }[],
  body: Fields,
): string[] {
  const changesFiltering = path.startsWith('/firewalls') || (name === 'update_server' && 'labels' in body);
  return uniq([
    path.startsWith('/zones') ? 'zones' : targetId,
    ...(changesFiltering ? ['firewalls'] : []),
    ...servers.map(({ id }) => `servers/${id}`),
  ]).map((lock) => `hetzner:${lock.replace('/', ':')}`);
}
