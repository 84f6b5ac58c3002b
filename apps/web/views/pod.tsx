import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Entry, Pod, PodStory, StoryTopic } from '../../../libs/client/api.js';
import { Legend, partOf, SplitBar } from '../charts/bars.js';
import { RuledOutChart } from '../charts/ruled-out.js';
import { formatCount, formatResources } from '../logic/format.js';
import { isHole } from '../logic/gaps.js';
import { phaseStretches, totalsOf } from '../logic/geometry.js';
import { formatWait } from '../logic/time.js';
import { type Pages, usePages } from '../state/queries.js';
import { useNowMs } from '../state/scope.js';
import { CoverageNote } from '../ui/coverage.js';
import { ExportBundle } from '../ui/download.js';
import { Entries } from '../ui/entries.js';
import { FindingsOn } from '../ui/findings.js';
import { Badge, Card, FactsCard, Heading, Labels } from '../ui/layout.js';
import { Go } from '../ui/links.js';
import { Loaded, More } from '../ui/loaded.js';
import { PodTime } from '../ui/pods.js';
import { Lines, Sections } from '../ui/story.js';
import { AsOf, Span } from '../ui/time.js';
import { PodCause } from './pod-cause.js';
import { Related } from './pod-related.js';

/** The story's other topics are drawn, or are among the entries. */
const TOLD: StoryTopic[] = ['preemption'];

function Phases({ pod }: { pod: Pod }): ReactNode {
  const stretches = phaseStretches(pod.phases, useNowMs(), pod.causes);
  const [first, last] = [stretches[0], stretches.at(-1)];
  if (!first || !last) return null;
  const title = `${pod.waitEndedAt === null ? 'Waiting for' : 'Waited'} ${formatWait(pod)}`;
  return (
    <Card title={title} aside={<Span from={first.fromMs} to={last.toMs} />}>
      <SplitBar parts={stretches.map(partOf)} />
      <Legend parts={totalsOf(stretches)} />
      {pod.phases.some(({ inferred }) => inferred) && (
        <p className="footnote">A cause was seen in only a part of its stretch, and is assumed for the rest.</p>
      )}
      {pod.phases.some(({ regrouped }) => regrouped) && (
        <p className="footnote">
          The middle of this long wait is summed by cause: the lengths are exact, but not their order.
        </p>
      )}
    </Card>
  );
}

function Blocked({ failure, story }: { failure: Entry; story: PodStory['story'] }): ReactNode {
  // Its details are what the chart draws.
  const told = story.sections.find(({ topic }) => topic === 'blocker')?.lines.filter(({ detail }) => !detail);
  return (
    <Card title="What the scheduler said" aside={<AsOf at={failure.lastAt ?? failure.at} part="second" />}>
      {told && <Lines lines={told} />}
      <RuledOutChart failure={failure} />
      <blockquote>{failure.message}</blockquote>
    </Card>
  );
}

function Details({ pod }: { pod: Pod }): ReactNode {
  const facts = {
    Requests: formatResources(pod.requests),
    Priority: pod.priority !== null && formatCount(pod.priority),
    Scheduler: pod.scheduler,
    Needs: pod.features.join(', '),
    Created: <PodTime pod={pod} of="createdAt" />,
    Bound: pod.boundAt && <PodTime pod={pod} of="boundAt" />,
    Ended: pod.endedAt && <PodTime pod={pod} of="endedAt" />,
    Uid: <code>{pod.uid}</code>,
    Labels: <Labels labels={pod.labels} />,
  };
  return <FactsCard title="Details" facts={facts} />;
}

function PodPage({ pages, more }: { pages: Pages<PodStory>; more: ReactNode }): ReactNode {
  const [{ pod, story, failure, coverage }] = pages;
  const entries = pages.flatMap((page) => page.entries);
  // A gap may change the story, so it is told beside it.
  const gapped = coverage.gaps.some(isHole);
  // Of a Pod that was placed at once, people want the timeline first.
  const wasHeld = !!(pod.cause ?? failure) || pod.outcome === 'Pending';
  const explained = <PodCause key={pod.uid} pod={pod} headline={story.headline} />;
  const above = (
    <>
      Pod in{' '}
      <Go to={['pods']} params={{ namespace: pod.namespace }}>
        {pod.namespace}
      </Go>
    </>
  );
  return (
    <>
      <Heading title={pod.name} above={above} badge={<Badge word={pod.outcome} />}>
        <ExportBundle name={pod.name} query={() => ({ pod: pod.uid })} />
      </Heading>
      <p className="headline">{story.headline}</p>
      {gapped && <CoverageNote times={[]} coverage={coverage} />}
      {wasHeld && explained}
      <div className="columns sided">
        <div className="stack">
          <Phases pod={pod} />
          {failure && <Blocked failure={failure} story={story} />}
          <Card title="Timeline">
            <Entries pages={pages} />
            {more}
            {!gapped && <CoverageNote times={[]} coverage={coverage} />}
          </Card>
        </div>
        <div className="stack">
          <FindingsOn podUid={pod.uid} />
          <Sections sections={story.sections.filter(({ topic }) => TOLD.includes(topic))} />
          <Related pod={pod} entries={entries} />
          <Details pod={pod} />
        </div>
      </div>
      {!wasHeld && explained}
    </>
  );
}

export function PodView(): ReactNode {
  const story = usePages('podStory', { uid: useParams().uid!, limit: 500, explain: false });
  return (
    <Loaded from={story} title="Pod">
      {(pages) => <PodPage pages={pages} more={<More of={story} />} />}
    </Loaded>
  );
}
