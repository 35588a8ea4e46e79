import { clearLine, cursorTo } from 'node:readline';

/**
 * Shows the status of `work` on one line of stderr, and clears it afterwards. A prompt library's
 * spinner would capture stdin and turn Ctrl-C into a successful exit.
 */
export async function withStatusLine<T>(
  initialStatus: string,
  work: (showStatus: (status: string) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process;
  const showStatus = (status: string): void => {
    if (!stderr.isTTY) return;
    cursorTo(stderr, 0);
    clearLine(stderr, 0);
    stderr.write(status.slice(0, (stderr.columns || 80) - 1));
  };
  showStatus(initialStatus);
  try {
    return await work(showStatus);
  } finally {
    showStatus('');
  }
}
