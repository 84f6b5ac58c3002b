import { type ReactNode, useEffect, useId } from 'react';
import { words } from '../logic/format.js';
import { type Look, toneOf } from '../logic/palette.js';

interface HeadingProps {
  title: string;
  /** What kind of thing this is, and where. */
  above?: ReactNode;
  badge?: ReactNode;
  /** Actions. */
  children?: ReactNode;
}

export function Heading({ title, above, badge, children }: HeadingProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · podtrail`;
  }, [title]);
  return (
    <div className="heading row">
      <div>
        {above && <p className="above">{above}</p>}
        <div className="row">
          <h1>{title}</h1>
          {badge}
        </div>
      </div>
      <div className="row">{children}</div>
    </div>
  );
}

interface CardProps {
  title: string;
  badge?: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
}

export function Card({ title, badge, aside, children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className="card stack" aria-labelledby={id}>
      <div className="card-head row">
        <div className="row">
          <h2 id={id}>{title}</h2>
          {badge}
        </div>
        {aside && <div className="row muted">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

export function Badge({ word, children }: { word: string; children?: ReactNode }): ReactNode {
  return <span className={`badge ${toneOf(word)}`}>{children ?? words(word)}</span>;
}

export function Keyed({ look, children }: { look: Look; children?: ReactNode }): ReactNode {
  return (
    <span className="keyed">
      <span className="swatch" style={{ background: look.colour }} />
      {children ?? look.label}
    </span>
  );
}

/** A fact without a value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          (value === 0 || !!value) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function FactsCard({ title, facts }: { title: string; facts: Record<string, ReactNode> }): ReactNode {
  return (
    <Card title={title}>
      <Facts facts={facts} />
    </Card>
  );
}

export function Figures({ figures }: { figures: [name: string, value: ReactNode, note?: ReactNode][] }): ReactNode {
  return (
    <dl className="figures">
      {figures.map(([name, value, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
          {note && <dd className="muted">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}

export function Chips({ items }: { items: readonly string[] }): ReactNode {
  if (items.length === 0) return <span className="muted">None</span>;
  return (
    <ul className="chips">
      {items.map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  );
}

export function Labels({ labels }: { labels: Record<string, string> }): ReactNode {
  return <Chips items={Object.entries(labels).map(([key, value]) => `${key}=${value}`)} />;
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}
