/** The argument that selects what a tool with several operations does. The page imports this file too. */
export function getAction(input: unknown): string | undefined {
  const { action, op } = Object(input) as Record<string, unknown>;
  return [action, op].find((value) => typeof value === 'string');
}
