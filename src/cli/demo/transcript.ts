import type { Client } from '../../mcp/in-memory-client.js';

/** Prints the call, and throws the text of a refusal. */
export async function callTool<Result>(
  client: Client,
  name: string,
  args: Record<string, unknown>,
): Promise<Result> {
  printLines('', `> ${name} ${JSON.stringify(args)}`);
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error((result.content as { text: string }[])[0]?.text);
  return result.structuredContent as Result;
}

export function printLines(...lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}
