import { sortBy, sumBy, uniq } from 'es-toolkit';
import type { Evidence, EvidenceKind, Suspect } from './abuse-report.schema.js';

/** The weight of each evidence kind in a suspect's rank. */
const WEIGHTS = {
  repeated_trial: 4,
  shared_device: 3,
  torrent_reports: 2,
  traffic_outlier: 2,
  device_outlier: 1,
} satisfies Record<EvidenceKind, number>;

/** A panel account, an SHM client, or both when they are linked. */
export interface Subject {
  shm_user_id: number | null;
  account?: Suspect['accounts'][number];
}

export interface Finding {
  subject: Subject;
  evidence: Evidence;
}

/** Bounds each id list in the evidence, so that a device farm cannot fill the result. */
export const MAX_EVIDENCE_IDS = 10;

export function createAccountFinding(
  { userId: id, username }: { userId: number; username: string },
  evidence: Evidence,
): Finding {
  return { subject: { shm_user_id: null, account: { id, username } }, evidence };
}

/** Groups `findings` by client, or by account when its client is unknown, highest weight first. */
export function rankSuspects(findings: readonly Finding[]): Suspect[] {
  const groups = Map.groupBy(
    findings,
    ({ subject }) => subject.shm_user_id ?? `account ${subject.account?.id}`,
  );
  const suspects = [...groups.values()].map((group): Suspect => {
    const accounts = new Map(
      group.flatMap(({ subject: { account } }) => (account ? [[account.id, account]] : [])),
    );
    return {
      shm_user_id: group[0]?.subject.shm_user_id ?? null,
      accounts: [...accounts.values()],
      evidence: group.map(({ subject, evidence }) => ({ ...evidence, account: subject.account?.id })),
    };
  });
  return sortBy(suspects, [
    ({ evidence }) => -sumBy(uniq(evidence.map(({ kind }) => kind)), (kind) => WEIGHTS[kind]),
  ]);
}
