export function formatIsoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

export function formatNullableIsoTime(epochMs: number | null): string | null {
  return epochMs === null ? null : formatIsoTime(epochMs);
}
