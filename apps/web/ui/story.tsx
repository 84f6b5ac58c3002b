import type { ReactNode } from 'react';
import type { StoryLine, StorySection } from '../../../libs/client/api.js';
import { splitLine } from '../logic/text.js';
import { formatTime } from '../logic/time.js';
import { useZone } from '../state/preferences.js';
import { Card } from './layout.js';
import { Go } from './links.js';
import { Time } from './time.js';

export function Linked(line: Pick<StoryLine, 'text' | 'links'>): ReactNode {
  return splitLine(line).map((part, index) =>
    typeof part === 'string' ? (
      part
    ) : (
      <Go key={index} to={[`${part.type}s`, part.id]}>
        {part.text}
      </Go>
    ),
  );
}

/** `note` follows the first line. */
export function Lines({ lines, note }: { lines: readonly StoryLine[]; note?: string }): ReactNode {
  const [zone] = useZone();
  const days = lines.map(({ at }) => at && formatTime(at, zone, 'date'));
  // A date is given once, for a sequence within one day.
  const [day, ...otherDays] = new Set(days.filter(Boolean));
  const isDated = days.filter(Boolean).length > 1 && otherDays.length === 0;
  return (
    <ul className="lines">
      {isDated && <li className="footnote">{day}</li>}
      {lines.map((line, index) => (
        <li key={index} className={line.detail ? 'detail' : undefined}>
          {line.at && (
            <span className="muted">
              {line.estimated && '≈'}
              <Time at={line.at} part={isDated ? 'second' : 'full'} />{' '}
            </span>
          )}
          <Linked {...line} />
          {index === 0 && note && <span className="footnote"> {note}</span>}
        </li>
      ))}
    </ul>
  );
}

export function Sections({ sections }: { sections: readonly StorySection[] }): ReactNode {
  return sections.map(({ title, lines }) => (
    <Card key={title} title={title}>
      <Lines lines={lines} />
    </Card>
  ));
}

/** Short sections, each beside its title. */
export function Told({ sections }: { sections: readonly StorySection[] }): ReactNode {
  if (sections.length === 0) return null;
  return (
    <dl className="facts told">
      {sections.map(({ title, lines }, index) => (
        <div key={index}>
          <dt>{title}</dt>
          <dd>
            <Lines lines={lines} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function StoryCard({ sections }: { sections: readonly StorySection[] }): ReactNode {
  if (sections.length === 0) return null;
  return (
    <Card title="What happened">
      <Told sections={sections} />
    </Card>
  );
}
