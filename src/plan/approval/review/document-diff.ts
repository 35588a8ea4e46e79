import { FILE_HEADERS_ONLY, formatPatch, structuredPatch, type StructuredPatch } from 'diff';
import { stringify } from 'safe-stable-stringify';
import { escapeLine } from '../../../redaction/visible-text.js';
import type { ChangedDocument } from '../../draft.js';
import { ChangeMasker } from './change-masker.js';

export interface DocumentDiff {
  name: string;
  unified_diff: string;
}

export interface DocumentDiffs {
  documents: DocumentDiff[];
  warnings: string[];
  replacesDiff: boolean;
}

/** Finding the shortest diff is quadratic in its length. A longer one is shown as a whole replacement. */
const MAX_EDIT_LENGTH = 2000;

export function createDocumentDiffs(
  documents: readonly ChangedDocument[],
  knownSecrets: readonly string[],
): DocumentDiffs {
  const masker = new ChangeMasker(knownSecrets, 'document');
  const oldTexts = documents.map(({ before }) => formatDocument(masker.maskValue(before, 'before')));
  return {
    documents: documents.map(({ name, after }, index) => ({
      name: escapeLine(name),
      unified_diff: createUnifiedDiff(
        oldTexts[index] ?? '',
        formatDocument(masker.maskValue(after, 'after')),
      ),
    })),
    warnings: masker.listWarnings(),
    replacesDiff: documents.some(({ replacesDiff }) => replacesDiff),
  };
}

function formatDocument(content: unknown): string {
  if (content === undefined || content === null) return '';
  return typeof content === 'string' ? content : `${stringify(content, null, 2)}\n`;
}

function createUnifiedDiff(oldText: string, newText: string): string {
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH };
  const patch = structuredPatch('before', 'after', oldText, newText, undefined, undefined, options);
  return formatPatch(patch ?? createReplacementPatch(oldText, newText), FILE_HEADERS_ONLY);
}

function createReplacementPatch(oldText: string, newText: string): StructuredPatch {
  const [removed, added] = [prefixLines(oldText, '-'), prefixLines(newText, '+')];
  const countLines = (lines: string[]): number => lines.filter((line) => !line.startsWith('\\')).length;
  const range = { oldStart: 1, oldLines: countLines(removed), newStart: 1, newLines: countLines(added) };
  return {
    oldFileName: 'before',
    newFileName: 'after',
    oldHeader: undefined,
    newHeader: undefined,
    hunks: [{ ...range, lines: [...removed, ...added] }],
  };
}

function prefixLines(text: string, prefix: string): string[] {
  const lines = text.split('\n').map((line) => prefix + line);
  return lines.at(-1) === prefix ? lines.slice(0, -1) : [...lines, '\\ No newline at end of file'];
}
