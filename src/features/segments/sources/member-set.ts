import type { SegmentMember } from '../../../jobs/segment-source.js';

/** Customers who were selected outside the read model, each by a service or an account, or else as a whole client. */
export class MemberSet {
  private readonly clientIds = new Set<number | null>();
  private readonly serviceIds = new Set<number | null>();
  private readonly accountIds = new Set<number | null>();
  private readonly accountIdsWithoutService = new Set<number | null>();

  constructor(references: readonly Partial<SegmentMember>[]) {
    for (const { shm_user_id, user_service_id, remna_user_id } of references) {
      if (user_service_id) this.serviceIds.add(user_service_id);
      if (remna_user_id) this.accountIds.add(remna_user_id);
      if (remna_user_id && !user_service_id) this.accountIdsWithoutService.add(remna_user_id);
      if (shm_user_id && !user_service_id && !remna_user_id) this.clientIds.add(shm_user_id);
    }
  }

  hasMember(member: SegmentMember): boolean {
    return this.hasServiceOrAccount(member) || this.clientIds.has(member.shm_user_id);
  }

  /** One service does not bring in the others that share its account. */
  hasServiceOrAccount(member: SegmentMember): boolean {
    if (member.user_service_id === null) return this.hasAccount(member);
    return (
      this.serviceIds.has(member.user_service_id) || this.accountIdsWithoutService.has(member.remna_user_id)
    );
  }

  hasAccount({ remna_user_id }: SegmentMember): boolean {
    return this.accountIds.has(remna_user_id);
  }
}
