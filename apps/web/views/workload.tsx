import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { StoryTopic } from '../../../libs/client/api.js';
import { useAnswer } from '../state/queries.js';
import { useScope } from '../state/scope.js';
import { CoverageNote } from '../ui/coverage.js';
import { Filters, RangeFilter } from '../ui/filters.js';
import { Card, Empty, Heading } from '../ui/layout.js';
import { Go } from '../ui/links.js';
import { Loaded } from '../ui/loaded.js';
import { PodTable } from '../ui/pods.js';
import { Sections, StoryCard } from '../ui/story.js';
import { Course } from './workload-course.js';

/** These topics of its story have places of their own. */
const APART: StoryTopic[] = ['timeline', 'gaps'];

export function WorkloadView(): ReactNode {
  const { namespace = '', kind = '', name = '' } = useParams();
  const { since, until } = useScope();
  const story = useAnswer('workloadStory', { namespace, kind, name, since, until });
  const workload = story.data?.workload ?? { namespace, kind, name };
  const all = (
    <Go to={['pods']} params={{ namespace, q: `${namespace}/${kind}/${name}` }}>
      Search its Pods
    </Go>
  );
  return (
    <>
      <Heading title={workload.name} above={`${workload.kind} in ${workload.namespace}`}>
        <Filters>
          <RangeFilter />
        </Filters>
      </Heading>
      <Loaded from={story}>
        {(course) => (
          <>
            <p className="headline">{course.story.headline}</p>
            {course.groupId && (
              <p>
                <Go to={['groups', course.groupId]}>Its group: who held the quota, each generation and each member</Go>
              </p>
            )}
            <Course course={course} />
            <StoryCard sections={course.story.sections.filter(({ topic }) => !APART.includes(topic))} />
            <Card title="Its newest Pods" aside={all}>
              <PodTable
                pods={course.pods}
                range={{ since, until }}
                empty={<Empty title="No Pod of it is on record" />}
              />
              <CoverageNote times={['since', 'until']} coverage={course.coverage} />
            </Card>
            <Sections sections={course.story.sections.filter(({ topic }) => topic === 'timeline')} />
          </>
        )}
      </Loaded>
    </>
  );
}
