import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PlanRepository } from '../../src/plan/storage/plan.repository.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { registerCleanup, connectHq, type Env, type Hq } from '../support/hq.js';
import type { TappedResponse } from '../support/tap.js';
import { createPlan } from '../support/writes.js';

export function getHetznerOnlyEnv({ env }: Sandbox): Env {
  const { HETZNER_API_BASE, HETZNER_API_TOKEN } = env;
  return { HETZNER_API_BASE, HETZNER_API_TOKEN, ACTION_POLL_INTERVAL_MS: '5', HTTP_MAX_RETRY_DELAY_MS: '5' };
}

/** Starts a sandbox for one test, and a server whose only backend is its Hetzner project. */
export async function openProject(env: Env = {}) {
  const sandbox = registerCleanup(await startSandbox({ clients: 60 }));
  const { hetzner: project } = sandbox;
  const hq = await connectHq({ ...getHetznerOnlyEnv(sandbox), ...env });
  return { hq, sandbox, project, cases: project.cases, server: project.cases.serverWithoutNode };
}

export function createJsonResponse(body: unknown, status = 200): TappedResponse {
  return { status, body: JSON.stringify(body) };
}

export function createErrorResponse(status: number, code: string, message = 'No'): TappedResponse {
  return createJsonResponse({ error: { code, message, details: null } }, status);
}

export function createPageResponse(field: string, rows: object[]): TappedResponse {
  return createJsonResponse({
    [field]: rows,
    meta: { pagination: { next_page: null, total_entries: rows.length } },
  });
}

/** The names of the files in the state directory that hold `text`. */
export function findStoredFiles(hq: Hq, text: string): string[] {
  return readdirSync(hq.env.HQ_MCP_STATE_DIR!, { recursive: true, withFileTypes: true })
    .filter((file) => file.isFile() && readFileSync(join(file.parentPath, file.name), 'utf8').includes(text))
    .map(({ name }) => name);
}

/** The policy rules that block confirming the plan, or `[]` for a routine write. Nothing is written. */
export async function listApprovalRules(hq: Hq, tool: string, args: object): Promise<string[]> {
  const { plan_id } = await createPlan(hq, tool === 'ops_undo' ? tool : `hcloud_${tool}`, args);
  const { approval } = await hq.app.get(PlanRepository).getOpenPlan(plan_id);
  if (approval) expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('approval_required');
  return approval?.rules ?? [];
}
