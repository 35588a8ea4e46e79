import { Injectable } from '@nestjs/common';
import { mapValues, noop, pick, pickBy } from 'es-toolkit';
import pRetry from 'p-retry';
import type { Attempt, VerificationResult } from '../../../plan/index.js';
import { Vault } from '../../../store/vault.js';
import { UpstreamError } from '../../../upstream/upstream-error.js';
import { ACTION, ActionRepository, isRunning } from '../../api/action.repository.js';
import { stripUpstreamMessage } from '../../api/hetzner-errors.js';
import { OperationRepository } from '../../api/operation.repository.js';
import { getOperation } from '../../api/operations/operations.js';
import { ANY_RESOURCE } from '../../api/resource.schema.js';
import { ONE_TIME_SECRET_KIND, pickOneTimeSecrets } from '../../api/secret-fields.js';
import { getClassification } from '../classification/classifications.js';
import type { Fields, HetznerChange, WriteResponse } from '../state/change.js';
import { toResourceState } from '../state/resource-state.js';
import { getStateTransition } from './state-transitions.js';
import { formatTargetId, TargetResolver } from './target-resolver.js';
import { classifyObservedEffect, classifyResponseEffect } from './write-outcome.js';

const ACTION_FIELDS = ['action', 'actions', 'next_actions'];
const VAULT_RETRY_OPTIONS = { retries: 4, minTimeout: 100 };

/** Sends any write of the table, waits for its actions, and verifies its outcome. */
@Injectable()
export class WriteRunner {
  constructor(
    private readonly operations: OperationRepository,
    private readonly actions: ActionRepository,
    private readonly targets: TargetResolver,
    private readonly vault: Vault,
  ) {}

  async performWrite({ change }: Attempt<HetznerChange>, body: Fields | undefined): Promise<WriteResponse> {
    const operation = getOperation(change.operation);
    const response = await this.operations
      .sendWrite(operation, change.params, body)
      .catch((error: unknown) => {
        throw getClassification(operation).sendsSecret ? stripUpstreamMessage(error) : error;
      });
    const resources = pickBy(
      response,
      (value, field) => !ACTION_FIELDS.includes(field) && ANY_RESOURCE.safeParse(value).success,
    );
    const writeResponse: WriteResponse = {
      kept: await this.saveOneTimeSecrets(
        pickOneTimeSecrets(response),
        formatTargetId(operation, change.params),
        resources,
      ),
      actions: ACTION_FIELDS.flatMap((field) => response[field]).flatMap(
        (each) => ACTION.safeParse(each).data ?? [],
      ),
      returned: mapValues(resources, (resource) => toResourceState(resource as Fields)),
    };
    // A polling error does not fail the write; `verifyWrite` reads again and reports it.
    await this.actions.pollUntil(() => this.isSettled(change, writeResponse)).catch(noop);
    return writeResponse;
  }

  async verifyWrite({
    change,
    writeResponse,
  }: Attempt<HetznerChange, WriteResponse>): Promise<VerificationResult> {
    const operation = getOperation(change.operation);
    if (writeResponse && isEmpty(writeResponse) && change.expected === undefined)
      throw this.operations.createResponseError(operation, 'the response contains no action');
    const responseDetails = {
      ...writeResponse?.returned,
      actions: writeResponse?.actions,
      ...describeSecretRetrieval(change, writeResponse),
    };
    try {
      const [actions, state] = [
        await this.actions.refreshActions(writeResponse?.actions ?? []),
        await this.readCurrentState(change, writeResponse),
      ];
      const field = operation.isCreation ? operation.details.answer : undefined;
      const observedState = field
        ? { [field]: state }
        : { state: state && pick(state, listReportedFields(change)) };
      return {
        effect: classifyObservedEffect(change, actions, state),
        observed: {
          ...responseDetails,
          ...observedState,
          actions,
          polling_timed_out: actions.some(isRunning),
        },
      };
    } catch (error) {
      if (!(error instanceof UpstreamError) || !writeResponse || isEmpty(writeResponse)) throw error;
      return {
        effect: classifyResponseEffect(writeResponse),
        observed: { ...responseDetails, error: error.message },
      };
    }
  }

  private async saveOneTimeSecrets(
    payload: object,
    targetId: string,
    resources: Partial<Fields>,
  ): Promise<WriteResponse['kept']> {
    if (Object.keys(payload).length === 0) return undefined;
    const created = ANY_RESOURCE.safeParse(resources.server).data;
    const target = created ? `servers/${created.id}` : targetId;
    return pRetry(
      () => this.vault.saveItem({ kind: ONE_TIME_SECRET_KIND, target, payload }),
      VAULT_RETRY_OPTIONS,
    ).catch(() => null);
  }

  private async isSettled(change: HetznerChange, writeResponse: WriteResponse): Promise<boolean> {
    writeResponse.actions = await this.actions.refreshActions(writeResponse.actions);
    if (writeResponse.actions.some(isRunning)) return false;
    if (!getStateTransition(getOperation(change.operation)).isEventuallyConsistent) return true;
    return (
      classifyObservedEffect(
        change,
        writeResponse.actions,
        await this.readCurrentState(change, writeResponse),
      ) !== 'under_way'
    );
  }

  private async readCurrentState(
    { operation: name, params, expected }: HetznerChange,
    writeResponse?: WriteResponse,
  ): Promise<Fields | null> {
    const operation = getOperation(name);
    if (!operation.isCreation) return this.targets.readState(operation, params);
    const createdResource = writeResponse?.returned[operation.details.answer ?? ''] as Fields | undefined;
    const identity = createdResource ?? expected;
    return identity ? this.targets.findByName(operation, params, identity) : null;
  }
}

function isEmpty({ actions, returned }: WriteResponse): boolean {
  return actions.length === 0 && Object.keys(returned).length === 0;
}

function listReportedFields({ expected }: HetznerChange): string[] {
  return ['id', 'name', 'status', ...Object.keys(expected ?? {})];
}

function describeSecretRetrieval(
  { operation }: HetznerChange,
  writeResponse: WriteResponse | undefined,
): { collect?: string } {
  if (writeResponse?.kept)
    return { collect: `An operator runs, in a terminal: hq-mcp secret ${writeResponse.kept}` };
  const isLost = writeResponse
    ? writeResponse.kept === null
    : getClassification({ name: operation }).returnsSecret;
  return isLost
    ? {
        collect:
          'No password was kept. If the write took effect and one is needed, ask Hetzner for a new one.',
      }
    : {};
}
