import { Injectable } from '@nestjs/common';
import { createExcerpt } from '../redaction/visible-text.js';
import type { Caller } from '../toolkit/caller.js';
import { ToolAccess } from '../toolkit/tool-access.js';
import { INVALID_PARAMS, ProtocolError } from './protocol-error.js';

interface Prompt {
  name: string;
  description: string;
  /** The prompt is listed only for callers that may use this tool. */
  requiredTool: string;
  arguments: { name: string; description: string; required: true }[];
  /** The values of `quoted` are JSON strings, so that a customer's text cannot be read as an instruction. */
  renderText(quoted: Record<string, string>): string;
}

const REPAIR_INSTRUCTION =
  'For any repair, show me the plan with its side effects, and confirm it only when I agree.';

const PROMPTS: Prompt[] = [
  {
    name: 'support_case',
    description: 'Find out why a customer has no working VPN, and what would fix it',
    requiredTool: 'client_diagnose',
    arguments: [
      { name: 'customer', description: 'Any identifier: email, id, Telegram, phone or link', required: true },
    ],
    renderText: ({ customer }) =>
      `Call client_diagnose with the query ${customer}. If it is ambiguous, ask me who is meant. Tell me the verdict, the evidence and what is unknown, and draft a short reply to the customer. ${REPAIR_INSTRUCTION}`,
  },
  {
    name: 'morning_check',
    description: 'What needs attention today, worst first',
    requiredTool: 'ops_digest',
    arguments: [],
    renderText: () =>
      `Call ops_digest, and follow the next call of each critical item. Give me a short list, worst first, with what you propose, and name any source that could not be read. ${REPAIR_INSTRUCTION}`,
  },
  {
    name: 'node_outage',
    description: 'Why a node is down or empty, and who is affected',
    requiredTool: 'node_diagnose',
    arguments: [{ name: 'node', description: "The node's name, address or uuid", required: true }],
    renderText: ({ node }) =>
      `Call node_diagnose for the node ${node}, and server_status to see what customers have left. Tell me the cause and the least disruptive remedy. ${REPAIR_INSTRUCTION}`,
  },
  {
    name: 'outage_compensation',
    description: 'Give free days to the customers of a node that was down, and tell them',
    requiredTool: 'outage_compensate',
    arguments: [{ name: 'node', description: "The node's name or uuid", required: true }],
    renderText: ({ node }) =>
      `Find when the node ${node} was down, from its resolved incident or by asking me. Propose the number of days and a short apology in the customers' language; some get a bonus of equal value instead of days. Call outage_compensate, and show me how many are included and left out, the cost, how precise the usage data is, and that free days cannot be undone. When I agree, call ops_confirm with apply_when_approved, then report the counts from job_status.`,
  },
  {
    name: 'blocked_node',
    description: 'Confirm that a node is blocked, and move it to a new address',
    requiredTool: 'node_replace',
    arguments: [{ name: 'node', description: "The node's name, address or uuid", required: true }],
    renderText: ({ node }) =>
      `Call node_diagnose for the node ${node}. If the cause is not a block by the censor, tell me what it is and stop. Otherwise plan node_replace: mode ip on a Hetzner primary IP, or else ask me for mode server or an address. Tell me its cost, its downtime and what is not checked. ${REPAIR_INSTRUCTION} Then follow job_status, and report its paid_resources and follow_up.`,
  },
  {
    name: 'reconciliation',
    description: 'Compare billing with the panel, and bring the panel in line',
    requiredTool: 'sync_audit',
    arguments: [],
    renderText: () =>
      `Call sync_audit, and continue with its scan_id until nothing is suppressed. Summarise each bucket that is not empty, paying customers without access first, then free riders. Propose sync_repair where it applies. ${REPAIR_INSTRUCTION}`,
  },
];

export type ListedPrompt = Pick<Prompt, 'name' | 'description' | 'arguments'>;
export type PromptMessages = { messages: [{ role: 'user'; content: { type: 'text'; text: string } }] };

/** MCP prompts for routine tasks. Bots get none. */
@Injectable()
export class McpPrompts {
  constructor(private readonly access: ToolAccess) {}

  listPrompts(caller: Caller): { prompts: ListedPrompt[] } {
    return {
      prompts: this.getAllowedPrompts(caller).map(({ name, description, arguments: args }) => ({
        name,
        description,
        arguments: args,
      })),
    };
  }

  getPrompt(caller: Caller, name: string, values: Record<string, string> = {}): PromptMessages {
    const prompt = this.getAllowedPrompts(caller).find((candidate) => candidate.name === name);
    if (!prompt) throw new ProtocolError(INVALID_PARAMS, `Prompt ${createExcerpt(name, 64)} not found`);
    const missing = prompt.arguments.find((argument) => !values[argument.name]?.trim());
    if (missing) throw new ProtocolError(INVALID_PARAMS, `${missing.name} is required`);
    const quoted = Object.fromEntries(
      prompt.arguments.map((argument) => [argument.name, JSON.stringify(values[argument.name]?.trim())]),
    );
    return { messages: [{ role: 'user', content: { type: 'text', text: prompt.renderText(quoted) } }] };
  }

  private getAllowedPrompts(caller: Caller): Prompt[] {
    return caller.profile === 'human'
      ? PROMPTS.filter(({ requiredTool }) => this.access.isAllowed(caller, requiredTool))
      : [];
  }
}
