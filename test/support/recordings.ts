import { readFileSync } from 'node:fs';
import { SandboxClock } from '../../src/sandbox/clock.js';

/** When each system's recording session started. Recorded filters and expiry dates are relative to it. */
const RECORDED_AT = {
  shm: new Date('2027-01-02T16:27:27+03:00'),
  remna: new Date('2027-01-02T13:38:00Z'),
};

export interface Recording {
  note: string;
  request: { method: string; path: string; query: Record<string, string>; body: unknown };
  /** `status` is null when no HTTP response was received. */
  response: { status: number | null; contentType: string | null; body: unknown };
}

export function createRecordingClock(system: keyof typeof RECORDED_AT): SandboxClock {
  return new SandboxClock(RECORDED_AT[system]);
}

/** Reads `test/recordings/<system>/<file>.jsonl`; the extension is optional. */
export function loadRecordings(system: string, file: string): Recording[] {
  const name = file.endsWith('.jsonl') ? file : `${file}.jsonl`;
  return readFileSync(new URL(`../recordings/${system}/${name}`, import.meta.url), 'utf8')
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => JSON.parse(line) as Recording);
}

/**
 * Lists where `actual` has other keys or value types than `recorded`. Null fits anything. An array element
 * must fit at least one recorded element, so an empty array on either side fits.
 */
export function diffShapes(recorded: unknown, actual: unknown, path = '$'): string[] {
  if (recorded === null || actual === null) return [];
  if (getJsonType(recorded) !== getJsonType(actual)) {
    return [`${path}: recorded ${getJsonType(recorded)}, got ${getJsonType(actual)}`];
  }
  if (Array.isArray(recorded) && Array.isArray(actual)) return diffElements(recorded, actual, path);
  if (isObject(recorded) && isObject(actual)) return diffKeys(recorded, actual, path);
  return [];
}

function diffElements(recorded: unknown[], actual: unknown[], path: string): string[] {
  const differences = actual.flatMap((element) => {
    const candidateDifferences = recorded.map((recordedElement) =>
      diffShapes(recordedElement, element, `${path}[]`),
    );
    return candidateDifferences.sort((a, b) => a.length - b.length)[0] ?? [];
  });
  return [...new Set(differences)];
}

function diffKeys(
  recorded: Record<string, unknown>,
  actual: Record<string, unknown>,
  path: string,
): string[] {
  return Object.keys({ ...recorded, ...actual }).flatMap((key) => {
    if (!Object.hasOwn(actual, key)) return [`${path}.${key}: missing`];
    if (!Object.hasOwn(recorded, key)) return [`${path}.${key}: not in the recording`];
    return diffShapes(recorded[key], actual[key], `${path}.${key}`);
  });
}

function getJsonType(value: unknown): string {
  return Array.isArray(value) ? 'array' : typeof value;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return getJsonType(value) === 'object';
}
