import type { ItemDetails, JobView } from '../../jobs/job-views.js';

const BAR_WIDTH = 24;

export function formatProgress({ status, total, counts, seconds_left }: JobView): string {
  const { pending = 0, running = 0, left_out: _leftOut, ...outcomes } = counts;
  const doneCount = total - pending - running;
  const filledWidth = total > 0 ? Math.floor((BAR_WIDTH * doneCount) / total) : 0;
  return [
    `[${'#'.repeat(filledWidth).padEnd(BAR_WIDTH, '-')}] ${doneCount}/${total} ${status}`,
    ...Object.entries(outcomes).map(([outcome, count]) => `${count} ${outcome}`),
    ...(seconds_left === null ? [] : [`${formatDuration(seconds_left)} left`]),
  ].join(', ');
}

export function formatJob(job: JobView): string {
  const lines = [
    `${job.job_id} ${job.undoes ? 'undo of ' : ''}${job.steps.join(', ')} by ${job.by}`,
    formatProgress(job),
  ];
  return [...lines, ...(job.reason ? [`${job.reason.code}: ${job.reason.message}`] : [])].join('\n  ');
}

export function formatMember(item: ItemDetails): string {
  const { subjects, shm_user_id, user_service_id, remna_user_id, tool, status, reason, effects, changes } =
    item;
  const name =
    subjects.join(', ') || `client ${shm_user_id}, service ${user_service_id}, account ${remna_user_id}`;
  return `${name}: ${tool}, ${status === 'left_out' ? `left out, ${reason}` : [...effects, ...changes].join('; ')}`;
}

function formatDuration(seconds: number): string {
  return seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}
