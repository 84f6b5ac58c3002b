import type { ReactNode } from 'react';
import type { Actor, ListedEntry } from '../../../../libs/client/api.js';
import { listOf } from '../../../../libs/domain/collections.js';
import { ENTRY_KINDS } from '../../../../libs/domain/entry.js';
import { LISTED_KINDS, NODE_CHANGE_KINDS } from '../../../../libs/domain/node/model.js';
import { deedOf } from '../../logic/audit.js';
import { type Asked, usePages } from '../../state/queries.js';
import { type Params, scopeOf, useUrl } from '../../state/scope.js';
import { AuditList } from '../../ui/completeness.js';
import { DownloadCsv } from '../../ui/download.js';
import { type Choice, Filters, RangeFilter, SelectFilter, TextFilter } from '../../ui/filters.js';
import { Heading } from '../../ui/layout.js';
import { EvidenceLinks, Go, NodeLink, PodLink } from '../../ui/links.js';
import { type Column, Table } from '../../ui/table.js';
import { Time } from '../../ui/time.js';

const SUBJECTS: Choice[] = [
  ['pods', 'Pods'],
  ['nodes', 'Nodes'],
];

/** Nodes have no namespace, so one that was carried over from another view leaves them out, unless they are asked for. */
function queryOf({ user, kind, node, about, ...params }: Params): Asked<'entries'> {
  const namespace = about === 'nodes' ? undefined : params.namespace;
  return { ...scopeOf(params), namespace, user, kind, node, about: about ?? (namespace ? 'pods' : 'all') };
}

function UserLink({ user }: { user: string }): ReactNode {
  return (
    <Go to={['audit', 'actions']} params={{ user, namespace: '' }}>
      {user}
    </Go>
  );
}

function Who({ actor }: { actor: Actor | null | undefined }): ReactNode {
  const { user, impersonatedBy, manager } = actor ?? {};
  if (!user) return <span className="prose muted">Not on record{manager && ` (calls itself ${manager})`}</span>;
  return (
    <span className="prose">
      {impersonatedBy && (
        <>
          <UserLink user={impersonatedBy} /> as{' '}
        </>
      )}
      <UserLink user={user} />
    </span>
  );
}

function Subject({ entry: { podUid, podName, namespace, owner, node } }: { entry: ListedEntry }): ReactNode {
  if (podUid) return <PodLink uid={podUid} namespace={namespace} name={podName ?? podUid} />;
  if (namespace) return `${owner ?? 'A Pod'} in ${namespace}`;
  return (
    <>
      <span className="muted">Node</span> <NodeLink name={node} />
    </>
  );
}

const COLUMNS: Column<ListedEntry>[] = [
  ['When', ({ at, timeSource }) => <Time at={at} about={timeSource === 'estimated'} />],
  ['Who', ({ actor }) => <Who actor={actor} />],
  [
    'Pod or node',
    (entry) => (
      <span className="prose">
        <Subject entry={entry} />
      </span>
    ),
  ],
  ['What', (entry) => <span className="prose">{deedOf(entry)}</span>],
  ['Record', ({ observations }) => <EvidenceLinks ids={observations} />],
];

export function ActionsView(): ReactNode {
  const [params] = useUrl();
  const query = queryOf(params);
  const { about } = query;
  const [user, namespace] = [listOf(query.user).join(', '), listOf(query.namespace).join(', ')];
  const pages = usePages('entries', { ...query, limit: 50 });
  const things = about === 'all' ? 'Pods and nodes' : about === 'nodes' ? 'nodes' : 'Pods';
  const subjects = `${things}${namespace ? ` in ${namespace}` : ''}`;
  return (
    <>
      <Heading title="Who did what">
        <DownloadCsv list="entries" query={queryOf} evenEmpty />
      </Heading>
      <Filters>
        <TextFilter name="user" label="User" placeholder="Anyone" className="wide" />
        <SelectFilter name="about" label="Done to" placeholder="Pods and nodes" choices={SUBJECTS} />
        <SelectFilter
          name="kind"
          label="Kind"
          choices={about === 'all' ? LISTED_KINDS : about === 'nodes' ? NODE_CHANGE_KINDS : ENTRY_KINDS}
        />
        {about !== 'nodes' && <TextFilter name="namespace" label="Namespace" placeholder="All" />}
        <TextFilter name="node" label="Node" />
      </Filters>
      <Filters>
        <RangeFilter />
      </Filters>
      {namespace && !params.about && (
        <p className="notice note">Nodes have no namespace, so their changes are left out. Clear it to see them.</p>
      )}
      <AuditList
        title={user ? `What ${user} did to ${subjects}` : `What happened to ${subjects}`}
        pages={pages}
        never="Nothing of the kind was done"
      >
        {(items) => (
          <Table
            label="Changes, oldest first"
            rows={items}
            columns={COLUMNS}
            keyOf={({ id, podUid, node }) => `${id} ${podUid} ${node}`}
          />
        )}
      </AuditList>
    </>
  );
}
