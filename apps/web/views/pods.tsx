import type { ReactNode } from 'react';
import { CAUSES, REASONS } from '../logic/palette.js';
import { parseSearch, pathOfId } from '../logic/search.js';
import { type Asked, usePages } from '../state/queries.js';
import { type Params, scopeOf, useUrl } from '../state/scope.js';
import { PagedCard } from '../ui/covered.js';
import { DownloadCsv } from '../ui/download.js';
import { type Choice, Filters, ScopeFilters, SelectFilter, TextFilter, TimeFilter } from '../ui/filters.js';
import { Empty, Heading } from '../ui/layout.js';
import { Go } from '../ui/links.js';
import { PodTable } from '../ui/pods.js';
import { Suggestions } from './suggestions.js';

const REASON_CHOICES = Object.entries(REASONS).map(([category, { label }]): Choice => [category, label]);
const CAUSE_CHOICES = Object.entries(CAUSES).map(([kind, { label }]): Choice => [kind, label]);
const SORTS: Choice[] = [
  ['createdAt', 'Oldest first'],
  ['-waitSeconds', 'Longest wait'],
  ['-windowWaitSeconds', 'Longest in range'],
  ['name', 'By name'],
];

const WAITED: Choice[] = [
  ['true', 'Waited'],
  ['false', 'Did not wait'],
];

function queryOf(params: Params): Asked<'pods'> {
  const { outcome, cause, reason, waited, waitedFor, labelSelector, pendingAt, sort } = params;
  const { namespace = params.namespace, node = params.node, namePrefix, owner } = parseSearch(params.q ?? '');
  const named = { namespace, namePrefix, owner, node, labelSelector };
  return { ...scopeOf(params), ...named, outcome, cause, reason, waited, waitedFor, pendingAt, sort };
}

function csvQueryOf(params: Params): Asked<'pods'> {
  if (pathOfId(parseSearch(params.q ?? '')))
    throw new Error('An id names one Pod or group. Open it, and export its evidence.');
  return queryOf(params);
}

export function PodsView(): ReactNode {
  const [params] = useUrl();
  const { q } = params;
  const path = pathOfId(parseSearch(q ?? ''));
  const pages = usePages('pods', { ...queryOf(params), limit: 50 });
  return (
    <>
      <Heading title="Pods">
        <DownloadCsv list="pods" query={csvQueryOf} />
      </Heading>
      <Filters>
        <TextFilter name="q" label="Name starts with" placeholder="web-, shop/web- or job/train" className="wide" />
        <ScopeFilters />
        <SelectFilter name="sort" label="Order" placeholder="Newest first" choices={SORTS} />
      </Filters>
      <Filters>
        <SelectFilter name="outcome" label="Outcome" choices={['Pending', 'Bound', 'Cancelled', 'Unknown']} />
        <SelectFilter name="cause" label="Cause" choices={CAUSE_CHOICES} />
        <SelectFilter name="reason" label="Kept off a node by" choices={REASON_CHOICES} />
        <SelectFilter name="waited" label="In the range" choices={WAITED} />
        <SelectFilter name="waitedFor" label="Blocked in the range by" choices={REASON_CHOICES} />
        <TextFilter name="node" label="Node" />
        <TextFilter name="labelSelector" label="Labels" placeholder="app=web" />
        <TimeFilter name="pendingAt" label="Waiting at" placeholder="Any time" />
      </Filters>
      {q && !path && <Suggestions text={q} namespace={params.namespace} guess={pages.data?.[0].items.length === 0} />}
      {path ? (
        <Go to={path} params={{ cluster: '' }}>
          Open what has this id
        </Go>
      ) : (
        <PagedCard pages={pages}>
          {(items) => (
            <PodTable
              pods={items}
              range={params}
              empty={
                <Empty title="No Pod matches">
                  Names match from their start. Try fewer letters, a wider range or fewer filters. A job that waits in a
                  queue has no Pods yet.
                </Empty>
              }
            />
          )}
        </PagedCard>
      )}
    </>
  );
}
