/** One service with its client and panel account. An id is null where there is no such record. */
export interface SegmentMember {
  shm_user_id: number | null;
  user_service_id: number | null;
  remna_user_id: number | null;
}

/** The injection token through which jobs read the segments that the `segments` feature keeps. */
export abstract class SegmentSource {
  /** Throws a `ToolError` when the segment does not exist or has expired. */
  abstract countMembers(segmentId: string): Promise<number>;

  /** Ordered by `shm_user_id`, so that a client's members are adjacent. */
  abstract readMemberBatches(segmentId: string): AsyncIterable<SegmentMember[]>;
}
