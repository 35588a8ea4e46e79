/** The public API for write tools that can run as a job. */
export {
  IneligibleMembersError,
  type JobCapability,
  type JobMember,
  type JobReview,
  type OutcomeLabel,
} from './job-capability.js';
