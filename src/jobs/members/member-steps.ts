import { Injectable } from '@nestjs/common';
import { chunk, compact, zip } from 'es-toolkit';
import { WriterRegistry } from '../../plan/writer-registry.js';
import { Settings } from '../../settings/settings.js';
import { ArgumentsPipe } from '../../toolkit/arguments/arguments.pipe.js';
import { decodeArguments } from '../../toolkit/arguments/decode-arguments.js';
import type { Caller } from '../../toolkit/caller.js';
import { ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import type { ToolSpec } from '../../toolkit/tool-spec.js';
import { type JobCapability, type JobMember, MEMBER_ID_KEYS, type MemberUnit } from '../job-capability.js';
import type { JobWriter } from '../steps/step-write.js';
import type { MemberItem, SegmentStep } from './segment-job.js';

const PLACEHOLDER_MEMBER: JobMember = { id: 1, shm_user_id: 1, user_service_id: 1, remna_user_id: 1 };

/** A step with its tool looked up and authorised. */
export class MemberStep {
  readonly unit: MemberUnit;

  constructor(
    readonly definition: SegmentStep,
    readonly spec: ToolSpec,
    readonly writer: JobWriter,
    readonly capability: JobCapability,
    readonly groupSize: number,
  ) {
    this.unit = definition.unit ?? capability.unit;
  }

  /** The id is that of the tool's own unit. */
  toMember({ member }: MemberItem): JobMember {
    return { ...member, id: member[MEMBER_ID_KEYS[this.capability.unit]] ?? 0 };
  }

  /** A draft cannot name a record twice, as two services of one client would for a tool whose unit is the client. */
  groupItems(items: MemberItem[]): MemberItem[][] {
    const itemsById = Map.groupBy(items, (item) => this.toMember(item).id);
    return zip(...itemsById.values()).flatMap((distinctItems) =>
      chunk(compact(distinctItems), this.groupSize),
    );
  }

  listOnceKeys({ member, data }: MemberItem): string[] {
    const keys = data.undoes ? [] : (this.definition.onceKeys ?? []);
    return keys.map((key) => `once:${this.unit}:${member[MEMBER_ID_KEYS[this.unit]]}:${key}`);
  }

  createInput(items: MemberItem[]): object {
    const members = items.map((item) => this.toMember(item)) as [JobMember, ...JobMember[]];
    return {
      ...this.definition.arguments,
      ...items[0]?.data.arguments,
      ...this.capability.toArguments(members),
    };
  }
}

@Injectable()
export class MemberSteps {
  constructor(
    private readonly settings: Settings,
    private readonly access: ToolAccess,
    private readonly writers: WriterRegistry,
  ) {}

  getStep(caller: Caller, step: SegmentStep, isUndo = false): MemberStep {
    const writer: JobWriter | undefined = this.writers.findWriter(step.tool);
    if (!writer?.job) {
      const names = this.access.all.map(({ name }) => name).filter((name) => this.isJobCapable(caller, name));
      throw new ToolError(
        'invalid_input',
        `tool=${step.tool.slice(0, 64)} cannot run as a job; expected one of ${names.join(', ')}`,
      );
    }
    this.access.assertAllowed(caller, step.tool);
    const missingVariable = step.requiredVariables?.find((name) => !this.settings.values[name]);
    if (missingVariable && !isUndo)
      throw new ToolError(
        'precondition_failed',
        `${step.tool} was planned with ${missingVariable}, and the process that took the job lacks it`,
        { remedy: 'Give every process that runs jobs the same settings.' },
      );
    // A writer refuses to draft for more users than one operation may have.
    const userCap = Math.min(
      this.settings.values.HQ_MCP_MAX_BULK_USERS,
      caller.caps?.HQ_MCP_MAX_BULK_USERS ?? Infinity,
    );
    const isGrouped = !isUndo && !step.hasMemberArguments;
    const groupSize = isGrouped
      ? Math.max(1, Math.floor(Math.min(writer.job.group?.maxSize ?? 1, userCap)))
      : 1;
    return new MemberStep(step, this.access.getSpec(step.tool), writer, writer.job, groupSize);
  }

  /** Returns `step` with the arguments as the tool's own validation leaves them. */
  validateStep(caller: Caller, step: SegmentStep): SegmentStep {
    const { spec, capability } = this.getStep(caller, step);
    const memberArguments = capability.toArguments([PLACEHOLDER_MEMBER]);
    const reservedNames = ['plan_id', ...Object.keys(memberArguments), ...(spec.secretArguments ?? [])];
    const reservedName = reservedNames.find((name) => Object.hasOwn(step.arguments, name));
    if (reservedName)
      throw new ToolError(
        'invalid_input',
        `arguments.${reservedName} is not accepted in a job, whose segment names the members`,
      );
    const requiredVariables = capability.variables?.filter((name) => this.settings.values[name]);
    if (step.hasMemberArguments) return { ...step, requiredVariables };
    const input = this.validateInput(spec, { ...step.arguments, ...memberArguments });
    return {
      ...step,
      requiredVariables,
      unit: step.unit ?? capability.selectUnit?.(input),
      arguments: Object.fromEntries(Object.entries(input).filter(([name]) => !reservedNames.includes(name))),
    };
  }

  validateInput(tool: ToolSpec, args: object): object {
    return new ArgumentsPipe().transform({ args: decodeArguments(tool, args), tool });
  }

  private isJobCapable(caller: Caller, name: string): boolean {
    const writer: JobWriter | undefined = this.writers.findWriter(name);
    return writer?.job !== undefined && this.access.isAllowed(caller, name);
  }
}
