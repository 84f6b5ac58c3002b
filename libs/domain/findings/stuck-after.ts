/** One limit for workloads, drains and terminating Pods. */
export const STUCK_AFTER = {
  name: 'stuckAfter',
  seconds: 300,
  description: 'how long a workload, a drain or a terminating Pod may make no progress',
} as const;
