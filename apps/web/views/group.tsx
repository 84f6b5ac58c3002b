import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Group, GroupStory, StoryTopic } from '../../../libs/client/api.js';
import { AsTable } from '../charts/as-table.js';
import { Legend, Track } from '../charts/bars.js';
import { Lanes } from '../charts/lanes.js';
import { TimeChart, ZoomButtons } from '../charts/time-chart.js';
import { formatCount, formatHours } from '../logic/format.js';
import { gapRanges, groupRange, stateStretches } from '../logic/geometry.js';
import { progressLayers } from '../logic/layers.js';
import { memberNote } from '../logic/members.js';
import { GROUP_STATES } from '../logic/palette.js';
import { formatGroupWait, type Range, toInstant, toMs } from '../logic/time.js';
import { type Pages, usePages } from '../state/queries.js';
import { useNowMs, useUrl } from '../state/scope.js';
import { CoverageNote } from '../ui/coverage.js';
import { ExportBundle } from '../ui/download.js';
import { Entries } from '../ui/entries.js';
import { SelectFilter } from '../ui/filters.js';
import { FindingsOn } from '../ui/findings.js';
import { Badge, Card, FactsCard, Figures, Heading } from '../ui/layout.js';
import { JobLink, QueueLink } from '../ui/links.js';
import { Loaded, More } from '../ui/loaded.js';
import { Sections } from '../ui/story.js';
import { Time } from '../ui/time.js';
import { GroupCause } from './group-cause.js';
import { Generations } from './group-generations.js';

/** The story's other topics are drawn, or are among the entries. */
const TOLD: StoryTopic[] = ['blocker', 'preemption'];

function Life({ pages }: { pages: Pages<GroupStory> }): ReactNode {
  const [{ group, progress, generations, coverage }] = pages;
  const [{ from = '', to = '' }, change] = useUrl();
  const clusterMs = useNowMs();
  const nowMs = group.lastSeenAt ? toMs(group.lastSeenAt) : clusterMs;
  const view =
    toMs(from) < toMs(to) ? { fromMs: toMs(from), toMs: toMs(to) } : groupRange(group, progress.at(-1)?.at, nowMs);
  const zoom = ({ fromMs, toMs }: Range): void => change({ from: toInstant(fromMs), to: toInstant(toMs) });
  const layers = progressLayers(progress, { ...view, toMs: Math.min(view.toMs, nowMs) });
  const entries = pages.flatMap((page) => page.entries);
  const states = stateStretches(entries, nowMs);
  return (
    <Card
      title="States and members"
      aside={<ZoomButtons view={view} onZoom={zoom} onReset={() => change({ from: '', to: '' })} />}
    >
      <div className="lane states">
        <strong>State</strong>
        <Track stretches={states} view={view} named />
      </div>
      <div className="progress">
        <div>
          <strong>Placed against minCount</strong>
          <Legend parts={layers} />
        </div>
        <TimeChart
          label="Members placed against minCount over time. The table below has the figures."
          layers={layers}
          view={view}
          gaps={gapRanges(coverage.gaps, view)}
          onZoom={zoom}
        />
      </div>
      <Lanes id={group.id} view={view} generations={generations} />
      <AsTable label="Members placed against minCount" layers={layers} />
      <CoverageNote times={[]} coverage={coverage} />
    </Card>
  );
}

function Timeline({ id }: { id: string }): ReactNode {
  const [{ entries }] = useUrl();
  const story = usePages('groupStory', { id, only: entries === 'all' ? undefined : 'group' });
  const choice = (
    <SelectFilter
      name="entries"
      label="Entries"
      placeholder="The group's own"
      choices={[['all', "With its members'"]]}
    />
  );
  return (
    <Card title="Timeline" aside={choice}>
      <Loaded from={story}>{(pages) => <Entries pages={pages} />}</Loaded>
      <More of={story} />
    </Card>
  );
}

function Details({ group }: { group: Group }): ReactNode {
  const facts = {
    System: group.system,
    Policy: group.policy,
    Tenant: group.tenant,
    Priority: group.priority,
    Created: <Time at={group.createdAt} />,
    Deadline: group.deadline && <Time at={group.deadline} />,
    'Scale-ups': group.scaleUps,
    'It was told': group.message,
  };
  return <FactsCard title="Details" facts={facts} />;
}

function Whose({ group }: { group: Group }): ReactNode {
  const { namespace, job, queue, system } = group;
  return (
    <>
      Group {job && 'of '}
      <JobLink group={group} /> in {namespace}
      {queue && ', queue '}
      {queue && <QueueLink name={queue} system={system} />}
    </>
  );
}

function GroupPage({ pages, more }: { pages: Pages<GroupStory>; more: ReactNode }): ReactNode {
  const [{ group, story, explanation }] = pages;
  const { members, idle, lost } = group;
  const explained = new Set(explanation.story.sections.map(({ title }) => title));
  const badge = <Badge word={group.state}>{GROUP_STATES[group.state].label}</Badge>;
  return (
    <>
      <Heading title={group.name} above={<Whose group={group} />} badge={badge}>
        <ExportBundle name={group.name} query={() => ({ group: group.id })} />
      </Heading>
      <p className="headline">{story.headline}</p>
      <GroupCause group={group} explanation={explanation} headline={story.headline} />
      <Figures
        figures={[
          ['Bound', formatCount(members.bound), `minCount ${formatCount(group.minCount)}`],
          ['Members', formatCount(members.total), memberNote(members)],
          ['Wait', formatGroupWait(group), `in generation ${group.generation}`],
          [
            'Preemptions caused',
            formatCount(group.preemptionsCaused),
            `${formatCount(group.preemptionsSuffered)} suffered`,
          ],
          ['Core-hours held idle', formatHours(idle.coreHours), `${formatHours(idle.gpuHours)} GPU-hours`],
          ['GPU-hours lost', formatHours(lost.gpuHours), `${formatHours(lost.coreHours)} core-hours`],
        ]}
      />
      <Generations story={pages[0]} />
      <Life pages={pages} />
      {more}
      <div className="columns sided">
        <Timeline id={group.id} />
        <div className="stack">
          <FindingsOn groupId={group.id} />
          <Sections
            sections={story.sections.filter(({ topic, title }) => TOLD.includes(topic) && !explained.has(title))}
          />
          <Details group={group} />
        </div>
      </div>
    </>
  );
}

export function GroupView(): ReactNode {
  const story = usePages('groupStory', { id: useParams().id!, only: 'group', limit: 1000 });
  return (
    <Loaded from={story} title="Group">
      {(pages) => <GroupPage pages={pages} more={<More of={story} />} />}
    </Loaded>
  );
}
