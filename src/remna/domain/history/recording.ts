import type { ReadContext } from '../../../toolkit/index.js';
import type { PanelSystemRepository } from '../../api/system.repository.js';

/** Whether the panel records subscription requests, with a warning if not. Null if the read failed. */
export async function checkRequestRecording(
  context: ReadContext,
  system: PanelSystemRepository,
): Promise<boolean | null> {
  const { value: settings } = await context.readSource(
    'whether the panel records requests',
    system.recordingSettings.getValue(),
  );
  if (settings?.disableSrhRecords)
    context.addWarning(
      'subscription_history_not_recorded',
      'This panel does not record subscription requests, so a missing one proves nothing.',
    );
  return settings ? !settings.disableSrhRecords : null;
}

/** Whether the panel records traffic per user, with a warning if zeros may be false. Null if the read failed. */
export async function checkTrafficRecording(
  context: ReadContext,
  system: PanelSystemRepository,
): Promise<boolean | null> {
  const { value: settings } = await context.readSource(
    'whether the panel records traffic',
    system.recordingSettings.getValue(),
  );
  if (settings?.disableUserUsageRecords)
    context.addWarning(
      'traffic_not_recorded',
      'This panel does not record traffic per user, so zeros do not mean no traffic.',
    );
  else if (settings?.cleanUsageHistory)
    context.addWarning(
      'traffic_history_cleared',
      'This panel clears its traffic history every Monday, so earlier days read as zero.',
    );
  return settings ? !settings.disableUserUsageRecords : null;
}
