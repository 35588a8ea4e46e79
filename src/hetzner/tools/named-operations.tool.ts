import type { Type } from '@nestjs/common';
import { WRITE_OUTPUT, type WriteInput } from '../../plan/index.js';
import { type DeclaredTool, type ToolCall, ToolTable } from '../../toolkit/index.js';
import { OPERATION_RESULT, OperationRepository, type PathParams } from '../api/operation.repository.js';
import { type ApiOperation, OPERATIONS } from '../api/operations/operations.js';
import { getClassification } from '../domain/classification/classifications.js';
import { describeOperation } from '../domain/operations/operation-description.js';
import { getInputClass } from '../domain/operations/operation-input.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { listToolAliases } from '../domain/operations/wrapper-operations.js';
import type { Fields, WriteRequest } from '../domain/state/change.js';
import { HetznerWriteTool } from '../domain/writes/hetzner-write-tool.js';

type Input = WriteInput & { body?: Fields };

@ToolTable()
export class NamedReadTools {
  constructor(private readonly operations: OperationRepository) {}

  tools(): DeclaredTool[] {
    return OPERATIONS.filter(({ isRead }) => isRead).map((operation) => ({
      spec: buildToolSpec(operation),
      handler: {
        handleCall: (input: Input, call: ToolCall) => this.operations.readOperation(operation, input, call),
      },
    }));
  }
}

@ToolTable()
export class NamedWriteTools extends HetznerWriteTool<Input> {
  protected readonly operations: readonly string[] = [];

  /** Each handler is this provider, with its injected dependencies, restricted to one operation. */
  tools(): DeclaredTool[] {
    return OPERATIONS.filter(({ isRead }) => !isRead).map((operation) => ({
      spec: buildToolSpec(operation),
      handler: Object.create(this, { operations: { value: [operation.name] } }) as NamedWriteTools,
    }));
  }

  protected buildRequest({ body, ...params }: Input): WriteRequest {
    const [operation = ''] = this.operations;
    return { operation, params: params as PathParams, body };
  }
}

function buildToolSpec(operation: ApiOperation): DeclaredTool['spec'] {
  const { rules, sendsSecret } = getClassification(operation);
  return {
    ...HETZNER_TOOL,
    toolset: 'hetzner-all',
    name: operation.tool,
    operationAliases: [listToolAliases(operation.name)],
    get description(): string {
      return describeOperation(operation);
    },
    get input(): Type<Input> {
      return getInputClass(operation);
    },
    output: operation.isRead ? OPERATION_RESULT : WRITE_OUTPUT,
    ...(!operation.isRead && {
      access: 'rw',
      riskLabel: rules.some(({ irreversible }) => irreversible) ? 'high' : 'medium',
      secretArguments: sendsSecret && ['body'],
    }),
  };
}
