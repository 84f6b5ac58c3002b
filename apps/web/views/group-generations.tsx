import type { ReactNode } from 'react';
import type { Group, GroupGeneration, GroupStory, StoryLine } from '../../../libs/client/api.js';
import { isWaiting } from '../../../libs/domain/group/model.js';
import { formatHours, NONE } from '../logic/format.js';
import { formatGroupWait, formatTime } from '../logic/time.js';
import { useZone } from '../state/preferences.js';
import { Badge, Card } from '../ui/layout.js';
import { Go, PodLink } from '../ui/links.js';
import { Linked } from '../ui/story.js';
import { type Column, Table } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { stateBadge } from './groups.js';

type Row = GroupGeneration & { told: StoryLine | null | undefined };

function waitOf({ id, generation: current, lastSeenAt }: Group, row: Row): ReactNode {
  const { generation, queueLatencySeconds: seconds } = row;
  const text = formatGroupWait({ ...row, lastSeenAt: generation === current ? lastSeenAt : null });
  if (seconds < 1) return text;
  return (
    <Go to={['groups', id]} params={{ wait: String(generation) }}>
      {text}
    </Go>
  );
}

function endingOf({ told, failedMember }: Row): ReactNode {
  if (!told) return NONE;
  const isNamed = told.links.some(({ id }) => id === failedMember?.uid);
  return (
    <p className="prose">
      <Linked {...told} />
      {failedMember && !isNamed && (
        <>
          {' '}
          It lost its member <PodLink {...failedMember} />.
        </>
      )}
    </p>
  );
}

export function Generations({ story: { group, generations, endings } }: { story: GroupStory }): ReactNode {
  const [zone] = useZone();
  const timeIn = ({ queuedAt }: Row, at: string | null, about?: boolean): ReactNode => {
    if (!at) return NONE;
    const isSameDay = formatTime(at, zone, 'date') === formatTime(queuedAt, zone, 'date');
    return <Time at={at} about={about} part={isSameDay ? 'second' : 'full'} />;
  };
  if (generations.length < 2 && !generations[0]?.ending && !generations[0]?.failedMember) return null;
  const hours = group.lost.gpuHours > 0 || group.lost.coreHours === 0 ? 'gpuHours' : 'coreHours';
  const columns: Column<Row>[] = [
    ['Generation', ({ generation }) => generation],
    ['Queued', ({ queuedAt }) => <Time at={queuedAt} />],
    ['Wait', (row) => waitOf(group, row), 'number'],
    ['Bound', (row) => timeIn(row, row.boundAt, row.estimated.includes('boundAt'))],
    ['Ended', (row) => timeIn(row, row.endedAt, row.estimated.length > 0)],
    // One that was evicted before it was bound keeps the state in which it waited.
    ['State', (row) => (row.ending && isWaiting(row.state) ? <Badge word="NotBound" /> : stateBadge(row))],
    ['How it ended', endingOf],
    [
      hours === 'gpuHours' ? 'GPU-hours lost' : 'Core-hours lost',
      ({ lost }) => (lost[hours] ? formatHours(lost[hours]) : NONE),
      'number',
    ],
  ];
  return (
    <Card title="Generations">
      <Table
        label="Each generation"
        rows={generations.map((generation, index) => ({ ...generation, told: endings[index] })).reverse()}
        columns={columns}
        keyOf={({ generation }) => String(generation)}
      />
    </Card>
  );
}
