import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ExportResult } from '../../../../features/exports/export.service.js';
import { callTool, sendRequest, type ToolNotes } from '../../api.js';
import { Button } from '../../components/controls.js';
import { Card } from '../../components/data.js';
import { ActionError, ToolWarnings } from '../../components/feedback.js';
import { language, messages } from '../../i18n/index.js';
import { useAction } from '../../use-action.js';

const DATASETS = ['payments', 'charges', 'services'] as const;
const BLOB_LIFETIME_MS = 60_000;

export function Downloads({ period }: { period: { from: string; to: string } }): VNode {
  const action = useAction({ refreshes: false });
  const [notes, setNotes] = useState<ToolNotes>({});
  const downloadDataset = async (dataset: string): Promise<void> => {
    const delimiter = language === 'ru' ? ';' : ',';
    const result = await callTool<ExportResult>('report_export', { dataset, ...period, delimiter });
    setNotes(result);
    // A link could not carry the header that the session requires.
    const response = await sendRequest('GET', `v1/exports/${result.download?.split('/').at(-1)}`);
    saveFile(await response.blob(), `${dataset}-${period.from.slice(0, 10)}-${period.to.slice(0, 10)}.csv`);
  };
  return (
    <Card title={messages.reports.downloads}>
      <ActionError action={action} />
      <ToolWarnings result={notes} />
      <div class="badges">
        {DATASETS.map((dataset) => (
          <Button
            key={dataset}
            disabled={action.isRunning}
            onPress={() => action.run(() => downloadDataset(dataset))}
          >
            {messages.reports[dataset]}
          </Button>
        ))}
      </div>
    </Card>
  );
}

function saveFile(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFETIME_MS);
}
