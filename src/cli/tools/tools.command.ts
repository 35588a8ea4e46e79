import { attempt, groupBy } from 'es-toolkit';
import { readEnvironment } from '../../settings/environment.js';
import { Settings } from '../../settings/settings.js';
import { type Caller, isCustomerScoped, createProcessCaller } from '../../toolkit/caller.js';
import { getOutputSchema } from '../../toolkit/output/output-schema.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { toToolError } from '../../toolkit/tool-error.js';
import { describeTool, type ListedTool, ToolListing } from '../../toolkit/tool-listing.js';
import type { ToolSpec } from '../../toolkit/tool-spec.js';
import { createApplicationContext } from '../application-context.js';
import { CommandError } from '../command-error.js';
import { type LaunchOptions, withSettings } from '../launch.js';
import { findConfiguredBackends, PLACEHOLDER_BACKENDS } from '../placeholder-backends.js';
import { buildArgumentRows, formatColumns, type Row } from './argument-table.js';
import { formatEnvelopeType, formatResultType, formatSharedShapes } from './result-reference.js';

interface ToolsOptions extends LaunchOptions {
  all?: boolean;
  json?: boolean;
}

export function showTools(name: string | undefined, options: ToolsOptions): Promise<void> {
  const printTools = async (settings: Settings): Promise<void> => {
    const app = await createApplicationContext(settings);
    try {
      const access = app.get(ToolAccess);
      const caller = createProcessCaller(settings, 'cli');
      const listed = options.all
        ? access.all.map((tool) => describeTool(tool))
        : app.get(ToolListing).listTools(caller);
      const text = name
        ? formatToolDetails(name, access, caller, options)
        : formatToolList(listed, access, options);
      process.stdout.write(`${text}\n`);
    } finally {
      await app.close();
    }
  };
  if (options.sandbox || findConfiguredBackends(readEnvironment()).length > 0)
    return withSettings(options, printTools);
  if (!name)
    process.stderr.write('No backend is configured, so these are the tools of every system, in rw mode.\n');
  return printTools(Settings.parseEnvironment({ ...PLACEHOLDER_BACKENDS, HQ_MCP_MODE: 'rw' }));
}

function formatToolList(tools: ListedTool[], access: ToolAccess, { json }: ToolsOptions): string {
  if (json) return JSON.stringify(tools);
  const toolsets = groupBy(tools, ({ name }) => access.getSpec(name).toolset);
  const sections = Object.entries(toolsets).map(([toolset, members]) => {
    const rows = members.map((tool): Row => [tool.name, tool.access, tool.description]);
    return `${toolset}\n${formatColumns(rows)}`;
  });
  const hiddenCount = access.all.length - tools.length;
  const hiddenNote = hiddenCount > 0 ? `; --all adds the ${hiddenCount} that these settings leave out` : '';
  return [
    ...sections,
    `${tools.length} tools${hiddenNote}. \`hq-mcp tools <name>\` shows the arguments and the result.`,
  ].join('\n\n');
}

function formatToolDetails(name: string, access: ToolAccess, caller: Caller, { json }: ToolsOptions): string {
  const spec = access.all.find((tool) => tool.name === name);
  if (!spec)
    throw new CommandError(`No tool is named ${JSON.stringify(name)}. ${suggestToolNames(name, access.all)}`);
  const tool = describeTool(spec, isCustomerScoped(caller));
  if (json) return JSON.stringify({ ...tool, outputSchema: getOutputSchema(spec) });

  const [denial] = attempt(() => access.assertAllowed(caller, name));
  const rows = buildArgumentRows(tool.inputSchema);
  const resultType = formatResultType(spec);
  const sharedShapes = formatSharedShapes([resultType]);
  return [
    `${name} (${spec.toolset}, ${tool.access === 'rw' ? `rw, risk ${tool.risk}` : 'ro'})\n${tool.description}`,
    ...(denial ? [`Not available with these settings. ${toToolError(denial).extras.remedy}`] : []),
    rows.length > 0 ? `Arguments\n${formatColumns(rows)}` : 'It takes no arguments.',
    formatSection('Result', resultType),
    formatSection('Every result also has', formatEnvelopeType()),
    ...(sharedShapes.length > 0 ? [formatSection('Shared shapes', sharedShapes.join('\n'))] : []),
  ].join('\n\n');
}

function formatSection(title: string, body: string): string {
  return `${title}\n${body.replace(/^/gm, '  ')}`;
}

function suggestToolNames(input: string, tools: readonly ToolSpec[]): string {
  const words = input.toLowerCase().match(/[a-z]{3,}/g) ?? [];
  const similar = tools.map(({ name }) => name).filter((name) => words.some((word) => name.includes(word)));
  return similar.length > 0 ? `Similar: ${similar.slice(0, 8).join(', ')}.` : '`hq-mcp tools` lists them.';
}
