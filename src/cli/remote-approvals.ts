import { password } from '@clack/prompts';
import type * as z from 'zod';
import type { ItemDetails } from '../jobs/job-views.js';
import type { MemberQuery } from '../jobs/member-query.js';
import type { DeferredOutcome } from '../plan/approval/author-confirmer.js';
import type { Listing } from '../toolkit/index.js';
import type { Page } from '../upstream/page.js';
import type { PlanSummary } from '../plan/plan-views.js';
import type { PlanReview } from '../plan/approval/review/plan-reviewer.js';
import { stripInvisible } from '../redaction/visible-text.js';
import type { WaitingPlans } from '../http/rest/approvals.controller.js';
import { bearerToken } from '../settings/credentials.js';
import { readSecretFile } from '../settings/environment.js';
import { publicUrl } from '../settings/variables.js';
import { fetchWithProxy } from '../upstream/dispatcher.js';
import { awaitAnswer } from './interactive.js';
import { CommandError } from './command-error.js';

const TOKEN_VARIABLE = 'HQ_MCP_APPROVER_TOKEN';
const TIMEOUT_MS = 60_000;

type ResponseBody = Partial<WaitingPlans & PlanReview & Listing<ItemDetails>> & {
  confirmation?: DeferredOutcome;
  status?: string;
  error?: { code?: string; message?: string };
};

export interface ApprovalClient {
  listWaitingPlans(): Promise<PlanSummary[]>;
  getReview(planId: string): Promise<PlanReview>;
  approvePlan(planId: string, version: string): Promise<DeferredOutcome | undefined>;
  listMembers(planId: string, query: MemberQuery): Promise<Page<ItemDetails>>;
  rejectPlan(planId: string, reason: string): Promise<void>;
}

/** A client for the `/v1/approvals` routes of a running server. */
export class RemoteApprovalClient implements ApprovalClient {
  private constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  /** The token is never taken from the settings file, which the agent's own process reads. */
  static async createClient(address: string): Promise<RemoteApprovalClient> {
    const url = parseOrThrow('--url', publicUrl, address);
    const configuredToken =
      readSecretFile(process.env, TOKEN_VARIABLE) ?? process.env[TOKEN_VARIABLE]?.trim();
    const token =
      configuredToken || (await awaitAnswer<string>(password({ message: `Your token for ${url}?` })));
    return new RemoteApprovalClient(url, parseOrThrow('The token', bearerToken, token));
  }

  async listWaitingPlans(): Promise<PlanSummary[]> {
    const { plans } = await this.sendRequest('GET', '');
    if (!Array.isArray(plans))
      throw new CommandError(`${this.url} returned no "plans" list; check that --url is an hq-mcp server.`);
    return plans;
  }

  async getReview(planId: string): Promise<PlanReview> {
    const review = await this.sendRequest('GET', `/${planId}`);
    if (!review.version) throw new CommandError(`${this.url} returned no "version" for plan_id=${planId}.`);
    return review as PlanReview;
  }

  async listMembers(planId: string, { search = '', limit, offset }: MemberQuery): Promise<Page<ItemDetails>> {
    const query = new URLSearchParams({ search, limit: String(limit), offset: String(offset) });
    const { data, items } = await this.sendRequest('GET', `/${planId}/members?${query.toString()}`);
    if (!Array.isArray(data))
      throw new CommandError(`${this.url} returned no members for plan_id=${planId}.`);
    return { rows: data, total: items ?? data.length };
  }

  async approvePlan(planId: string, version: string): Promise<DeferredOutcome | undefined> {
    return (await this.sendDecision(`/${planId}/approve`, { version })).confirmation;
  }

  async rejectPlan(planId: string, reason: string): Promise<void> {
    await this.sendDecision(`/${planId}/reject`, { reason });
  }

  private async sendDecision(path: string, body: object): Promise<ResponseBody> {
    const response = await this.sendRequest('POST', path, body);
    if (response.status) return response;
    throw new CommandError(
      `${this.url} returned no "status" for POST /v1/approvals${path}; check whether the plan still waits.`,
    );
  }

  private async sendRequest(method: string, path: string, body?: object): Promise<ResponseBody> {
    const response = await fetchWithProxy(`${this.url}/v1/approvals${path}`, {
      method,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error: Error) => {
      const reason = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.name;
      throw new CommandError(`No response from ${this.url} (${reason}).`);
    });
    const responseBody = ((await response.json().catch(() => null)) ?? {}) as ResponseBody;
    if (response.ok) return responseBody;
    throw new CommandError(
      stripInvisible(
        `${responseBody.error?.message ?? `${method} /v1/approvals${path} failed`} (HTTP ${response.status})`,
      ),
    );
  }
}

function parseOrThrow(label: string, schema: z.ZodType<string, string>, input: string | undefined): string {
  const { data, error } = schema.safeParse(input?.trim() ?? '');
  if (data === undefined) throw new CommandError(`${label}: ${error?.issues[0]?.message}`);
  return data;
}
