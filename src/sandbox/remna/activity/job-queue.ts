export interface JobState {
  isCompleted: boolean;
  isFailed: boolean;
  result: object | null;
  queriedNodeCount: number;
}

const PENDING: JobState = { isCompleted: false, isFailed: false, result: null, queriedNodeCount: 0 };

/** Asynchronous node queries. All types share one id sequence, and the first poll of a job returns pending. */
export class JobQueue {
  private readonly jobs: { finished: JobState; pollCount: number }[] = [];

  startJob(result: object, queriedNodeCount = 0): { jobId: string } {
    const finished = { isCompleted: true, isFailed: false, result, queriedNodeCount };
    return { jobId: String(this.jobs.push({ finished, pollCount: 0 })) };
  }

  pollJob(jobId: string): JobState | undefined {
    const job = this.jobs[Number(jobId) - 1];
    return job && (job.pollCount++ === 0 ? PENDING : job.finished);
  }
}
