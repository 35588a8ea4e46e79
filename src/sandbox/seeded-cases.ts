/** The faults that every generated business contains, each on a separate client. */
export const SEEDED_CASES = [
  'healthy',
  'twoServices',
  'legacyPrefix',
  'fakeSuccess',
  'stuckTask',
  'failingTask',
  'pausedTask',
  'inProgress',
  'neverSucceeded',
  'noSpoolTask',
  'storageMissing',
  'panelUserMissing',
  'staleStoredLink',
  'notPaid',
  'paidButNotApplied',
  'blockedService',
  'noServices',
  'panelDisabled',
  'panelExpired',
  'quotaExhausted',
  'noSquad',
  'deviceLimitReached',
  'noReachableNode',
  'blockedClient',
  'freeRider',
  'removedButActive',
  'expiryDrift',
  'duplicatePanelUser',
  'sharedPhoneA',
  'sharedPhoneB',
  'hostileText',
  'orphanPanelUser',
  'handMadePanelUser',
  'unlistedService',
] as const;

export type SeededCaseName = (typeof SEEDED_CASES)[number];

/** The identifiers of a seeded case. A field is absent when the case has no such record. */
export interface SeededCase {
  userId?: number;
  login?: string;
  email?: string;
  phone?: string;
  telegramId?: number;
  telegramName?: string;
  userServiceId?: number;
  panelUserId?: number;
  panelUsername?: string;
  subscriptionUrl?: string;
}
