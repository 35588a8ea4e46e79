import type { SegmentMember } from '../../jobs/segment-source.js';

type Id = number | null;

export function compareMembers(left: SegmentMember, right: SegmentMember): number {
  return (
    (left.shm_user_id ?? 0) - (right.shm_user_id ?? 0) ||
    (left.user_service_id ?? 0) - (right.user_service_id ?? 0) ||
    (left.remna_user_id ?? 0) - (right.remna_user_id ?? 0)
  );
}

export function encodeMembers(members: readonly SegmentMember[]): string {
  return JSON.stringify(
    members.map((member) => [member.shm_user_id, member.user_service_id, member.remna_user_id]),
  );
}

export function decodeMembers(document: string): SegmentMember[] {
  return (JSON.parse(document) as [Id, Id, Id][]).map(([shm_user_id, user_service_id, remna_user_id]) => ({
    shm_user_id,
    user_service_id,
    remna_user_id,
  }));
}
