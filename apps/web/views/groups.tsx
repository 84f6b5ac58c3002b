import type { ReactNode } from 'react';
import type { Group } from '../../../libs/client/api.js';
import { formatCount, NONE, words } from '../logic/format.js';
import { GROUP_STATES } from '../logic/palette.js';
import { formatGroupWait } from '../logic/time.js';
import { type Asked, usePages } from '../state/queries.js';
import { type Params, scopeOf, useUrl } from '../state/scope.js';
import { PagedCard } from '../ui/covered.js';
import { DownloadCsv } from '../ui/download.js';
import { type Choice, Filters, ScopeFilters, SelectFilter, TextFilter } from '../ui/filters.js';
import { Badge, Empty, Heading } from '../ui/layout.js';
import { Go, GroupLink, QueueLink } from '../ui/links.js';
import { type Column, Table } from '../ui/table.js';
import { Time } from '../ui/time.js';

const STATES = Object.entries(GROUP_STATES).map(([state, { label }]): Choice => [state, label]);

/** Of a group, or of one of its generations. */
type Standing = Pick<Group, 'state' | 'inferred' | 'reason'>;

export function stateBadge({ state, inferred }: Standing): ReactNode {
  return <Badge word={state}>{`${GROUP_STATES[state].label}${inferred ? ' (inferred)' : ''}`}</Badge>;
}

/** A job's group is named after it, with a hash or a uid. */
function nameOf(group: Group): ReactNode {
  return (
    <>
      <GroupLink {...group} />
      <span className="footnote">
        {group.system}
        {group.job && `, ${group.job.kind} ${group.job.name}`}
      </span>
    </>
  );
}

const COLUMNS: Column<Group>[] = [
  ['Group', nameOf],
  ['State', stateBadge],
  ['Reason', ({ reason }) => (reason ? words(reason) : NONE)],
  ['Bound', ({ members }) => formatCount(members.bound), 'number'],
  ['minCount', ({ minCount }) => formatCount(minCount), 'number'],
  ['Wait', formatGroupWait, 'number'],
  ['Queue', ({ queue, system }) => (queue ? <QueueLink name={queue} system={system} /> : NONE)],
  ['Tenant', (group) => group.tenant],
  ['Created', (group) => <Time at={group.createdAt} />],
];

function queryOf({ name, state, tenant, queue, ...params }: Params): Asked<'groups'> {
  return { ...scopeOf(params), nameContains: name?.toLowerCase(), state, tenant, queue };
}

export function GroupsView(): ReactNode {
  const [params] = useUrl();
  const pages = usePages('groups', { ...queryOf(params), limit: 50 });
  return (
    <>
      <Heading title="Groups">
        <Go to={['groups', 'waits']} params={{ tenant: params.tenant, queue: params.queue }}>
          Waits of groups
        </Go>
        <DownloadCsv list="groups" query={queryOf} />
      </Heading>
      <Filters>
        <ScopeFilters />
        <TextFilter name="name" label="Name" />
        <TextFilter name="queue" label="Queue" />
        <TextFilter name="tenant" label="Tenant" />
        <SelectFilter name="state" label="State" choices={STATES} />
      </Filters>
      <PagedCard pages={pages}>
        {(items) => (
          <Table
            label="Groups"
            rows={items}
            columns={COLUMNS}
            keyOf={(group) => group.id}
            empty={
              <Empty title="No group matches">
                Gangs of Kubernetes, coscheduling, Volcano, Kueue and KAI show here.
              </Empty>
            }
          />
        )}
      </PagedCard>
    </>
  );
}
