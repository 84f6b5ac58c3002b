// The story of a job that a queue admits or that is placed as a gang. Its own object shows only that it is suspended.
import { findingSection, gapSection } from '../../story/caveats.js';
import { groupSection } from '../../story/group.js';
import type { Story, StorySection } from '../../story/responses.js';
import { section } from '../../story/words.js';
import type { HoldupKind } from '../model.js';
import type { WorkloadFacts } from './facts.js';
import { failureOfJob, headline } from './headline.js';
import { remarkWords } from './remarks.js';
import { whySections } from './why.js';

/** To its group, these look only like members that are missing or slow to start. */
const UNSEEN_BY_GROUP: readonly HoldupKind[] = ['Quota', 'Refused', 'StartBlocked'];

function ownTrouble(facts: WorkloadFacts): StorySection[] {
  const unseen = facts.cause && UNSEEN_BY_GROUP.includes(facts.cause.kind);
  return [
    ...section('replicas', 'Job', [(unseen || failureOfJob(facts)) && headline(facts)]),
    ...(unseen ? whySections(facts) : []),
    ...section('refusals', 'Reported', facts.remarks.map(remarkWords)),
  ];
}

/** The story of the group with this id, and what only the job knows. */
export function queuedJobStory(facts: WorkloadFacts, groupId: string, told: Story): Story {
  const { coverage, groups } = facts;
  const has = (topic: string): boolean => told.sections.some((each) => each.topic === topic);
  const findings = facts.findings.filter(({ kind }) => kind !== 'WorkloadStuck');
  const others = groups.filter(({ id }) => id !== groupId);
  return {
    headline: told.headline,
    sections: [
      ...ownTrouble(facts),
      ...told.sections.filter(({ topic }) => topic !== 'timeline'),
      ...groupSection(others, coverage).map((each) => ({ ...each, title: 'Also in' })),
      ...(has('findings') ? [] : findingSection(findings)),
      ...(has('gaps') ? [] : gapSection(coverage)),
      ...told.sections.filter(({ topic }) => topic === 'timeline'),
    ],
  };
}
