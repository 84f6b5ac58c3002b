import { type ReactNode, use } from 'react';
import type { LookupMatch, NameMatch } from '../../../libs/client/api.js';
import { targetIn } from '../../../libs/domain/story/search.js';
import { queueSought } from '../logic/search.js';
import { current, useAnswer } from '../state/queries.js';
import { SeveralClusters, useCluster } from '../state/scope.js';
import { Go, QueueLink } from '../ui/links.js';
import { Sections } from '../ui/story.js';

type Match = LookupMatch | NameMatch;

function pathOf({ type, id, kind, namespace, name }: Match): string[] {
  return type === 'workload' ? ['workloads', namespace ?? '', kind, name] : [`${type}s`, id ?? name];
}

const keyOf = (match: Match): string => [match.cluster, ...pathOf(match)].join('/');

function Matches({ title, matches, more }: { title: string; matches: readonly Match[]; more?: boolean }): ReactNode {
  const here = useCluster()?.name;
  return (
    matches.length > 0 && (
      <p className="row notice note suggestions">
        {title}
        {matches.map((match) => (
          <Go key={keyOf(match)} to={pathOf(match)} params={{ cluster: match.cluster }}>
            {match.type === 'group' ? 'Group' : match.kind} {match.namespace && `${match.namespace}/`}
            {match.name}
            {match.cluster !== here && ` in ${match.cluster}`}
          </Go>
        ))}
        {more && <span className="muted">There are more. Type more of the name.</span>}
      </p>
    )
  );
}

const MAX_QUEUES = 10;

function Queues({ part }: { part: string }): ReactNode {
  const found = current(useAnswer('queues', { nameContains: part, limit: MAX_QUEUES }));
  return (
    !!found?.items.length && (
      <p className="row notice note suggestions">
        Queues:
        {found.items.map(({ name, system }) => (
          <QueueLink key={`${system} ${name}`} name={name} system={system} />
        ))}
        {found.nextCursor && <span className="muted">There are more. Type more of the name.</span>}
      </p>
    )
  );
}

interface SuggestionsProps {
  text: string;
  namespace?: string;
  /** Whether to offer names that are a slip away, if nothing else is found. */
  guess: boolean;
}

/** What a search finds besides this cluster's Pods. */
export function Suggestions({ text, namespace, guess }: SuggestionsProps): ReactNode {
  const here = useCluster()?.name;
  const target = targetIn(text);
  const local = current(useAnswer('lookup', { target, namespace, partial: true }));
  // With one cluster this is the same question, and is asked once.
  const anywhere = current(
    useAnswer('lookup', { target, namespace, partial: true, cluster: use(SeveralClusters) ? undefined : here }),
  );
  const queue = queueSought(text);
  const queues = queue && <Queues part={queue} />;
  if (!local) return <>{queues}</>;
  const exact = [...local.matches, ...local.others].filter(({ type }) => type !== 'pod');
  const taken = new Set(exact.map(keyOf));
  const partly = local.containing?.items.filter((match) => !taken.has(keyOf(match))) ?? [];
  const found: Match[] = anywhere
    ? [...anywhere.matches, ...anywhere.others, ...(anywhere.containing?.items ?? [])]
    : [];
  const elsewhere = new Map(found.filter(({ cluster }) => cluster !== here).map((match) => [keyOf(match), match]));
  return (
    <>
      {queues}
      {local.traces?.map(({ story }) => (
        <Sections
          key={story.headline}
          sections={[{ topic: 'summary', title: story.headline, lines: story.sections.flatMap(({ lines }) => lines) }]}
        />
      ))}
      <Matches title="Also by this name:" matches={exact} />
      <Matches title="Names that hold it:" matches={partly} more={local.containing?.more} />
      <Matches title="In other clusters:" matches={[...elsewhere.values()]} />
      {guess && exact.length + partly.length === 0 && <Matches title="Similar names:" matches={local.near} />}
    </>
  );
}
