import { log, outro, text } from '@clack/prompts';
import { JobQueries } from '../jobs/job-queries.js';
import { ApprovalService } from '../plan/approval/approval.service.js';
import { MAX_REASON_LENGTH } from '../plan/storage/rejection.repository.js';
import { formatReview } from '../plan/approval/review/review-text.js';
import { stripInvisible } from '../redaction/visible-text.js';
import { awaitAnswer, runAsOperator, selectPlan, requireTerminal, promptForKeyword } from './interactive.js';
import { browseMembers } from './jobs/member-browser.js';
import { type ApprovalClient, RemoteApprovalClient } from './remote-approvals.js';

export async function approvePlan(planId: string | undefined, url: string | undefined): Promise<void> {
  if (url === undefined) {
    return runAsOperator(async (app, operator) => {
      const approvals = app.get(ApprovalService);
      await promptForDecision(planId, {
        listWaitingPlans: () => approvals.listWaitingPlans(),
        getReview: (id) => approvals.getReview(id),
        listMembers: (id, query) => app.get(JobQueries).listItemDetails(id, query, query),
        approvePlan: (id, version) => approvals.approvePlan(id, operator, version),
        rejectPlan: (id, reason) => approvals.rejectPlan(id, operator, reason),
      });
    });
  }
  requireTerminal();
  // A console link carries the plan id in its fragment.
  const linkedPlanId = URL.parse(url)?.hash.slice(1) || undefined;
  await promptForDecision(planId ?? linkedPlanId, await RemoteApprovalClient.createClient(url));
}

async function promptForDecision(planId: string | undefined, client: ApprovalClient): Promise<void> {
  const { plan_id } = await selectPlan(await client.listWaitingPlans(), planId, 'waiting plan');
  const review = await client.getReview(plan_id);
  // The server escapes the text, but a remote server must not be able to send terminal control sequences.
  const lines = stripInvisible(formatReview(review)).split(/[\r\n]/);
  log.message(lines);
  if (review.job) await browseMembers((query) => client.listMembers(plan_id, query));
  const question = `The plan above has ${lines.length} lines. Your decision?`;
  if ((await promptForKeyword(question, ['approve', 'reject'])) === 'approve') {
    const confirmation = await client.approvePlan(plan_id, review.version);
    return outro(`Approved. ${stripInvisible(confirmation?.message ?? 'Its author can now confirm it.')}`);
  }
  const reason = await awaitAnswer<string>(
    text({
      message: 'Reason for its author? Leave it empty for none.',
      validate: (input = '') =>
        input.length > MAX_REASON_LENGTH
          ? `The reason has ${input.length} characters; the maximum is ${MAX_REASON_LENGTH}.`
          : undefined,
    }),
  );
  await client.rejectPlan(plan_id, reason);
  outro('Rejected.');
}
