import type { Key, ReactNode } from 'react';
import type { Actor, Entry, GroupEntry, NodeEntry } from '../../../libs/client/api.js';
import { RuledOutChart } from '../charts/ruled-out.js';
import { toneOf } from '../logic/palette.js';
import { formatTime } from '../logic/time.js';
import { useZone } from '../state/preferences.js';
import { Empty } from './layout.js';
import { EvidenceLinks, Go, PodLink } from './links.js';
import { Linked } from './story.js';
import { Time } from './time.js';

type AnyEntry = (Entry | GroupEntry | NodeEntry) &
  Pick<NodeEntry, 'podUid' | 'podName' | 'namespace'> &
  Pick<GroupEntry, 'state'>;

export const TIME_NOTES = {
  cluster: undefined,
  observed: "by the collector's clock",
  estimated: 'time estimated',
};

/** Who acted, unless the sentence says so. */
export function actorNotes(actor: Actor | null | undefined, sentence: string): (string | undefined)[] {
  const unsaid = (role: string, name: string | undefined): string | undefined =>
    name && !sentence.includes(name) ? `${role} ${name}` : undefined;
  return [
    actor?.user ? unsaid('user', actor.user) : unsaid('manager', actor?.manager),
    unsaid('impersonated by', actor?.impersonatedBy),
  ];
}

function Line({ entry, sentence = '', here }: { entry: AnyEntry; sentence?: string; here?: string }): ReactNode {
  const { kind, state, actor, podUid, podName, message, displacedByUid, node } = entry;
  const notes = [
    entry.inferred && !sentence.includes('inferred') && 'inferred',
    TIME_NOTES[entry.timeSource],
    ...actorNotes(actor, sentence),
  ];
  return (
    <div className={`what ${toneOf(state ?? kind)}`}>
      {podUid && <PodLink uid={podUid} namespace={entry.namespace} name={podName ?? podUid} />}
      <p>
        <Linked text={sentence} links={node && node !== here ? [{ type: 'node', id: node, text: node }] : []} />
      </p>
      <div className="meta row">
        <span className="kind">{state ?? kind}</span>
        {displacedByUid && <Go to={['pods', displacedByUid]}>The Pod that displaced it</Go>}
        {notes.map((note) => note && <span key={note}>{note}</span>)}
        <EvidenceLinks ids={entry.observations} />
      </div>
      {message && !sentence.includes(message) && (
        <details>
          <summary>{entry.reasons?.length ? 'Nodes ruled out, and the message' : 'The message'}</summary>
          <RuledOutChart failure={entry} />
          <blockquote>{message}</blockquote>
        </details>
      )}
    </div>
  );
}

interface EntriesProps {
  pages: readonly { entries: AnyEntry[]; sentences: string[] }[];
  /** The node whose history this is. */
  here?: string;
}

export function EntryList({ items }: { items: readonly { key: Key; at: string; what: ReactNode }[] }): ReactNode {
  const [zone] = useZone();
  const days = items.map(({ at }) => formatTime(at, zone, 'date'));
  if (items.length === 0) return <Empty title="Nothing is on record in this range" />;
  return (
    <ol className="entries">
      {items.map(({ key, at, what }, index) => (
        <li key={key}>
          <div className="when">
            <Time at={at} part="milli" />
            {days[index] !== days[index - 1] && <small>{days[index]}</small>}
          </div>
          {what}
        </li>
      ))}
    </ol>
  );
}

export function Entries({ pages, here }: EntriesProps): ReactNode {
  const items = pages.flatMap(({ entries, sentences }) =>
    entries.map((entry, index) => ({
      key: `${entry.id} ${entry.podUid}`,
      at: entry.at,
      what: <Line entry={entry} sentence={sentences[index]} here={here} />,
    })),
  );
  return <EntryList items={items} />;
}
