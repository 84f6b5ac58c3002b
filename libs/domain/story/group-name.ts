import type { GroupSummary } from '../group/model.js';
import { runsAsJob } from '../workload/job-groups.js';
import { groupLink } from './name-lookup.js';
import { type Phrase, say } from './words.js';

/** People know the job's name, not the generated one of its group. */
export function groupPhrase(group: Pick<GroupSummary, 'id' | 'namespace' | 'name' | 'job'>): Phrase {
  const { job } = group;
  return job && runsAsJob(job.kind)
    ? say`${job.kind} ${groupLink({ ...group, name: job.name })}`
    : say`group ${groupLink(group)}`;
}
